"""`train`: the best global setting, then the per-pixel rule, then a verdict on held-out data."""

import logging
import math
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pixtune.core.arrays import ChannelAxis
from pixtune.core.context import Known
from pixtune.core.errors import PixtuneError
from pixtune.core.progress import progress_bar
from pixtune.core.types import Array, Planes
from pixtune.features.base import Feature
from pixtune.features.table import FEATURE_SETS, FEATURES
from pixtune.filters.base import Filter
from pixtune.filters.running import run_filter
from pixtune.filters.table import FILTERS
from pixtune.metrics.base import Metric
from pixtune.metrics.table import as_metric
from pixtune.model.model import Model
from pixtune.model.quadratic import to_maps
from pixtune.model.record import Scores, Training
from pixtune.model.stage import Stage
from pixtune.tiling.threads import serial_blas
from pixtune.training.basis import Basis
from pixtune.training.black_box import nelder_mead
from pixtune.training.degrade import degrade as degraded
from pixtune.training.examples import Example, hold_out, make_examples, with_features
from pixtune.training.optimizers import as_optimizer
from pixtune.training.perturbation import local_perturbation
from pixtune.training.problem import Problem, Trace

log = logging.getLogger("pixtune")

_GLOBAL_RUNS_EACH = 15


def train(
    filter: str | Filter,
    inputs: Sequence[ArrayLike],
    targets: Sequence[ArrayLike] | None = None,
    *,
    metric: str | Metric = "psnr",
    optimizer: str = "auto",
    seed: int = 0,
    features: Sequence[str | Feature] | None = None,
    degrade: str | Sequence[str] | None = None,
    runs: int | None = None,
    global_runs: int | None = None,
    holdout: float = 0.2,
    after: Model | None = None,
    channel_axis: ChannelAxis = "auto",
    workers: int | None = None,
    progress: bool = True,
    **known: Any,
) -> Model:
    """Learn a filter's parameters as a function of local features.

    The same arguments give the same model. If the best global setting does as well on held-out data, that is
    what you get, with a warning. Ctrl-C stops the search and returns the best model so far.

    Parameters
    ----------
    filter
        A name such as "nlm" or "nlm:step=2", or a filter object.
    inputs, targets
        Images, and what each should become.
    optimizer
        "perturbation", "nelder-mead" or "cma-es"; "auto" takes the fastest that suits.
    features
        Names such as "variance:5", in place of the filter's own choice. With none, (), the result is the
        best global setting.
    degrade
        A chain such as "noise:20", or one for each image. `inputs` are then clean images, with no `targets`.
    runs
        The optimiser's budget, in runs of the filter over a batch of about 110,000 pixels.
    global_runs
        The budget for the best global setting. With 0, that is the filter's own starting point.
    holdout
        The share of the images kept for scoring.
    after
        A model whose stages run first. The new stage may read their results.
    **known
        `sigma`, `data_range`, `psf`, `pattern`, `gain`, `offset`: one value, or a list with one an image.
    """
    tuned = FILTERS.parse(filter) if isinstance(filter, str) else filter
    judge, chosen = as_metric(metric), _as_features(tuned.features if features is None else features)
    chosen = chosen if tuned.parameters else []
    if not 0 < holdout < 1 or (runs is not None and runs < 1):
        raise PixtuneError(f"holdout must lie between 0 and 1 and runs above 0, not {holdout} and {runs}")
    rng = np.random.default_rng(seed)
    with progress_bar(progress) as advance, serial_blas():
        examples = list(make_examples(tuned, after, _pairs(inputs, targets, degrade, known, rng), channel_axis, rng))
        for number, example in enumerate(examples):
            advance(0.2 * number / len(examples), "computing features")
            examples[number] = with_features(example, tuned, after, chosen, workers)
        fitted, held = hold_out(examples, holdout, judge.least_side, tuned.align, rng)
        problem = Problem(tuned, judge, fitted, Basis.constant(), rng, workers)
        method = as_optimizer(optimizer, problem)
        budget = method.runs if runs is None else runs
        search, usual = nelder_mead, _GLOBAL_RUNS_EACH * len(tuned.parameters)
        if method.name == "l-bfgs" or (len(tuned.parameters) > 4 and judge.has_gradient):
            search, usual = (method.fit, 15) if method.name == "l-bfgs" else (local_perturbation, 60)
        global_runs = usual * (1 if chosen else 3) if global_runs is None else global_runs

        def tracer(start: Array, first: float, last: float, total: int, task: str) -> Trace:
            def show(done: int, score: float) -> None:
                advance(first + (last - first) * min(done / total, 1), f"{task}: {judge.name} {score:.4g}")

            return Trace(problem.sign, start, show)

        trace = uniform = tracer(_starting_logits(tuned), 0.2, 0.3 if chosen else 1, global_runs, "best global setting")
        interrupted = False
        try:
            if global_runs and tuned.parameters:
                uniform.best = search(problem, uniform.best, global_runs, uniform)
            if chosen:
                problem = replace(problem, basis=Basis.fit(chosen, fitted, rng), fixed_batches=method.fixed_batches)
                # A saturated sigmoid has no slope to learn from.
                trace = tracer(problem.basis.uniform(uniform.best.clip(-3, 3)), 0.3, 1, budget, "per-pixel rule")
                trace.record(0, trace.best, problem.score(trace.best))
                trace.best = method.fit(problem, trace.best, budget, trace)
        except KeyboardInterrupt:
            interrupted = True
        stages = [Stage(tuned, tuned.parameters, Basis.constant().rule(uniform.best))]
        if trace is not uniform:
            stages.append(Stage(tuned, tuned.parameters, problem.basis.rule(trace.best)))
        scores = [_held_out_score(stage, held, judge, workers) for stage in stages]
    adaptive = problem.sign * scores[-1] > problem.sign * scores[0]
    setting = {name: float(value[0]) for name, value in to_maps(uniform.best, tuned.parameters).items()}
    record = Training(
        metric=judge.name,
        higher_is_better=judge.higher_is_better,
        optimizer=method.name if chosen else "nelder-mead",
        seed=seed,
        images=len(inputs),
        held_out=Scores(_input_score(held, judge), _finite(scores[0]), _finite(scores[1]) if scores[1:] else None),
        kept="adaptive" if adaptive else "global",
        global_setting=setting,
        curve=trace.curve,
        interrupted=interrupted,
    )
    _announce(record, progress)
    return Model((*(after.stages if after else ()), replace(stages[adaptive], training=record)))


def _as_features(features: Sequence[str | Feature]) -> list[Feature]:
    listed = [features] if isinstance(features, str) else features
    spelled = [
        part for item in listed for part in (FEATURE_SETS.get(item, (item,)) if isinstance(item, str) else (item,))
    ]
    return [FEATURES.parse(item) if isinstance(item, str) else item for item in spelled]


def _pairs(
    inputs: Sequence[ArrayLike],
    targets: Sequence[ArrayLike] | None,
    degrade: str | Sequence[str] | None,
    known: dict[str, Any],
    rng: np.random.Generator,
) -> list[tuple[ArrayLike, ArrayLike, Known]]:
    if not len(inputs):
        raise PixtuneError("training needs at least one image")

    def each(name: str, value: Any) -> Sequence[Any]:
        values = value if isinstance(value, list | tuple) else [value] * len(inputs)
        if len(values) != len(inputs):
            raise PixtuneError(f"there are {len(inputs)} inputs but {len(values)} {name}")
        return values

    facts = {name: each(f"values of {name}", value) for name, value in known.items() if value is not None}
    given = [{name: values[number] for name, values in facts.items()} for number in range(len(inputs))]
    if degrade is not None and targets is None:
        made = (
            degraded(clean, chain, rng, facts.get("data_range"))
            for clean, chain, facts in zip(inputs, each("degradations", degrade), given, strict=True)
        )
        return [
            (image, target, replace(told, **facts)) for (image, target, told), facts in zip(made, given, strict=True)
        ]
    if degrade is not None or targets is None:
        raise PixtuneError("give either targets or degrade")
    return list(zip(inputs, each("targets", list(targets)), (Known(**facts) for facts in given), strict=True))


def _starting_logits(filter: Filter) -> Array:
    fractions = (
        np.array(
            [
                [limits.fraction(filter.start[name]) if name in filter.start else 0.5]
                for name, limits in filter.parameters.items()
            ]
        )
        .reshape(-1, 1)
        .clip(0.02, 0.98)
    )
    return np.log(fractions / (1 - fractions))


def _finite(score: float) -> float | None:
    return score if math.isfinite(score) else None


def _mean_score(examples: Sequence[Example], results: Sequence[Planes], metric: Metric, clip: bool) -> float:
    pairs = zip(examples, results, strict=True)
    return float(
        np.mean([metric.score(*example.compared(result, clip), example.data_range) for example, result in pairs])
    )


def _held_out_score(stage: Stage, held: Sequence[Example], metric: Metric, workers: int | None) -> float:
    results = [run_filter(stage.filter, e.frame, stage.maps(e.frame, workers), workers) for e in held]
    return _mean_score(held, results, metric, clip=True)


def _input_score(held: Sequence[Example], metric: Metric) -> float | None:
    if any(example.frame.image.shape != example.target.shape for example in held):
        return None
    return _finite(_mean_score(held, [example.frame.image for example in held], metric, clip=False))


def _announce(record: Training, progress: bool) -> None:
    if progress:
        print(record.summary(), file=sys.stderr)
    if record.interrupted:
        log.warning("training was interrupted; this is the best model so far")
    if record.kept == "global" and record.held_out.adaptive is not None:
        log.warning("per-pixel parameters did no better on held-out data, so this is the best global setting")
