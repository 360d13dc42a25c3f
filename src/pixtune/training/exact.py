"""For filters that know the exact slope of their result in their maps: that slope in the weights, and L-BFGS."""

from dataclasses import replace

import numpy as np

from pixtune.core.types import Array
from pixtune.model.quadratic import sigmoid
from pixtune.tiling.threads import run_all
from pixtune.tiling.tiles import Tile, round_up
from pixtune.training.adam import Typical
from pixtune.training.examples import Example
from pixtune.training.problem import Problem, Trace, least_error, mean_score, true_error

_RIDGE = 2e-4  # of the slope's size at the start: it keeps the weights finite where the examples barely hold them


def has_slopes(problem: Problem) -> bool:
    example, side = problem.examples[0], round_up(problem.metric.crop, problem.filter.align)
    rows, columns = (slice(0, min(length, side)) for length in example.frame.shape)
    crop = example.crop(Tile((rows, columns), (rows, columns)))
    middle = np.full(crop.frame.shape, 0.5, np.float32)
    maps = {name: limits.at(middle) for name, limits in problem.filter.parameters.items()}
    return problem.filter.slopes(crop.frame, maps, np.zeros(crop.target.shape, np.float32)) is not None


def _score_and_slope(problem: Problem, crops: list[Example], weights: Array, typical: Typical) -> tuple[float, Array]:
    """For the crops of one image. Whole-number parameters move freely here, so that the score is smooth."""
    ranges = {name: replace(limits, integer=False) for name, limits in problem.filter.parameters.items()}
    fractions = [sigmoid(problem.logits(crop, weights)) for crop in crops]
    maps = [{name: ranges[name].at(plane) for name, plane in zip(ranges, planes, strict=True)} for planes in fractions]
    results = [problem.filter.run(crop.frame, own) for crop, own in zip(crops, maps, strict=True)]
    pairs = [crop.compared(result) for crop, result in zip(crops, results, strict=True)]
    error = typical(true_error(crops, pairs))
    slope = np.zeros_like(weights)
    for crop, fraction, own, result, pair in zip(crops, fractions, maps, results, pairs, strict=True):
        gradient = problem.metric.gradient(*pair, crop.data_range, error)
        slopes = problem.filter.slopes(crop.frame, own, crop.pulled_back(gradient, result, pair[1]))
        assert slopes is not None
        by_logit = fraction * (1 - fraction)
        for plane, (name, limits) in zip(by_logit, ranges.items(), strict=True):
            rate = own[name] * float(np.log(limits.high / limits.low)) if limits.log else limits.high - limits.low
            plane *= slopes[name] * rate
        slope += problem.basis.pull_back(problem.standardised(crop), by_logit)
    return problem.image_score(crops, pairs), slope / len(crops)


def exact_slope(problem: Problem, crop: Example, weights: Array, rng: np.random.Generator, typical: Typical) -> Array:
    return _score_and_slope(problem, [crop], weights, typical)[1]


def lbfgs(problem: Problem, weights: Array, runs: int, trace: Trace) -> Array:
    """Quasi-Newton steps on fixed crops."""
    from scipy.optimize import minimize

    done, scale = 0, 0.0

    def cost(flat: Array) -> tuple[float, Array]:
        nonlocal done, scale
        tried = flat.reshape(weights.shape)

        def measure(crops: list[Example]) -> tuple[float, Array]:
            return _score_and_slope(problem, crops, tried, lambda error: max(error, least_error(crops[0])) or 1.0)

        measured = run_all(measure, problem.by_image, problem.workers)
        score = mean_score([score for score, _ in measured])
        slope = np.mean([slope for _, slope in measured], axis=0)
        done += 1
        trace.record(done, tried, score)
        scale = scale or float(np.linalg.norm(slope)) or 1.0
        moved = flat - weights.ravel()
        return (
            -problem.sign * score / scale + _RIDGE / 2 * moved @ moved,
            _RIDGE * moved - problem.sign * slope.ravel() / scale,
        )

    options = {"maxfun": runs, "maxiter": runs, "maxcor": 30, "maxls": 6, "ftol": 0, "gtol": 1e-3}
    minimize(cost, weights.ravel(), jac=True, method="L-BFGS-B", options=options)
    return trace.best
