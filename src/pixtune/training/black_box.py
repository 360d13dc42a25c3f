"""Optimisers that learn one number from each run of the filter: Nelder–Mead and CMA-ES."""

from collections.abc import Callable

import numpy as np

from pixtune.core.types import Array
from pixtune.model.quadratic import to_maps
from pixtune.training.problem import Problem, Trace

_CURVE_POINTS = 50
_SCAN = (0.0, -0.9, 0.9, -2.4, 2.4)


def _key(problem: Problem, weights: Array) -> bytes:
    """The same for weights that give the same maps, as many global settings of whole numbers do."""
    setting = weights if problem.basis.features else list(to_maps(weights, problem.filter.parameters).values())
    return np.asarray(setting).tobytes()


def _cost(problem: Problem, shape: tuple[int, ...], runs: int, trace: Trace) -> Callable[[Array], float]:
    """The function to minimise. It records the best weights so far at even intervals."""
    done, best = 0, (np.inf, np.zeros(shape))
    tried: dict[bytes, float] = {}

    def cost(flat: Array) -> float:
        nonlocal done, best
        weights = flat.reshape(shape).copy()
        key = _key(problem, weights)
        if key not in tried:
            tried[key] = -problem.sign * problem.score(weights)
        value = tried[key]
        done += 1
        if value < best[0]:
            best = (value, weights)
            trace.best = weights
        if done % max(runs // _CURVE_POINTS, 1) == 0:
            trace.record(done, best[1], -problem.sign * best[0])
        return value

    return cost


def _descend(cost: Callable[[Array], float], start: Array, size: float, runs: int) -> None:
    from scipy.optimize import minimize

    simplex = np.vstack([start, start + size * np.eye(len(start))])
    options = {
        "maxfev": runs,
        "initial_simplex": simplex,
        "adaptive": len(start) > 4,
        "xatol": 0.05,
        "fatol": np.inf,
    }
    minimize(cost, start, method="Nelder-Mead", options=options)


def nelder_mead(problem: Problem, weights: Array, runs: int, trace: Trace) -> Array:
    """The paper's optimiser, on fixed crops."""
    _descend(_cost(problem, weights.shape, runs, trace), weights.ravel(), 0.3, runs)
    return trace.best


def scan_and_descend(problem: Problem, weights: Array, runs: int, trace: Trace) -> Array:
    """For one global setting. A parameter with no starting value is first tried across its whole range, where
    Nelder–Mead alone would stall on a plateau."""
    cost, start = _cost(problem, weights.shape, runs, trace), weights.ravel()
    unset = np.eye(len(start))[[name not in problem.filter.start for name in problem.filter.parameters]]
    scanned = unset[: runs // len(_SCAN)]
    for axis in scanned:
        start = min((start + logit * axis for logit in _SCAN), key=cost)
    _descend(cost, start, 0.6, max(runs - len(_SCAN) * len(scanned), 1))
    return trace.best


def cma_es(problem: Problem, weights: Array, runs: int, trace: Trace) -> Array:
    """Covariance matrix adaptation (Hansen), on fixed crops."""
    from cmaes import CMA

    if weights.size < 2:
        return nelder_mead(problem, weights, runs, trace)
    cost = _cost(problem, weights.shape, runs, trace)
    cost(weights.ravel())
    search = CMA(weights.ravel().copy(), sigma=0.1, seed=int(problem.rng.integers(1 << 31)))
    for _generation in range(max(runs // search.population_size, 1)):
        search.tell([(flat, cost(flat)) for flat in [search.ask() for _ in range(search.population_size)]])
    return trace.best
