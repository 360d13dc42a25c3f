"""Tiles with halos, on a grid anchored to the whole image."""

import threading
from collections.abc import Callable
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from pixtune.core.context import Context
from pixtune.core.frame import Frame, widened
from pixtune.core.types import Array, Window
from pixtune.tiling.threads import run_all


class Tile(NamedTuple):
    core: Window
    """The pixels that this tile is responsible for."""

    outer: Window
    """The core with its halo, which stops at the array's edge."""

    @property
    def inner(self) -> Window:
        """The core, counted from the corner of `outer`."""
        rows, columns = (
            slice(core.start - outer.start, core.stop - outer.start)
            for core, outer in zip(self.core, self.outer, strict=True)
        )
        return rows, columns

    @classmethod
    def around(cls, core: Window, halo: int, shape: tuple[int, ...]) -> "Tile":
        return cls(core, widened(core, halo, shape))


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


def tile_grid(shape: tuple[int, int], context: Context, size: int | None, reach: int, align: int) -> list[Tile]:
    """Cut the part of an image at `context.origin` into tiles of equal size, at most `size` a side.

    Tiles and halos start on multiples of `align`. With no size, there is one tile.
    """
    whole = [max(context.shape[1 + axis], context.origin[axis] + shape[axis]) for axis in (0, 1)]
    counts = [-(-length // size) if size else 1 for length in whole]
    if size and counts == [1, 1] and whole[0] >= max(128, 4 * reach):
        counts[0] = 2  # so that a second core has work
    spans = []
    for length, origin, whole_length, count in zip(shape, context.origin, whole, counts, strict=True):
        step = round_up(-(-whole_length // count), align)
        cuts = [0, *range(step - origin % step, length, step), length]
        spans.append([slice(*ends) for ends in pairwise(cuts)])
    return [Tile.around((rows, columns), round_up(reach, align), shape) for rows, columns in product(*spans)]


def map_tiles(
    function: Callable[[Frame, Window], Array], frame: Frame, tiles: list[Tile], workers: int | None
) -> Array:
    """Join what `function` makes of each tile of the frame. It also gets the tile's window in the frame."""
    if len(tiles) == 1:
        return run_all(lambda tile: function(frame, tile.outer), tiles, 1)[0]
    joined: list[Array] = []
    lock = threading.Lock()

    def run(tile: Tile) -> None:
        result = function(frame.crop(tile.outer, tile.inner), tile.outer)
        with lock:
            if not joined:
                joined.append(np.empty((*result.shape[:-2], *frame.shape), result.dtype))
        joined[0][..., *tile.core] = result[..., *tile.inner]

    run_all(run, tiles, workers)
    return joined[0]
