"""The freely licensed images, the only ones that shipped priors and models are trained on."""

from pathlib import Path

import imagecodecs
import numpy as np

SETS = ("gb82", "cid22", "clic2025")
_PIECE = 512


def free_images(data):
    """8-bit RGB. A large photograph is cut into three pieces, and also given at half size."""
    images = []
    for path in (path for name in SETS for path in sorted((Path(data) / name).glob("*.png"))):
        image = imagecodecs.imread(path)
        image = np.dstack([image] * 3) if image.ndim == 2 else image[..., :3]
        height, width = (length // 2 for length in image.shape[:2])
        if min(height, width) < _PIECE:
            images.append(image)
            continue
        halved = image[: 2 * height, : 2 * width].reshape(height, 2, width, 2, 3).mean(axis=(1, 3))
        images.append(halved.round().astype(np.uint8))
        tops, lefts = (np.linspace(0, length - _PIECE, 5, dtype=int)[1:4] for length in image.shape[:2])
        images += [image[y : y + _PIECE, x : x + _PIECE] for y, x in zip(tops, lefts, strict=True)]
    return images


def grey(image):
    return (image @ [0.299, 0.587, 0.114]).round().astype(np.uint8)
