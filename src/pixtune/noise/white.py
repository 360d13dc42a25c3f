"""The size of white noise, from the weakest principal components of an image's patches."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pixtune.core.types import Array

_PATCHES = 12_000


def white_sigma(sample: Array) -> float:
    """The standard deviation of white noise in (pieces, channels, rows, columns) floats with NaN gaps.

    Patches of a scene fill few dimensions and noise fills all, so the smallest eigenvalues of their
    covariance are noise. Those are the longest tail whose mean is also its median (Chen, Zhu and Heng, 2015).
    """
    pieces, channels, rows, columns = sample.shape
    side = 5 if channels > 1 else 7
    while side > 2 and pieces * (rows - side + 1) * (columns - side + 1) < 40 * channels * side**2:
        side -= 1
    windows = sliding_window_view(sample, (min(side, rows), min(side, columns)), axis=(2, 3))
    grid = (pieces, *windows.shape[2:4])
    count = int(np.prod(grid))
    chosen = np.arange(count) if count <= _PATCHES else np.random.default_rng(0).integers(count, size=_PATCHES)
    piece, top, left = np.unravel_index(chosen, grid)
    patches = windows[piece, :, top, left].reshape(len(chosen), -1).astype(np.float64)
    patches = patches[np.ptp(patches, axis=1) > 0]  # drops gaps, blank borders and clipped areas
    if len(patches) < 2:
        return 0.0
    patches -= patches.mean(axis=0)
    spectrum = np.linalg.eigvalsh(patches.T @ patches / (len(patches) - 1))
    tail = next(part for part in (spectrum[:n] for n in range(len(spectrum), 0, -1)) if part.mean() <= np.median(part))
    return float(np.sqrt(max(tail.mean(), 0)))
