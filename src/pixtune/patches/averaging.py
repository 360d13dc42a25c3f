"""Non-local means: average each reference's neighbours and add the whole patch into the result."""

from dataclasses import dataclass

import numpy as np

from pixtune.core.frame import Frame
from pixtune.core.jit import kernel
from pixtune.core.lanes import LANES, load, splat, spread, store
from pixtune.core.types import Array, Map, Planes
from pixtune.patches.grid import reference_grid
from pixtune.patches.search import Neighbours, nearest_patches

NEIGHBOURS = 16


@kernel
def _add_patches(
    pixels: Array,
    rows: Array,
    columns: Array,
    sides: Array,
    found: Neighbours,
    weights: Array,
    out: Array,
    cover: Array,
) -> None:
    """`pixels` and `out` are (height, width, channels), so that a patch's row is one run of values."""
    channels = pixels.shape[2]
    line = pixels.shape[1] * channels
    shifts = np.empty(NEIGHBOURS, np.int64)
    shares = np.empty(NEIGHBOURS, np.float32)
    ones_then_zeros = np.zeros(2 * LANES, np.float32)
    ones_then_zeros[:LANES] = 1
    for row in range(len(rows)):
        for column in range(len(columns)):
            side = sides[row, column]
            top, left = rows[row] - side // 2, columns[column] - side // 2
            vote = np.float32(1 / side**2)
            summed = np.float32(0)
            for rank in range(NEIGHBOURS):
                summed += weights[row, column, rank]
            for rank in range(NEIGHBOURS):
                shifts[rank] = found.down[row, column, rank] * line + found.right[row, column, rank] * channels
                shares[rank] = weights[row, column, rank] * vote / summed
            for x in range(0, side * channels, LANES):
                inside = load(ones_then_zeros, max(LANES + x - side * channels, 0))
                for y in range(top, top + side):
                    at = y * line + left * channels + x
                    even = odd = splat(0.0)
                    for rank in range(0, NEIGHBOURS, 2):
                        even += spread(shares, rank) * load(pixels, at + shifts[rank])
                        odd += spread(shares, rank + 1) * load(pixels, at + shifts[rank + 1])
                    store(out, at, load(out, at) + (even + odd) * inside)
            for x in range(0, side, LANES):
                inside = load(ones_then_zeros, max(LANES + x - side, 0)) * splat(vote)
                for y in range(top, top + side):
                    at = y * cover.shape[1] + left + x
                    store(cover, at, load(cover, at) + inside)


@dataclass(frozen=True)
class PatchAverage:
    """Neighbours and weights found in a noisy image, ready to average it or any other planes."""

    rows: Array
    columns: Array
    sides: Array
    found: Neighbours
    weights: Array
    window: int

    @classmethod
    def find(cls, frame: Frame, patch_size: Map, strength: Map, *, window: int, step: int) -> "PatchAverage":
        """w = exp(−max(d² − 2, 0) / (3·strength²)), in units of the noise."""
        rows, columns = reference_grid(frame, step, max(int(patch_size.max()), step) // 2)
        at = np.ix_(rows, columns)
        sides = np.maximum(patch_size[at].astype(np.int32), step) | 1
        found = nearest_patches(frame.image, rows, columns, sides, window=window, count=NEIGHBOURS)
        weights = np.maximum(found.distance - 2, 0)
        weights *= (-1 / (3 * strength[at] ** 2))[..., None]
        np.exp(np.maximum(weights, -30, out=weights), out=weights)  # the floor avoids slow subnormal floats
        return cls(rows, columns, sides, found, weights, window)

    def __call__(self, planes: Planes) -> Planes:
        """Each patch counts 1/side², so that small patches at an edge are not outvoted by large ones nearby."""
        margin = self.window // 2 + int(self.sides.max()) // 2
        pixels = np.pad(np.moveaxis(planes, 0, -1), ((margin, margin), (margin, margin + LANES), (0, 0)), "reflect")
        pixels = np.ascontiguousarray(pixels)
        out, cover = np.zeros_like(pixels), np.zeros(pixels.shape[:2], np.float32)
        _add_patches(
            pixels,
            self.rows + margin,
            self.columns + margin,
            self.sides,
            self.found,
            self.weights,
            out,
            cover,
        )
        inside = slice(margin, margin + planes.shape[1]), slice(margin, margin + planes.shape[2])
        return np.divide(np.moveaxis(out[inside], -1, 0), np.maximum(cover[inside], 1e-9), order="C")
