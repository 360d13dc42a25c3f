"""The bounded sample from which an image's context is measured."""

import math
from typing import Any

import numpy as np

from pixtune.core.arrays import as_floats
from pixtune.core.lazy import is_dask
from pixtune.core.types import Array

_PIXELS = 1 << 21
_SIDE = 256
_MOST_PIECES = 512
_DRAWS = 8


def _fetch(pieces: list[Any]) -> list[Array]:
    if pieces and is_dask(pieces[0]):
        import dask

        pieces = list(dask.compute(*pieces))
    return [as_floats(piece) for piece in pieces]


def _varies(piece: Array) -> bool:
    return bool((np.fmin.reduce(piece, axis=(1, 2)) < np.fmax.reduce(piece, axis=(1, 2))).any())


def sample_planes(planar: Any, channels: slice = slice(None)) -> Array:
    """From (planes..., channels, height, width), floats of shape (pieces, channels, rows, columns).

    A small input is taken whole, a large one as pieces drawn from all over it. Gaps are NaN. Pieces start on
    multiples of 16, which keeps the phase of a Bayer pattern and of JPEG blocks. Only slices of `planar` are read.
    """
    *stack, _, height, width = planar.shape
    whole = height * width <= _PIXELS
    rows = height if whole else min(height, max(_SIDE, _SIDE * _SIDE // width))
    columns = width if whole else min(width, max(_SIDE, _SIDE * _SIDE // rows))
    tops, lefts = (
        np.linspace(0, length - side, length // side).astype(int) // 16 * 16
        for length, side in ((height, rows), (width, columns))
    )
    grid = (*stack, len(tops), len(lefts))
    count = min(max(_PIXELS // (rows * columns), 3), _MOST_PIECES)

    def piece(number: int) -> Any:
        *plane, row, column = map(int, np.unravel_index(number, grid))
        return planar[*plane, channels, tops[row] : tops[row] + rows, lefts[column] : lefts[column] + columns]

    order = np.random.default_rng(0).permutation(math.prod(grid))[: _DRAWS * count]
    kept: list[Array] = []
    while len(order) and len(kept) < count:  # a survey mosaic or a slide may be mostly blank, so draw again
        numbers, order = np.split(order, [count - len(kept)])
        drawn = _fetch([piece(number) for number in np.sort(numbers)])
        kept += filter(_varies, drawn)
    return np.stack(kept or drawn)
