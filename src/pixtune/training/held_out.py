"""Scores on the data that training never saw: measured against clean targets, or else estimated."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pixtune.core.frame import Frame
from pixtune.core.types import Planes
from pixtune.filters.running import prepared, run_filter
from pixtune.metrics.base import Metric
from pixtune.metrics.squared_error import mean_squared_error
from pixtune.model.model import Model
from pixtune.model.stage import Stage
from pixtune.tiling.restorer import to_working
from pixtune.training.examples import Example
from pixtune.training.problem import estimated_psnr, true_error

_PROBE_SHARE = 0.05**2  # of the noise's variance; at 0.15², NLM's estimate was 0.2 dB lower and further from the truth
_LARGEST_PROBE_SHARE = 0.3**2
_LEAST_ERROR = 1e-3  # of the input's


def _results(stages: Sequence[Stage], after: Model | None, frame: Frame, workers: int | None) -> Iterator[Planes]:
    frame = after.run_stages(frame, workers)[0] if after else frame
    ready, filter = frame, None
    for stage in stages:
        if stage.filter is not filter:
            ready, filter = prepared(stage.filter, frame, workers), stage.filter
        yield run_filter(stage.filter, ready, stage.maps(ready, workers), workers)


def _estimated_errors(
    stages: Sequence[Stage], after: Model | None, example: Example, rng: np.random.Generator, workers: int | None
) -> list[float]:
    """The mean squared error of the input and of each stage, with no clean target."""
    pairs = [example.compared(result) for result in _results(stages, after, example.frame, workers)]
    if example.unpaired is None:
        assert example.noise
        return [example.noise.input_variance, *(true_error([example], [pair]) for pair in pairs)]
    # Stein's estimate. How much of its noise the filter keeps shows in how much it keeps of a little more.
    recorruption, image = example.unpaired, example.target
    variance, share = float(np.nan_to_num(recorruption.variance(image)).mean()), _PROBE_SHARE
    if np.dtype(example.frame.context.dtype).kind != "f" and variance:
        # A filter that rounds its input would not notice under half a level.
        share = float(np.clip(0.25 / variance, _PROBE_SHARE, _LARGEST_PROBE_SHARE))
    probed = recorruption.noisier(image, share, rng)
    frame = replace(example.frame, images=(to_working(probed, example.frame.context),))
    added, errors = np.nan_to_num(probed - image), [variance]
    for (target, result), again in zip(pairs, _results(stages, after, frame, workers), strict=True):
        kept = float((added * (example.compared(again)[1] - result)).mean(dtype=np.float64)) / share
        errors.append(mean_squared_error(target, result) - variance + 2 * kept)
    return errors


def held_out_scores(
    stages: Sequence[Stage],
    after: Model | None,
    held: Sequence[Example],
    metric: Metric,
    rng: np.random.Generator,
    workers: int | None,
) -> list[float]:
    """The mean score of the input, NaN if it has another shape than its target, and then that of each stage."""
    if held[0].noise or held[0].unpaired:
        errors = defaultdict(list)
        for example in held:
            errors[example.image, example.data_range].append(_estimated_errors(stages, after, example, rng, workers))
        pooled = {key: np.mean(own, axis=0) for key, own in errors.items()}
        scores = [[estimated_psnr(e, _LEAST_ERROR * own[0], white) for e in own] for (_, white), own in pooled.items()]
        return np.mean(scores, axis=0).tolist()

    def scored(example: Example) -> Iterator[float]:
        image, white = example.frame.image, example.data_range
        yield metric.score(*example.compared(image, False), white) if image.shape == example.target.shape else np.nan
        for result in _results(stages, after, example.frame, workers):
            yield metric.score(*example.compared(result), white)

    rows = np.array([list(scored(example)) for example in held])
    # A blank image, restored perfectly, would make every mean infinite.
    telling = np.isfinite(rows[:, 1:]).all(axis=1)
    return (rows[telling] if telling.any() else rows).mean(axis=0).tolist()
