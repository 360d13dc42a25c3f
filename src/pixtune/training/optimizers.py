"""Every optimiser that `train` can name."""

from collections.abc import Callable
from typing import NamedTuple

from pixtune.core.errors import PixtuneError
from pixtune.core.types import Array
from pixtune.training.black_box import cma_es, nelder_mead
from pixtune.training.exact import has_slopes, lbfgs
from pixtune.training.perturbation import exact_descent, local_perturbation
from pixtune.training.problem import Problem, Trace


class Optimizer(NamedTuple):
    name: str
    fit: Callable[[Problem, Array, int, Trace], Array]
    runs: int
    """How many runs of the filter it gets by default."""

    fixed_batches: int = 2


OPTIMIZERS = {
    optimizer.name: optimizer
    for optimizer in (
        Optimizer("l-bfgs", lbfgs, 80, 4),
        Optimizer("adam", exact_descent, 160),
        Optimizer("perturbation", local_perturbation, 300),
        Optimizer("nelder-mead", nelder_mead, 2000),
        Optimizer("cma-es", cma_es, 1500),
    )
}


def as_optimizer(name: str, problem: Problem) -> Optimizer:
    spelled = name.lower().replace("_", "-").replace("lbfgs", "l-bfgs")
    exact = spelled in ("auto", "l-bfgs") and problem.metric.has_gradient and has_slopes(problem)
    if spelled == "auto":
        return OPTIMIZERS["l-bfgs" if exact else "perturbation" if problem.metric.has_gradient else "cma-es"]
    if spelled == "l-bfgs" and not exact:
        raise PixtuneError("l-bfgs needs a filter that knows its slopes and a metric with a gradient; try auto")
    if spelled not in OPTIMIZERS:
        raise PixtuneError(f"there is no optimizer {name!r}; choose from: auto, {', '.join(OPTIMIZERS)}")
    return OPTIMIZERS[spelled]
