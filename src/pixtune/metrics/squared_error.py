"""Peak signal-to-noise ratio."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from pixtune.core.arrays import ChannelAxis
from pixtune.core.types import Array
from pixtune.metrics.base import Metric


def mean_squared_error(reference: Array, image: Array) -> float:
    gap = image - reference
    return float(np.square(gap, out=gap).mean(dtype=np.float64))


class Psnr(Metric):
    name = "psnr"
    has_gradient = True
    pointwise = True

    def score(self, reference: Array, image: Array, data_range: float) -> float:
        mse = mean_squared_error(reference, image)
        return 10 * math.log10(data_range**2 / mse) if mse else math.inf

    def pooled(self, crops: Sequence[tuple[Array, Array]], data_range: float) -> float:
        reference, image = (np.concatenate(side, axis=None) for side in zip(*crops, strict=True))
        return self.score(reference, image, data_range)

    def gradient(self, reference: Array, image: Array, data_range: float, mse: float) -> Array:
        return (reference - image) * (20 / math.log(10) / mse) / image.size

    def _score_with_gaps(self, reference: Array, image: Array, gaps: Array, data_range: float) -> float:
        if gaps.all():
            return super()._score_with_gaps(reference, image, gaps, data_range)
        return self.score(reference[~gaps], image[~gaps], data_range)


def psnr(
    reference: ArrayLike,
    image: ArrayLike,
    *,
    data_range: float | None = None,
    channel_axis: ChannelAxis = "auto",
) -> float:
    """Peak signal-to-noise ratio in dB, from one mean squared error over all channels.

    `data_range` is the value of white. A float reference needs it; for integers it defaults to the top of
    the fewest bits (8 or more) that hold the reference. Pixels that either image lacks are left out.
    """
    return Psnr().compare(reference, image, data_range, channel_axis)
