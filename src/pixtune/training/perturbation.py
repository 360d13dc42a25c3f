"""Slopes of a black-box filter, from two runs with opposite pushes.

A parameter at one pixel changes the result only nearby. So each part of a crop gets a push of its own, and is
credited with the change in score around it.
"""

from itertools import pairwise, product

import numpy as np

from pixtune.core.boxes import correlate_inside
from pixtune.core.frame import cut
from pixtune.core.types import Array
from pixtune.model.quadratic import logits
from pixtune.training.adam import Typical
from pixtune.training.examples import Example
from pixtune.training.problem import Problem, true_error

_PUSH = 0.5


def _signs(count: int, shape: tuple[int, int], block: int, rng: np.random.Generator) -> Array:
    coarse = rng.integers(2, size=(count, shape[0] // block + 1, shape[1] // block + 1)).astype(np.float32)
    return (2 * coarse - 1).repeat(block, 1).repeat(block, 2)[:, : shape[0], : shape[1]]


def _pushed(problem: Problem, crop: Example, values: Array, pushes: Array) -> tuple[Array, Array, Array]:
    """The target, and the results with the logits pushed up and down."""
    target, up = crop.compared(problem.result(crop, values + _PUSH * pushes))
    return target, up, crop.compared(problem.result(crop, values - _PUSH * pushes))[1]


def local_slope(problem: Problem, crop: Example, weights: Array, rng: np.random.Generator, typical: Typical) -> Array:
    """Small blocks of each map are pushed, and the metric's gradient tells what each pixel gained."""
    radius, features = problem.filter.influence(crop.frame.context), problem.standardised(crop)
    signs = _signs(len(weights), crop.frame.shape, max(radius // 2, 2), rng)
    target, up, down = _pushed(problem, crop, logits(features, weights @ problem.basis.matrix), signs)
    middle = (up + down) / 2
    gradient = problem.metric.gradient(target, middle, crop.data_range, typical(true_error([crop], [(target, middle)])))
    gains = np.zeros(crop.frame.shape, np.float32)
    gains[crop.frame.core] = (gradient * (up - down)).sum(axis=0)
    nearby = correlate_inside(np.pad(gains, radius), np.ones(2 * radius + 1))
    return problem.basis.pull_back(features, signs * nearby)


def tile_slope(problem: Problem, crop: Example, weights: Array, rng: np.random.Generator, typical: Typical) -> Array:
    """For a metric that gives only a number: each tile has its weights pushed, and is scored by itself."""
    features, (rows, columns) = problem.standardised(crop), crop.frame.core
    sides = (rows.stop - rows.start, columns.stop - columns.start)
    cuts = (np.linspace(0, side, max(side // problem.metric.least_side, 1) + 1).astype(int) for side in sides)
    down_spans, across_spans = ([slice(*ends) for ends in pairwise(along)] for along in cuts)
    tiles = list(product(down_spans, across_spans))
    directions = rng.choice([-1.0, 1.0], (len(tiles), *weights.shape)) / np.sqrt(weights.shape[1])
    pushes, inside = np.zeros((len(weights), *crop.frame.shape), np.float32), features[:, rows, columns]
    for tile, direction in zip(tiles, directions, strict=True):
        pushes[:, rows, columns][:, *tile] = logits(cut(inside, tile), direction @ problem.basis.matrix)
    target, up, down = _pushed(problem, crop, logits(features, weights @ problem.basis.matrix), pushes)
    scores = [
        [problem.metric.score(cut(target, t), cut(image, t), crop.data_range) for t in tiles] for image in (up, down)
    ]
    return np.tensordot(np.subtract(*np.clip(scores, -1e30, 1e30)), directions, 1)
