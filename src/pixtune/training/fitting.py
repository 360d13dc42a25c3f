"""The two searches: for the best global setting, then for the per-pixel rule."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from pixtune.core.progress import Advance
from pixtune.core.types import Array
from pixtune.features.base import Feature
from pixtune.filters.base import Filter
from pixtune.filters.interpolation import taking_maps
from pixtune.filters.running import prepared
from pixtune.filters.wrapping import needs_numbers
from pixtune.metrics.base import Metric
from pixtune.metrics.squared_error import Psnr
from pixtune.model.quadratic import to_maps
from pixtune.model.record import format_score
from pixtune.model.stage import Stage
from pixtune.tiling.threads import run_all, worker_count
from pixtune.training.basis import Basis
from pixtune.training.examples import Example
from pixtune.training.optimizers import Optimizer, global_optimizer, rule_optimizer
from pixtune.training.problem import Problem, Trace

_ANCHOR_PIXELS = 1_500_000
_THOROUGH = 3  # times the runs and crops, when the global setting is the whole result
_NOISY = 2  # times the runs or crops, when the targets are noisy
_SATURATED = 3.0  # a logit beyond which the sigmoid has too little slope to learn from


@dataclass(eq=False)
class Search:
    """One optimiser's work on one problem. It has a stage to give at any moment."""

    problem: Problem
    optimizer: Optimizer
    trace: Trace

    def run(self) -> None:
        if self.optimizer.runs and self.problem.filter.parameters:
            self.trace.best = self.optimizer.fit(self.problem, self.trace.best, self.optimizer.runs, self.trace)

    @property
    def stage(self) -> Stage:
        return Stage(self.problem.filter, self.problem.filter.parameters, self.problem.basis.rule(self.trace.best))

    @property
    def setting(self) -> dict[str, float]:
        """Each parameter's value at its mean logit."""
        return {name: float(row[0]) for name, row in to_maps(self.trace.best, self.problem.filter.parameters).items()}


@dataclass(eq=False)
class Fitting:
    """Holds the searches that have begun, so that Ctrl-C loses nothing."""

    metric: Metric
    examples: list[Example]
    rng: np.random.Generator
    workers: int | None
    advance: Advance
    searches: list[Search] = field(default_factory=list)

    def _prepare(self, filter: Filter) -> None:
        # A filter that cannot be tiled keeps the threads busy with an example each.
        across = filter.tile_size(self.examples[0].frame.context) is None
        step = worker_count(self.workers) if across else 1

        def ready(example: Example) -> Example:
            return replace(example, frame=prepared(filter, example.frame, 1 if across else self.workers))

        for start in range(0, len(self.examples), step):
            self.examples[start : start + step] = run_all(ready, self.examples[start : start + step], step)

    def _search(self, problem: Problem, optimizer: Optimizer, start: Array, task: str, *span: float) -> Search:
        def show(done: int, score: float) -> None:
            fraction = float(np.interp(done, [0, optimizer.runs], span))
            self.advance(fraction, f"{task}: {self.metric.name} {format_score(score, self.metric.name)}")

        return Search(problem, optimizer, Trace(problem.sign, start, show))

    def _global_search(self, filter: Filter, runs: int | None, final: bool) -> Search:
        examples, whole = self.examples, needs_numbers(filter) and not filter.tile_size(self.examples[0].frame.context)
        if whole and not final:
            shuffled = [examples[number] for number in self.rng.permutation(len(examples))]
            examples = shuffled[: 1 + np.searchsorted(np.cumsum([e.pixels for e in shuffled]), _ANCHOR_PIXELS)]
        problem = Problem(filter, self.metric, examples, Basis.constant(), self.rng, self.workers, whole=whole)
        optimizer, times = global_optimizer(problem), _THOROUGH if final else 1
        problem.fixed_batches = optimizer.fixed_batches * times * (_NOISY if examples[0].noise else 1)
        optimizer = optimizer._replace(runs=optimizer.runs * times if runs is None else runs)
        return self._search(
            problem, optimizer, _starting_logits(filter), "best global setting", 0.1, 1 if final else 0.25
        )

    def fit_global(self, filter: Filter, runs: int | None, final: bool) -> None:
        def best_alone(member: Filter) -> dict[str, float]:
            search = self._global_search(member, runs, final=False)
            search.run()
            return search.setting

        filter = filter if needs_numbers(filter) else taking_maps(filter, best_alone)
        self._prepare(filter)
        self.searches.append(self._global_search(filter, runs, final))
        self.searches[0].run()

    @property
    def rule_filter(self) -> Filter:
        """The filter of the global search, in a form that takes maps."""
        return taking_maps(self.searches[0].problem.filter, lambda _: self.searches[0].setting)

    def fit_rule(self, filter: Filter, features: Sequence[Feature], name: str, runs: int | None) -> None:
        first = self.searches[0]
        if filter is not first.problem.filter:
            self.advance(0.25, "running at several settings")
            self._prepare(filter)
        for number, example in enumerate(self.examples):
            self.advance(0.25 + 0.1 * number / len(self.examples), "computing features")
            self.examples[number] = example.with_features(features, filter.align, self.workers)
        basis = Basis.fit(features, self.examples, self.rng)
        problem = Problem(filter, self.metric, self.examples, basis, self.rng, self.workers)
        optimizer, times = rule_optimizer(name, problem), _NOISY if self.examples[0].noise else 1
        if optimizer.name == "l-bfgs":
            optimizer = optimizer._replace(fixed_batches=optimizer.fixed_batches * times**2)
        else:
            optimizer = optimizer._replace(runs=optimizer.runs * times)
        problem.fixed_batches = optimizer.fixed_batches
        start = basis.uniform(first.trace.best.clip(-_SATURATED, _SATURATED))
        search = self._search(
            problem, optimizer._replace(runs=runs or optimizer.runs), start, "per-pixel rule", 0.35, 1
        )
        self.searches.append(search)
        search.trace.record(0, start, problem.score(start))
        if name == "auto" and not self.metric.has_gradient:
            guess = _rule_for_psnr(problem, start, runs)
            search.trace.record(0, guess, problem.score(guess))
        search.run()


def _rule_for_psnr(problem: Problem, start: Array, runs: int | None) -> Array:
    """A metric that gives only a number teaches slowly. Most want much the same as PSNR, which teaches fast."""
    easier = replace(problem, metric=Psnr())
    optimizer = rule_optimizer("auto", easier)
    easier.fixed_batches = optimizer.fixed_batches
    budget = min(optimizer.runs // 2, runs or optimizer.runs)
    return optimizer.fit(easier, start, budget, Trace(easier.sign, start, lambda done, score: None))


def _starting_logits(filter: Filter) -> Array:
    start, ranges = filter.start, filter.parameters
    fractions = np.clip([ranges[name].fraction(start[name]) if name in start else 0.5 for name in ranges], 0.02, 0.98)
    return np.log(fractions / (1 - fractions))[:, None]
