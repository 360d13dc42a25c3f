"""Every optimiser that `train` can name."""

from collections.abc import Callable
from typing import NamedTuple

from pixtune.core.errors import PixtuneError
from pixtune.core.types import Array
from pixtune.metrics.base import Metric
from pixtune.training.black_box import cma_es, nelder_mead
from pixtune.training.perturbation import local_perturbation
from pixtune.training.problem import Problem, Trace


class Optimizer(NamedTuple):
    name: str
    fit: Callable[[Problem, Array, int, Trace], Array]
    runs: int
    """How many runs of the filter it gets by default."""


OPTIMIZERS = {
    optimizer.name: optimizer
    for optimizer in (
        Optimizer("perturbation", local_perturbation, 300),
        Optimizer("nelder-mead", nelder_mead, 2000),
        Optimizer("cma-es", cma_es, 1500),
    )
}


def as_optimizer(name: str, metric: Metric) -> Optimizer:
    if name == "auto":
        return OPTIMIZERS["perturbation" if metric.has_gradient else "cma-es"]
    spelled = name.lower().replace("_", "-")
    if spelled not in OPTIMIZERS:
        raise PixtuneError(f"there is no optimizer {name!r}; choose from: auto, {', '.join(OPTIMIZERS)}")
    return OPTIMIZERS[spelled]
