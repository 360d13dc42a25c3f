"""`train`: the best global setting, then the per-pixel rule, then a verdict on held-out data."""

import logging
import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pixtune.core.arrays import ChannelAxis, fill_gaps
from pixtune.core.errors import PixtuneError
from pixtune.core.progress import progress_bar
from pixtune.core.types import Array
from pixtune.features.base import Feature
from pixtune.features.function import FunctionFeature
from pixtune.features.table import FEATURE_SETS, FEATURES
from pixtune.filters.base import Filter
from pixtune.filters.table import FILTERS
from pixtune.filters.wrapping import Wrapped
from pixtune.metrics.base import Metric
from pixtune.metrics.table import MetricLike, as_metric
from pixtune.model.file import MAX_FEATURES
from pixtune.model.model import Model
from pixtune.model.record import Scores, Training
from pixtune.noise.pyramid import is_correlated
from pixtune.tiling.threads import serial_blas
from pixtune.training.examples import Example
from pixtune.training.fitting import Fitting
from pixtune.training.held_out import held_out_scores
from pixtune.training.optimizers import optimizer_name
from pixtune.training.pairs import Images, Pairs, listed
from pixtune.training.pieces import hold_out, make_examples

log = logging.getLogger("pixtune")

FeatureLike = str | Feature | Callable[[Array], Any]

_RANGE_END = 0.03


def train(
    filter: str | Filter,
    inputs: Images,
    targets: Images | None = None,
    *,
    metric: MetricLike = "psnr",
    higher_is_better: bool | None = None,
    optimizer: str = "auto",
    seed: int = 0,
    features: Sequence[FeatureLike] | None = None,
    degrade: str | Sequence[str] | None = None,
    noisy_targets: bool = False,
    bursts: bool = False,
    runs: int | None = None,
    global_runs: int | None = None,
    holdout: float = 0.2,
    after: Model | None = None,
    channel_axis: ChannelAxis = "auto",
    names: Sequence[str] | None = None,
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
        A name such as "nlm" or "nlm:step=2", or a filter object, as from `wrap` or `blend`.
    inputs, targets
        Images, and what each should become. With no targets, a denoiser is learned from the noisy inputs alone.
    metric
        "psnr", "ssim", "ms-ssim", "fsim", or a function (reference, image) -> float.
    higher_is_better
        For a function. By default, that is found from what it makes of added noise.
    optimizer
        "l-bfgs", "adam", "perturbation", "tiles", "nelder-mead" or "cma-es"; "auto" takes the fastest that suits.
    features
        Names such as "variance:5", and functions from an image to a map, in place of the filter's own choice,
        for which "default" stands. With none, (), the result is the best global setting.
    degrade
        A chain such as "noise:20", or one for each image. `inputs` are then clean images, with no `targets`.
    noisy_targets
        Each target is a second frame of its input's scene, and just as noisy.
    bursts
        Each input holds frames of one still scene along its first axis.
    runs, global_runs
        The budgets for the per-pixel rule and for the global setting, in runs of the filter over a batch of
        about 110,000 pixels. With `global_runs=0`, the global setting is the filter's own starting point.
    holdout
        The share of the images kept for scoring.
    after
        A model whose stages run first. The new stage may read their results.
    names
        What to call the inputs in messages.
    **known
        `sigma`, `data_range`, `psf`, `pattern`, `gain`, `offset`: one value, or a list with one an image.
    """
    tuned, judge, method = _as_filter(filter), as_metric(metric, higher_is_better), optimizer_name(optimizer)
    wanted = "default" if features is None else features
    per_pixel = bool(_as_features(wanted, tuned.features) and tuned.parameters)
    images, truths = listed(inputs, 2 + bursts), None if targets is None else listed(targets)
    pairs = Pairs(images, truths, degrade, channel_axis, names, known, noisy_targets, bursts)
    if not (0 < holdout < 1 and (runs is None or runs > 0) and (global_runs or 0) >= 0):
        raise PixtuneError("holdout must lie between 0 and 1, runs above 0, and global_runs at 0 or above")
    if not pairs.are_clean and judge.name != "psnr":
        raise PixtuneError(f"without clean images only psnr can be estimated, not {judge.name}")
    rng, interrupted = np.random.default_rng(seed), False
    with progress_bar(progress) as advance, serial_blas():
        examples = list(make_examples(tuned, after, pairs, rng))
        judge = _suited(judge, examples)
        examples, held = hold_out(examples, holdout, max(judge.least_side, 16), tuned.align, seed)
        for number, example in enumerate(examples):
            example = example.recorrupted(rng)
            examples[number] = replace(example, frame=after.run_stages(example.frame, workers)[0]) if after else example
        fitting = Fitting(judge, examples, rng, workers, advance)
        try:
            fitting.fit_global(tuned, global_runs, final=not per_pixel)
            if per_pixel:
                mapped = fitting.rule_filter
                fitting.fit_rule(mapped, _as_features(wanted, mapped.features), method, runs)
        except KeyboardInterrupt:
            if not fitting.searches:
                raise
            interrupted = True
        advance(1, "scoring the held-out data")
        stages = [search.stage for search in fitting.searches]
        scores = held_out_scores(stages, after, held, judge, rng, workers)
    adaptive = scores[-1] > scores[1] if judge.higher_is_better else scores[-1] < scores[1]
    record = Training(
        metric=judge.name,
        higher_is_better=judge.higher_is_better,
        optimizer=fitting.searches[-1].optimizer.name,
        seed=seed,
        images=len(pairs),
        held_out=Scores(*(score if math.isfinite(score) else None for score in [*scores, math.nan][:3])),
        estimated=not pairs.are_clean,
        kept="adaptive" if adaptive else "global",
        global_setting=fitting.searches[0].setting,
        curve=fitting.searches[-1].trace.curve,
        interrupted=interrupted,
        white_noise=sum(is_correlated(example.frame.context) for example in examples) <= len(examples) / 2,
    )
    _announce(record, tuned, progress)
    return Model((*(after.stages if after else ()), replace(stages[adaptive], training=record)))


def _as_filter(filter: str | Filter) -> Filter:
    if not isinstance(filter, str | Filter):
        raise PixtuneError(f"train takes a name or a filter, not {filter!r}; pass a function through pixtune.wrap")
    return FILTERS.parse(filter) if isinstance(filter, str) else filter


def _as_features(features: Sequence[FeatureLike] | FeatureLike, default: Sequence[str]) -> list[Feature]:
    if isinstance(features, Feature):
        return [features]
    if callable(features):
        return [FunctionFeature(features)]
    if isinstance(features, str):
        several = default if features == "default" else FEATURE_SETS.get(features)
        return [FEATURES.parse(features)] if several is None else _as_features(several, default)
    found = [feature for item in features for feature in _as_features(item, default)]
    if len(found) > MAX_FEATURES:
        raise PixtuneError(f"a stage takes up to {MAX_FEATURES} features, not {len(found)}")
    return found


def _suited(metric: Metric, examples: Sequence[Example]) -> Metric:
    if not examples:
        raise PixtuneError("the images hold no finite pixel")
    example = max(examples[:8], key=lambda example: float(np.nanstd(example.target)))
    piece = fill_gaps(example.target[:, :512, :512].copy())
    return metric.for_training(piece, example.data_range, example.frame.context.shape)


def _announce(record: Training, filter: Filter, progress: bool) -> None:
    if progress:
        print(record.summary(), file=sys.stderr)
    if record.interrupted:
        log.warning("training was interrupted; this is the best model so far")
    scores = record.held_out
    if record.kept == "global" and scores.adaptive is not None:
        log.warning("per-pixel parameters did no better on held-out data, so this is the best global setting")
    kept = scores.adaptive if record.kept == "adaptive" else scores.best_global
    if scores.input is not None and kept is not None and (kept < scores.input) == record.higher_is_better:
        log.warning("the result scores no better than the input: does the filter keep the image's units?")
    for name, limits in filter.parameters.items() if isinstance(filter, Wrapped) else ():
        if not _RANGE_END < limits.fraction(record.global_setting[name]) < 1 - _RANGE_END:
            log.warning(
                "the best %s, %.4g, is at the end of its range; try a wider one", name, record.global_setting[name]
            )
