"""Stochastic ascent on fresh crops, whichever way their slopes are measured."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pixtune.core.types import Array
from pixtune.tiling.threads import run_all
from pixtune.training.examples import Example
from pixtune.training.problem import Problem, Trace, least_error

_MOMENTUM, _MEMORY = 0.8, 0.95
_CURVE_POINTS, _LEAST_INTERVAL = 10, 10
_GLOBAL_HASTE = 4  # one weight a parameter has far less noise in its slope than dozens have

Typical = Callable[[float], float]
"""From one crop's mean squared error, that of its whole image."""

Slope = Callable[[Problem, Example, Array, np.random.Generator, Typical], Array]
"""The slope of one crop's score in the weights, at the cost of two runs."""


@dataclass(frozen=True)
class Adam:
    """Adam, with one second moment a parameter and a step that falls to zero."""

    slope: Slope
    first_step: float

    by_directions: bool = False
    """The slope is measured along random directions, so its noise grows with the number of weights."""

    def _batch_slope(self, problem: Problem, weights: Array, errors: dict[int, list[float]]) -> Array:
        """`errors` holds those of each image's earlier crops, and gains this batch's."""

        def measure(job: tuple[Example, np.random.Generator]) -> tuple[Array, list[float]]:
            crop, rng = job
            seen = []

            def typical(error: float) -> float:
                seen.append(error)
                # With a noisy target, a weight taken from this very crop would favour its luck.
                earlier = errors[crop.image]
                known = (earlier or [least_error(crop) * 2]) if crop.noise else [*earlier, error]
                return max(float(np.mean(known)), least_error(crop)) or 1.0

            return self.slope(problem, crop, weights, rng, typical), seen

        crops = problem.batch()
        measured = run_all(measure, zip(crops, problem.rng.spawn(len(crops)), strict=True), problem.workers)
        for crop, (_, seen) in zip(crops, measured, strict=True):
            errors[crop.image] += seen
        return problem.sign * np.sum([slope for slope, _ in measured], axis=0)

    def __call__(self, problem: Problem, weights: Array, runs: int, trace: Trace) -> Array:
        steps, weights = max(runs // 2, 1), weights.copy()
        first_step = self.first_step * (1 if problem.basis.features else _GLOBAL_HASTE)
        first_step /= math.sqrt(weights.shape[1]) if self.by_directions else 1
        momentum, size = np.zeros_like(weights), np.zeros((len(weights), 1))
        errors: dict[int, list[float]] = defaultdict(list)
        for step in range(1, steps + 1):
            slope = self._batch_slope(problem, weights, errors)
            momentum += (1 - _MOMENTUM) * (slope - momentum)
            size += (1 - _MEMORY) * (np.mean(np.square(slope), axis=1, keepdims=True) - size)
            spread = np.sqrt(size / (1 - _MEMORY**step))
            direction = momentum / (1 - _MOMENTUM**step) / np.where(spread > 0, spread, 1)
            weights += first_step * (1 - (step - 1) / steps) * direction
            if step % max(math.ceil(steps / _CURVE_POINTS), _LEAST_INTERVAL) == 0 or step == steps:
                trace.record(2 * step, weights, problem.score(weights))
        # The last weights have seen the most data, so they stand unless the search has gone astray.
        astray = any(problem.sign * (score - trace.curve[-1][1]) > 0 for done, score in trace.curve if not done)
        return trace.best if astray else weights
