"""Optimisers that learn one number from each run of the filter: Nelder–Mead and CMA-ES."""

from collections.abc import Callable

import numpy as np

from pixtune.core.types import Array
from pixtune.training.problem import Problem, Trace

_CURVE_POINTS = 50


def _cost(problem: Problem, shape: tuple[int, ...], runs: int, trace: Trace) -> Callable[[Array], float]:
    """The function to minimise. It records the best weights so far at even intervals."""
    done, best = 0, (np.inf, np.zeros(shape))

    def cost(flat: Array) -> float:
        nonlocal done, best
        weights = flat.reshape(shape).copy()
        value = -problem.sign * problem.score(weights)
        done += 1
        if value < best[0]:
            best = (value, weights)
            trace.best = weights
        if done % max(runs // _CURVE_POINTS, 1) == 0:
            trace.record(done, best[1], -problem.sign * best[0])
        return value

    return cost


def nelder_mead(problem: Problem, weights: Array, runs: int, trace: Trace) -> Array:
    """The paper's optimiser, on fixed crops."""
    from scipy.optimize import minimize

    start = weights.ravel()
    simplex = np.vstack([start, start + (1.0 if weights.shape[1] == 1 else 0.3) * np.eye(len(start))])
    options = {
        "maxfev": runs,
        "initial_simplex": simplex,
        "adaptive": len(start) > 4,
        "xatol": 0.03,
        "fatol": np.inf,
    }
    minimize(_cost(problem, weights.shape, runs, trace), start, method="Nelder-Mead", options=options)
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
