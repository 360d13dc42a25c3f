"""Linear filters on flattened planes.

In a flattened plane every direction is one number, its *step*: 1 along a row, the width down a column, and their
sum and difference along the diagonals. So one kernel serves every filter in every direction. Reads run over
the edges into the far side of the plane, which spoils only a margin that is cropped afterwards.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from pixtune.core.jit import kernel
from pixtune.core.lanes import LANES, load, splat, spread, store
from pixtune.core.types import Array

RUN = 4 * LANES
"""A flattened plane's length is a multiple of this."""

Taps = tuple[float, ...]

LINEAR = (0.5, 1.0, 0.5)
CUBIC = (-1 / 16, 0.0, 9 / 16, 1.0, 9 / 16, 0.0, -1 / 16)
_SECOND_DIFFERENCE = np.array([-1, 2, -1], np.float32)


@kernel
def _correlate(planes: Array, offsets: Array, weights: Array) -> Array:
    # The result starts on a cache line, so that a pass down its columns reads whole lines.
    spare = np.empty(planes.size + LANES, np.float32)
    skip = -np.int64(spare.ctypes.data) % 64 // 4
    out, length = spare[skip : skip + planes.size], planes.shape[1]
    before, after = -offsets.min(), length - RUN - offsets.max()
    shifts, shares = offsets.copy(), weights.copy()
    for start in range(0, length, RUN):
        wraps = start < before + RUN or start > after
        for tap in range(len(offsets) if wraps else 0):
            at = (start + offsets[tap]) % length
            # A tap that would read across the plane's end is left to the scalar loop below.
            shifts[tap], shares[tap] = (at - start, weights[tap]) if at <= length - RUN else (0, np.float32(0))
        for first in range(start, planes.size, length):
            a = b = c = d = splat(0.0)
            for tap in range(len(offsets)):
                at, share = first + shifts[tap], spread(shares, tap)
                a += share * load(planes, at)
                b += share * load(planes, at + LANES)
                c += share * load(planes, at + 2 * LANES)
                d += share * load(planes, at + 3 * LANES)
            store(out, first, a)
            store(out, first + LANES, b)
            store(out, first + 2 * LANES, c)
            store(out, first + 3 * LANES, d)
            for tap in range(len(offsets) if wraps else 0):
                at = (start + offsets[tap]) % length - length
                for lane in range(0 if shares[tap] else RUN):
                    out[first + lane] += weights[tap] * planes[first // length, at + lane]
    return out


@lru_cache(maxsize=1024)
def _nonzero_taps(step: int, taps: Taps) -> tuple[Array, Array]:
    places = np.flatnonzero(taps)
    return (places - len(taps) // 2) * step, np.array(taps, np.float32)[places]


def weighted_sum(planes: Array, offsets: Array, weights: Array) -> Array:
    """Σ weights[t]·v(p + offsets[t]), for contiguous float32 planes of shape (..., length)."""
    return _correlate(planes.reshape(-1, planes.shape[-1]), offsets, weights).reshape(planes.shape)


def along(planes: Array, step: int, taps: Taps) -> Array:
    """Σ taps[t]·v(p + t·step), with t = 0 in the middle."""
    return weighted_sum(planes, *_nonzero_taps(step, taps))


def separable(planes: Array, steps: Sequence[int], taps: Taps) -> Array:
    """The same taps along each step in turn."""
    for step in steps:
        planes = along(planes, step, taps)
    return planes


def box(planes: Array, radii: dict[int, int]) -> Array:
    """Sums over a window that reaches radii[step] steps either way."""
    for step, radius in radii.items():
        if radius:
            planes = along(planes, step, (1.0,) * (2 * radius + 1))
    return planes


def neighbour_mean(planes: Array, step: int) -> Array:
    return along(planes, step, (0.5, 0.0, 0.5))


def difference(planes: Array, step: int) -> Array:
    return along(planes, step, (-1.0, 0.0, 1.0))


def laplacian(planes: Array, *steps: int) -> Array:
    """Taken two steps wide, so that in a mosaic it stays within one colour."""
    return weighted_sum(planes, np.outer(steps, (-2, 0, 2)).ravel(), np.tile(_SECOND_DIFFERENCE, len(steps)))
