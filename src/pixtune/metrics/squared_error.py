"""Peak signal-to-noise ratio."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from pixtune.core.arrays import ChannelAxis, Layout
from pixtune.core.types import Array
from pixtune.metrics.base import Metric
from pixtune.tiling.threads import serial_blas

_CHUNK = 1 << 15  # values subtracted at once, so that their differences stay in cache


def mean_squared_error(reference: Array, image: Array) -> float:
    first, second, dtype = reference.ravel(), image.ravel(), np.result_type(reference, image, np.float32)
    chunks = (slice(start, start + _CHUNK) for start in range(0, first.size, _CHUNK))
    gaps = (np.subtract(first[chunk], second[chunk], dtype=dtype) for chunk in chunks)
    return sum(float(gap @ gap) for gap in gaps) / first.size


def _decibels(mse: float, data_range: float) -> float:
    return 10 * math.log10(data_range**2 / mse) if mse else math.inf


class Psnr(Metric):
    name = "psnr"
    has_gradient = True
    pointwise = True

    def score(self, reference: Array, image: Array, data_range: float) -> float:
        return _decibels(mean_squared_error(reference, image), data_range)

    def pooled(self, crops: Sequence[tuple[Array, Array]], data_range: float) -> float:
        reference, image = (np.concatenate(side, axis=None) for side in zip(*crops, strict=True))
        return self.score(reference, image, data_range)

    def gradient(self, reference: Array, image: Array, data_range: float, mse: float) -> Array:
        return (reference - image) * (20 / math.log(10) / mse) / image.size

    def _score_arrays(self, truth: Array, other: Array, layout: Layout, white: float) -> float:
        if "A" not in layout.roles and not (np.ma.isMaskedArray(truth) or np.ma.isMaskedArray(other)):
            with serial_blas(), np.errstate(invalid="ignore", over="ignore"):
                if math.isfinite(mse := mean_squared_error(truth, other)):  # no gaps, so no need for copies
                    return _decibels(mse, white)
        return super()._score_arrays(truth, other, layout, white)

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
