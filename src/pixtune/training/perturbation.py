"""Local perturbation: two runs of a black-box filter measure the slope at every pixel at once.

A parameter at one pixel changes the result only nearby. So each small block of each map is pushed up or
down at random, and credited with the change in score around it.
"""

import math
from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np

from pixtune.core.boxes import correlate_inside
from pixtune.core.types import Array
from pixtune.metrics.squared_error import mean_squared_error
from pixtune.tiling.threads import run_all
from pixtune.training.exact import _score_and_slope
from pixtune.training.examples import Example
from pixtune.training.problem import Problem, Trace

_PUSH = 0.5
_FIRST_STEP = 0.05
_MOMENTUM, _MEMORY = 0.8, 0.95
_CURVE_POINTS = 10


def _signs(count: int, shape: tuple[int, int], block: int, rng: np.random.Generator) -> Array:
    coarse = rng.integers(2, size=(count, shape[0] // block + 1, shape[1] // block + 1)).astype(np.float32)
    return (2 * coarse - 1).repeat(block, 1).repeat(block, 2)[:, : shape[0], : shape[1]]


def _slope(problem: Problem, crop: Example, weights: Array, seed: int, errors: list[float]) -> tuple[Array, float]:
    """The slope of one crop's score in the weights, and its squared error. `errors` are its image's so far."""
    radius = problem.filter.influence(crop.frame.context)
    signs = _signs(len(weights), crop.frame.shape, max(radius // 2, 2), np.random.default_rng(seed))
    values = problem.logits(crop, weights)
    target, up = crop.compared(problem.result(crop, values + _PUSH * signs))
    _, down = crop.compared(problem.result(crop, values - _PUSH * signs))
    middle = (up + down) / 2
    error = mean_squared_error(target, middle)
    typical = float(np.mean([*errors, error])) or 1.0
    gains = np.zeros(crop.frame.shape, np.float32)
    gains[crop.frame.core] = (problem.metric.gradient(target, middle, crop.data_range, typical) * (up - down)).sum(
        axis=0
    )
    nearby = correlate_inside(np.pad(gains, radius), np.ones(2 * radius + 1))
    return problem.basis.pull_back(problem.basis.standardised(crop), signs * nearby), error


def _adam(slope_of: Any, first_step: float, problem: Problem, weights: Array, runs: int, trace: Trace) -> Array:
    steps = max(runs // 2, 1)
    weights = weights.copy()
    momentum, size = np.zeros_like(weights), np.zeros((len(weights), 1))
    errors: dict[int, list[float]] = defaultdict(list)

    def measure(job: tuple[Example, int]) -> tuple[Array, float]:
        return slope_of(problem, job[0], weights, job[1], errors[job[0].image])

    for step in range(1, steps + 1):
        crops = problem.batch()
        seeds = problem.rng.integers(1 << 62, size=len(crops))
        measured = run_all(measure, zip(crops, seeds, strict=True), problem.workers)
        for crop, (_, error) in zip(crops, measured, strict=True):
            errors[crop.image].append(error)
        slope = problem.sign * sum(slope for slope, _ in measured)
        momentum += (1 - _MOMENTUM) * (slope - momentum)
        size += (1 - _MEMORY) * (np.mean(np.square(slope), axis=1, keepdims=True) - size)
        direction = momentum / (1 - _MOMENTUM**step) / (np.sqrt(size / (1 - _MEMORY**step)) + 1e-30)
        weights += first_step * (4 if weights.shape[1] == 1 else 1) * (1 - (step - 1) / steps) * direction
        if step % max(math.ceil(steps / _CURVE_POINTS), 10) == 0 or step == steps:
            trace.record(2 * step, weights, problem.score(weights))
    return weights


local_perturbation = partial(_adam, _slope, _FIRST_STEP)
exact_descent = partial(
    _adam, lambda problem, crop, weights, *_: (_score_and_slope(problem, [crop], weights)[1], 0.0), 0.08
)
