"""The bounded sample from which an image's context is measured."""

from itertools import product

import numpy as np

from pixtune.core.arrays import as_floats
from pixtune.core.types import Array

_PIXELS = 1 << 21
_SIDE = 256


def sample_planes(planar: Array) -> Array:
    """From (planes..., channels, height, width), floats of shape (pieces, channels, rows, columns).

    A small input is taken whole, a large one as evenly spread pieces. Gaps are NaN. Pieces start on multiples
    of 16, which keeps the phase of a Bayer pattern and of JPEG blocks. Only slices of `planar` are read.
    """
    *stack, _, height, width = planar.shape
    whole = height * width <= _PIXELS
    rows = height if whole else min(height, _SIDE)
    columns = width if whole else min(width, _SIDE * _SIDE // rows)
    tops, lefts = (
        np.linspace(0, length - side, length // side).astype(int) // 16 * 16
        for length, side in ((height, rows), (width, columns))
    )
    places = list(product(np.ndindex(*stack), tops, lefts))
    count = max(_PIXELS // (rows * columns), min(len(places), 3))
    if count < len(places):
        places = [places[at] for at in np.sort(np.random.default_rng(0).permutation(len(places))[:count])]
    pieces = (planar[*plane, :, top : top + rows, left : left + columns] for plane, top, left in places)
    return np.stack([as_floats(np.asanyarray(piece)) for piece in pieces])
