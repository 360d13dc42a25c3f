"""The nearest patches in a window, for a patch size that may differ at every reference.

Lanes hold sixteen horizontal offsets, so one integral image serves them all and any patch size costs four
loads. The integral is in wrapping integers, which makes a distance exact wherever its tile starts.
"""

from typing import NamedTuple

import numpy as np

from pixtune.core.jit import kernel
from pixtune.core.lanes import (
    LANES,
    aligned_zeros,
    float_bits,
    higher,
    load,
    lower,
    splat,
    spread,
    store,
    to_floats,
    to_ints,
    transpose,
    whole_lanes,
)
from pixtune.core.types import Array, Planes

MAX_WINDOW = 63
_OFFSET_BITS = 12  # a key is a float32 distance whose low bits are replaced by row * 64 + column
_OFFSET_MASK = (1 << _OFFSET_BITS) - 1
_WORST = np.iinfo(np.int32).max
_QUANTA = 64.0  # steps of the integral in one squared working unit


class Neighbours(NamedTuple):
    """Arrays of shape (rows, columns, count), nearest first. The first is the reference itself."""

    down: Array
    right: Array
    distance: Array
    """The mean squared difference over the patch and its channels."""


@kernel
def _integrate_row(padded: Array, here: int, there: int, ceiling: float, ring: Array, above: int, row: int) -> None:
    """One row of the integral of squared differences between the pixels at `here` and sixteen at `there`."""
    plane = padded.shape[1] * padded.shape[2]
    colour = padded.shape[0] == 3
    running, scale, most = splat(0), splat(_QUANTA), splat(ceiling)
    for x in range(ring.shape[1] - 1):
        gap = spread(padded, here + x) - load(padded, there + x)
        squares = gap * gap
        if colour:
            green = spread(padded, here + plane + x) - load(padded, there + plane + x)
            blue = spread(padded, here + 2 * plane + x) - load(padded, there + 2 * plane + x)
            squares += green * green + blue * blue
        running += to_ints(lower(squares * scale + splat(0.5), most))
        store(ring, row + (x + 1) * LANES, running + load(ring, above + (x + 1) * LANES))


@kernel
def _keep_best(keys: Array, used: int, best: Array, start: int) -> None:
    """Pass `used` rows of keys down a sorted list, four at a time. Each lane has its own list."""
    for first in range(0, used, 4):
        a, b = load(keys, first * LANES), load(keys, (first + 1) * LANES)
        c, d = load(keys, (first + 2) * LANES), load(keys, (first + 3) * LANES)
        for at in range(start, start + best.shape[2] * LANES, LANES):
            kept = load(best, at)
            kept, a = lower(kept, a), higher(kept, a)
            kept, b = lower(kept, b), higher(kept, b)
            kept, c = lower(kept, c), higher(kept, c)
            kept, d = lower(kept, d), higher(kept, d)
            store(best, at, kept)


@kernel
def _search(
    padded: Array,
    rows: Array,
    columns: Array,
    sides: Array,
    window: int,
    ring: Array,
    keys: Array,
    best: Array,
) -> None:
    """`padded` starts window // 2 + the largest half side before the first row and column."""
    half, depth, width = window // 2, ring.shape[0], padded.shape[2]
    largest = depth - 1
    ceiling = 0.99 * _WORST / largest**2
    line = ring.shape[1] * LANES
    labels = np.empty(LANES, np.int32)
    slots = np.empty(largest + 1, np.int64)
    turned = LANES * LANES
    for down in range(window):
        for right in range(0, window, LANES):
            for lane in range(LANES):
                other = right + lane < window and (down != half or right + lane != half)
                labels[lane] = down * 64 + right + lane if other else _WORST
            label = load(labels, 0)
            for x in range(0, line, LANES):
                store(ring, x, splat(0))
            done = 0
            for row in range(len(rows)):
                while done < rows[row] + largest:
                    here, there = (done + half) * width + half, (done + down) * width + right
                    _integrate_row(padded, here, there, ceiling, ring, done % depth * line, (done + 1) % depth * line)
                    done += 1
                for level in range(largest + 1):
                    slots[level] = (rows[row] + level) % depth * line
                for group in range(best.shape[1]):
                    for lane in range(min(LANES, len(columns) - group * LANES)):
                        side = sides[row, group * LANES + lane]
                        inset = largest // 2 - side // 2
                        top, bottom = slots[inset], slots[inset + side]
                        left = (columns[group * LANES + lane] + inset) * LANES
                        past = left + side * LANES
                        box = load(ring, bottom + past) - load(ring, bottom + left)
                        box += load(ring, top + left) - load(ring, top + past)
                        store(
                            keys,
                            turned + lane * LANES,
                            float_bits(to_floats(box)) & splat(~_OFFSET_MASK) | label,
                        )
                    transpose(keys, turned, LANES, keys, 0, LANES)
                    start = (row * best.shape[1] + group) * best.shape[2] * LANES
                    _keep_best(keys, min(LANES, window - right), best, start)


@kernel
def _unpack(best: Array, sums: Array, sides: Array, half: int, scale: float, found: Neighbours) -> None:
    for row in range(sides.shape[0]):
        for column in range(sides.shape[1]):
            group, lane = column // LANES, column % LANES
            mean = np.float32(scale / sides[row, column] ** 2)
            for rank in range(best.shape[2]):
                key = best[row, group, rank, lane]
                found.down[row, column, rank + 1] = (key >> 6 & 63) - half
                found.right[row, column, rank + 1] = (key & 63) - half
                found.distance[row, column, rank + 1] = sums[row, group, rank, lane] * mean


def nearest_patches(
    planes: Planes, rows: Array, columns: Array, sides: Array, *, window: int, count: int
) -> Neighbours:
    """For each (row, column), the `count` nearest patches among window × window, with mirrored borders.

    `planes` has one or three channels, in units of the noise. `sides` is (rows, columns). A patch of side s
    starts s // 2 before its reference. Needs 2 <= count <= window².
    """
    largest, half = int(sides.max()), window // 2
    margin = half + largest
    padded = np.pad(planes, ((0, 0), (margin, margin), (margin, margin + LANES)), "reflect")
    skip = largest - largest // 2
    padded = np.ascontiguousarray(padded[:, rows[0] + skip :, columns[0] + skip :])
    ring = aligned_zeros((largest + 1, columns[-1] - columns[0] + largest + 1, LANES), np.int32)
    best = aligned_zeros((len(rows), whole_lanes(len(columns)) // LANES, count - 1, LANES), np.int32)
    best.fill(_WORST)
    keys = aligned_zeros((2 * LANES, LANES), np.int32)
    sides = np.ascontiguousarray(sides, np.int32)
    _search(padded, rows - rows[0], columns - columns[0], sides, window, ring, keys, best)
    shape = (len(rows), len(columns), count)
    found = Neighbours(np.zeros(shape, np.int8), np.zeros(shape, np.int8), np.zeros(shape, np.float32))
    _unpack(best, best.view(np.float32), sides, half, 1 / (_QUANTA * len(planes)), found)
    return found
