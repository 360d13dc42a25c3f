"""Made-up blurs and scenes with a known truth, for training and for benchmarks."""

import numpy as np
from scipy.ndimage import gaussian_filter

from pixtune.core.types import Array


def camera_shake(side: int, rng: np.random.Generator) -> Array:
    """The PSF of a hand-held exposure: a smooth random path that fills a square of this odd side."""
    path = gaussian_filter(rng.standard_normal((2, 2000)), (0, 90)).cumsum(axis=1)
    path -= path.mean(axis=1, keepdims=True)
    path *= (side // 2 - 1) / np.abs(path).max()
    # The path is drawn with a lens's own small blur.
    rows, columns = np.exp(-0.5 * np.square((np.arange(side)[:, None] - side // 2 - path[:, None]) / 0.55))
    psf = rows @ columns.T
    psf[psf < 1e-3 * psf.max()] = 0
    return psf / psf.sum()


def star_field(shape: tuple[int, int], places: Array, fluxes: Array) -> Array:
    """Points at (count, 2) rows and columns, each shared among four pixels so that its centroid is exact."""
    rows, columns = (
        np.maximum(1 - np.abs(np.arange(length)[:, None] - place), 0)
        for length, place in zip(shape, places.T, strict=True)
    )
    return ((rows * fluxes) @ columns.T).astype(np.float32)
