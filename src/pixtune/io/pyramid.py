"""The smaller copies that viewers of large images rely on."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from pixtune.core.arrays import cast
from pixtune.core.lazy import Index, LazyView
from pixtune.core.types import Array
from pixtune.io.disk import allocate, copy_into


def _edges(length: int, count: int) -> Array:
    """Where each of `count` cells starts and ends. A whole factor is meant, if one fits up to rounding."""
    factor: float = round(length / count)
    if count not in (length // factor, -(-length // factor)):
        factor = length / count
    return np.minimum(np.rint(np.arange(count + 1) * factor), length).astype(int)


def shrunk(pixels: Any, shape: tuple[int, ...]) -> LazyView:
    """Means over cells."""
    edges = [_edges(length, count) for length, count in zip(pixels.shape, shape, strict=True)]

    def read(index: Index) -> Array:
        cells = [np.append(cuts[:-1][part], cuts[1:][part][-1]) for cuts, part in zip(edges, index, strict=True)]
        values = pixels[tuple(slice(cuts[0], cuts[-1]) for cuts in cells)]
        for axis, cuts in enumerate(cells):
            if values.shape[axis] >= len(cuts):
                sums = np.add.reduceat(values, cuts[:-1] - cuts[0], axis, np.float64)
                values = sums / np.diff(cuts).reshape(-1, *[1] * (len(shape) - axis - 1))
        return cast(values, pixels.dtype)

    return LazyView(shape, pixels.dtype, read)


def levels_of(pixels: Any, shapes: tuple[tuple[int, ...], ...], scratch: Path) -> Iterator[Any]:
    """Each level, made from the one before."""
    for shape in shapes:
        pixels = copy_into(allocate(scratch, shape, pixels.dtype), shrunk(pixels, shape))
        yield pixels
