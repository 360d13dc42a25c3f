"""Local means, variances and gradients, with mirrored borders."""

import math
from functools import reduce

import numpy as np

from pixtune.core.jit import kernel
from pixtune.core.types import Array, Map, Planes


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
    rows = reduce(np.add, (array[..., start:height:size, :width] for start in range(size)))
    return reduce(np.add, (rows[..., start::size] for start in range(size))) * np.float32(1 / size**2)


def covering_means(array: Array, size: int) -> Array:
    """`block_means`, with the last row and column repeated to fill the blocks that overhang."""
    margins = [(0, 0)] * (array.ndim - 2) + [(0, -length % size) for length in array.shape[-2:]]
    return block_means(np.pad(array, margins, "edge") if np.any(margins) else array, size)


def gaussian_blur(planes: Planes, sigma: float) -> Planes:
    """Blur each plane. It reaches ceil(2.5·sigma) pixels."""
    if not sigma:
        return planes
    taps = gaussian_taps(sigma, math.ceil(2.5 * sigma))
    return np.stack([smooth(plane, taps) for plane in planes])


@kernel
def _variance(padded: Array, window: int, out: Array) -> None:
    """Sums are taken about the window's centre: float32 would lose the noise beside a large mean."""
    width, half, share = out.shape[1], window // 2, np.float32(1 / window)
    means, spreads = np.empty(padded.shape[1], np.float32), np.empty(padded.shape[1], np.float32)
    sums = np.empty(width, np.float32)
    for y in range(out.shape[0]):
        middle, result = padded[y + half], out[y]
        means[:] = spreads[:] = sums[:] = result[:] = 0
        for down in range(window):
            row = padded[y + down]
            for x in range(len(means)):
                gap = row[x] - middle[x]
                means[x] += gap
                spreads[x] += gap * gap
        for x in range(len(means)):
            spreads[x] = spreads[x] * share - (means[x] * share) ** 2
            means[x] = means[x] * share + middle[x]
        centres = means[half:]
        for right in range(window):
            column_means, column_spreads = means[right:], spreads[right:]
            for x in range(width):
                gap = column_means[x] - centres[x]
                sums[x] += gap
                result[x] += gap * gap + column_spreads[x]
        for x in range(width):
            result[x] = max(result[x] * share - (sums[x] * share) ** 2, np.float32(0))


def local_variance(plane: Map, window: int) -> Map:
    """The variance in each window × window square, with mirrored borders. The window is odd."""
    out = np.empty(plane.shape, np.float32)
    _variance(np.pad(plane, window // 2, "reflect"), window, out)
    return out


def gradients(plane: Map) -> tuple[Map, Map]:
    """Central differences down and across, with mirrored borders."""
    padded = np.pad(plane * np.float32(0.5), 1, "reflect")
    return padded[2:, 1:-1] - padded[:-2, 1:-1], padded[1:-1, 2:] - padded[1:-1, :-2]
