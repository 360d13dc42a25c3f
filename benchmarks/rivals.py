"""Other denoisers, at the best settings found for them. Each takes (noisy floats on 0..255, sigma)."""

from importlib.util import find_spec

import cv2
import numpy as np
from skimage.restoration import denoise_nl_means


def _bytes(noisy):
    return np.clip(np.rint(noisy), 0, 255).astype(np.uint8)


def opencv(noisy, sigma):
    """Patch 7 and window 21, the call that the speed targets name. It takes 8-bit images only."""
    pixels = _bytes(noisy)
    if noisy.ndim == 2:
        return cv2.fastNlMeansDenoising(pixels, None, 0.95 * sigma, 7, 21)
    bgr = np.ascontiguousarray(pixels[..., ::-1])
    return cv2.fastNlMeansDenoisingColored(bgr, None, 0.6 * sigma, 0.7 * sigma, 7, 21)[..., ::-1]


def opencv_best(noisy, sigma):
    """Patch 3, on RGB rather than Lab, scores far higher."""
    return cv2.fastNlMeansDenoising(_bytes(noisy), None, (0.95 if noisy.ndim == 3 else 1.05) * sigma, 3, 21)


def scikit_image(noisy, sigma):
    colour = noisy.ndim == 3
    strength = (0.55 if colour else 0.6) * sigma
    return denoise_nl_means(
        noisy, 5, 10, strength, sigma=sigma, preserve_range=True, channel_axis=-1 if colour else None
    )


def bm3d(noisy, sigma):
    import bm3d as package

    return 255 * (package.bm3d if noisy.ndim == 2 else package.bm3d_rgb)(noisy / 255, sigma / 255)


DENOISERS = {"OpenCV NLM 7": opencv, "OpenCV NLM 3": opencv_best, "scikit-image NLM": scikit_image}
if find_spec("bm3d"):  # its licence is non-commercial, so it is in no extra: install it by hand
    DENOISERS["bm3d"] = bm3d
