"""Local means, with mirrored borders."""

import numpy as np

from pixtune.core.jit import kernel
from pixtune.core.types import Array, Map


@kernel
def _correlate(padded: Array, taps: Array, out: Array) -> None:
    column = np.empty(padded.shape[1], np.float32)
    for y in range(out.shape[0]):
        column[:] = 0
        for tap in range(len(taps)):
            row, weight = padded[y + tap], taps[tap]
            for x in range(len(column)):
                column[x] += weight * row[x]
        result = out[y]
        result[:] = 0
        for tap in range(len(taps)):
            row, weight = column[tap:], taps[tap]
            for x in range(len(result)):
                result[x] += weight * row[x]


def correlate_inside(plane: Map, taps: Array) -> Map:
    """Apply the taps along both axes, wherever they fit inside the plane."""
    out = np.empty((plane.shape[0] - len(taps) + 1, plane.shape[1] - len(taps) + 1), np.float32)
    _correlate(np.ascontiguousarray(plane, np.float32), taps.astype(np.float32), out)
    return out


def smooth(plane: Map, taps: Array) -> Map:
    """Apply an odd number of taps along both axes."""
    return correlate_inside(np.pad(plane, len(taps) // 2, "reflect"), taps)


def box_mean(plane: Map, window: int) -> Map:
    return smooth(plane, np.full(window, 1 / window)) if window > 1 else plane


def gaussian_taps(sigma: float, radius: int) -> Array:
    taps = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return taps / taps.sum()


def block_means(array: Array, size: int) -> Array:
    """Means of size × size blocks of the last two axes. Rows and columns left over are dropped."""
    height, width = (length // size * size for length in array.shape[-2:])
    rows = sum(array[..., start:height:size, :width] for start in range(size))
    return sum(np.asarray(rows)[..., start::size] for start in range(size)) * np.float32(1 / size**2)
