"""Contour stencils: the direction of the contour through each pixel of a mosaic, as weights of a graph."""

import math
from itertools import product

import numpy as np

from pixtune.core.boxes import gaussian_taps
from pixtune.core.types import Array
from pixtune.filters.demosaic.sheet import Sheet
from pixtune.filters.demosaic.stencils import separable, weighted_sum

_DIRECTIONS = ((1, 0), (1, -1), (0, -1), (-1, -1))  # (x, y); the other four neighbours are opposite these
_PATCH = [(x, y) for x, y in product(range(-2, 3), repeat=2) if x * x + y * y <= 6]
_BETWEEN = 1 + (1 / math.tan(math.pi / 16) - 1) / math.sqrt(2)
_BASE_WEIGHT = 0.15
_BONUS = np.array([np.roll([1, 2 / 3, 0, 0, 0, 0, 0, 2 / 3], 0), np.roll([1, 1 / 3, 0, 0, 0, 0, 0, 1 / 3], 2)])
_BONUS = np.concatenate([_BONUS, np.roll(_BONUS, 4, axis=1)]).astype(np.float32)  # [direction, orientation]


def neighbour_steps(sheet: Sheet) -> Array:
    steps = np.dot(_DIRECTIONS, sheet.axes)
    return np.concatenate([steps, -steps])


def _variation(sheet: Sheet, x: int, y: int) -> Array:
    """The change per unit length between nearest samples of one colour, along (x, y), within the patch."""

    def pairs(length: int, sites: Array | int) -> Array:
        starts = [start for start in _PATCH if (start[0] + length * x, start[1] + length * y) in _PATCH]
        change = np.abs(np.roll(sheet.samples, -length * np.dot((x, y), sheet.axes)) - sheet.samples)
        return weighted_sum(change * sites, np.dot(starts, sheet.axes), np.ones(len(starts), np.float32))

    if x and y:
        return (pairs(1, sheet.green) + pairs(2, sheet.not_green)) / (14 * math.sqrt(2))
    return pairs(2, 1) / 22


def link_weights(sheet: Sheet) -> Array:
    """How strongly each pixel is tied to each of its eight neighbours: most along its contour."""
    scores = np.empty((8, len(sheet.samples)), np.float32)
    scores[::2] = [_variation(sheet, *direction) for direction in _DIRECTIONS]
    scores[1::2] = (scores[::2] + np.roll(scores[::2], -1, axis=0)) / _BETWEEN
    own = _BASE_WEIGHT + _BONUS.take(scores.argmin(axis=0), axis=1)
    both_ends = [
        (own[link % 4] + np.roll(own[link % 4], -step)) / 2 for link, step in enumerate(neighbour_steps(sheet))
    ]
    return separable(np.stack(both_ends), sheet.axes, tuple(gaussian_taps(0.6, 3)))
