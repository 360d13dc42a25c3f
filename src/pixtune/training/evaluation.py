"""`evaluate`: a model's scores on images whose truth is known."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pixtune.core.arrays import ChannelAxis
from pixtune.core.errors import PixtuneError
from pixtune.metrics.base import known_white
from pixtune.metrics.table import MetricLike, as_metric
from pixtune.model.model import Model
from pixtune.training.pairs import Images, Pairs, listed

USUAL_METRICS = ("psnr", "ssim", "ms-ssim")


class Evaluation(NamedTuple):
    """One image's scores, by metric. Those that it is too small for are missing, as are a mosaic's own."""

    name: str
    input: dict[str, float]
    result: dict[str, float]


def evaluate(
    model: Model,
    inputs: Images,
    targets: Images | None = None,
    *,
    metrics: Sequence[MetricLike] = USUAL_METRICS,
    degrade: str | Sequence[str] | None = None,
    seed: int = 0,
    channel_axis: ChannelAxis = "auto",
    names: Sequence[str] | None = None,
    workers: int | None = None,
    **known: Any,
) -> list[Evaluation]:
    """Apply a model to each input, and score the input and the result against the target.

    The arguments are those of `train`. Float targets need `data_range`. Results are first limited to
    0..data_range, if the target keeps within that.
    """
    judges = [as_metric(metric) for metric in ([metrics] if isinstance(metrics, str) else metrics)]
    pairs = Pairs(listed(inputs), None if targets is None else listed(targets), degrade, channel_axis, names, known)
    if not pairs.are_clean:
        raise PixtuneError("a model is evaluated against clean images: give targets or a degradation")
    evaluations = []
    for pair in pairs.draw(np.random.default_rng(seed)):
        channels = model.output_channels(pair.layout.channels)
        _, truth = pair.planar(channels)
        layout, _ = pair.layout.resized(pair.image.shape, channels)
        white = pair.known.data_range or known_white(truth)
        if white is None:
            raise PixtuneError(f"the target of {pair.name} holds floats, so give its value of white, the data range")
        result = model.apply(pair.image, channel_axis=pair.layout, workers=workers, **vars(pair.known))
        if np.nanmin(truth) >= 0 and np.nanmax(truth) <= white:
            result = result.clip(0, white)
        assert pair.target is not None
        usable = [judge for judge in judges if judge.pointwise or min(truth.shape[-2:]) >= judge.least_side]
        before, after = (
            {j.name: j.compare(pair.target, image, white, layout) for j in usable if image.shape == result.shape}
            for image in (pair.image, result)
        )
        evaluations.append(Evaluation(pair.name, before, after))
    return evaluations
