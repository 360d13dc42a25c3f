"""Every optimiser that `train` can name, and which suits a problem."""

from collections.abc import Callable
from typing import NamedTuple

from pixtune.core.errors import PixtuneError
from pixtune.core.types import Array
from pixtune.training.adam import Adam
from pixtune.training.black_box import cma_es, nelder_mead, scan_and_descend
from pixtune.training.exact import exact_slope, has_slopes, lbfgs
from pixtune.training.perturbation import local_slope, tile_slope
from pixtune.training.problem import Problem, Trace

_FEW_PARAMETERS = 4
_FAR_REACH = 16


class Optimizer(NamedTuple):
    name: str
    fit: Callable[[Problem, Array, int, Trace], Array]
    runs: int
    """How many runs of the filter it gets by default."""

    fixed_batches: int = 2
    needs_gradient: bool = False
    needs_slopes: bool = False

    def suits(self, problem: Problem) -> bool:
        return (problem.metric.has_gradient or not self.needs_gradient) and (
            not self.needs_slopes or has_slopes(problem)
        )


OPTIMIZERS = {
    optimizer.name: optimizer
    for optimizer in (
        Optimizer("l-bfgs", lbfgs, 80, fixed_batches=4, needs_gradient=True, needs_slopes=True),
        Optimizer("adam", Adam(exact_slope, 0.08), 160, needs_gradient=True, needs_slopes=True),
        Optimizer("perturbation", Adam(local_slope, 0.05), 220, needs_gradient=True),
        Optimizer("tiles", Adam(tile_slope, 0.1, by_directions=True), 400),
        Optimizer("nelder-mead", nelder_mead, 2000),
        Optimizer("cma-es", cma_es, 1500),
    )
}
"""In the order in which "auto" prefers them."""


def optimizer_name(text: str) -> str:
    spelled = {name.replace("-", ""): name for name in ("auto", *OPTIMIZERS)}
    if (key := text.lower().replace("_", "").replace("-", "")) not in spelled:
        raise PixtuneError(f"there is no optimizer {text!r}; choose from: {', '.join(spelled.values())}")
    return spelled[key]


def rule_optimizer(name: str, problem: Problem) -> Optimizer:
    """The optimiser for the per-pixel rule."""
    if name != "auto":
        if not OPTIMIZERS[name].suits(problem):
            lacking = "filter that knows its slopes" if problem.metric.has_gradient else "metric with a gradient"
            raise PixtuneError(f"the optimizer {name} needs a {lacking}; try auto")
        return OPTIMIZERS[name]
    chosen = next(optimizer for optimizer in OPTIMIZERS.values() if optimizer.suits(problem))
    # A far-reaching filter is too dear to run on as many fixed crops as L-BFGS needs.
    far = problem.filter.reach(problem.examples[0].frame.context) > _FAR_REACH
    return OPTIMIZERS["adam"] if chosen.name == "l-bfgs" and far else chosen


def global_optimizer(problem: Problem) -> Optimizer:
    """The optimiser for one setting of all pixels, with the runs for a fair first guess."""
    count, best = len(problem.filter.parameters), rule_optimizer("auto", problem)
    if best.name == "l-bfgs":
        return best._replace(runs=15, fixed_batches=2)
    if count > _FEW_PARAMETERS:
        return best._replace(runs=60)
    return Optimizer("nelder-mead", scan_and_descend, 13 * count)
