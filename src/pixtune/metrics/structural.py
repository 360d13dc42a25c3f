"""SSIM (Wang, Bovik, Sheikh and Simoncelli, 2004) and MS-SSIM (Wang, Simoncelli and Bovik, 2003).

In terms of the sum s and the difference d of the two images, both factors of SSIM have the form
(S − D + c) / (S + D + c), with S and D squared means or variances. That takes four blurs instead of five.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pixtune.core.arrays import ChannelAxis, Layout, as_image
from pixtune.core.boxes import block_means, correlate_inside, gaussian_taps
from pixtune.core.jit import summing_kernel
from pixtune.core.types import Array, Map
from pixtune.metrics.base import Metric, check_size, spread_blocks, viewing_block

_TAPS = gaussian_taps(1.5, 5)
_LUMINANCE_FLOOR, _CONTRAST_FLOOR = np.float32(2 * 0.01**2), np.float32(2 * 0.03**2)
_SCALE_WEIGHTS = (0.0448, 0.2856, 0.3001, 0.2363, 0.1333)
_STRIP = 128  # rows scored at once, which keeps the blurs in cache


@summing_kernel
def _similarity(
    mean_s: Map, mean_d: Map, square_s: Map, square_d: Map, centre: float, lit: bool, slopes: Array
) -> float:
    """The summed similarity, with the luminance factor if `lit`. Fills `slopes` unless it is empty."""
    one, two, summed = np.float32(1), np.float32(2), 0.0
    for y in range(mean_s.shape[0]):
        row = np.float32(0)
        for x in range(mean_s.shape[1]):
            s, d = mean_s[y, x], mean_d[y, x]
            level, variance_d = s + np.float32(centre), square_d[y, x] - d * d
            spread = one / (square_s[y, x] - s * s + variance_d + _CONTRAST_FLOOR)
            light = one / (level * level + d * d + _LUMINANCE_FLOOR) if lit else np.float32(0)
            structure, luminance = one - two * variance_d * spread, one - two * d * d * light
            row += structure * luminance
            if len(slopes):
                by_s, by_d = luminance * (one - structure) * spread, luminance * (one + structure) * spread
                by_means = structure * light * ((one - luminance) * level + (one + luminance) * d)
                slopes[0, y, x], slopes[1, y, x], slopes[2, y, x] = by_means - s * by_s - d * by_d, by_s, by_d
        summed += np.float64(row)
    return summed


def _mean_similarity(reference: Array, image: Array, white: float, lit: bool, gradient: Array | None = None) -> float:
    """One channel at one scale. Adds the slope in each value of `image` to `gradient`, if given."""
    edge = len(_TAPS) - 1
    windows = (reference.shape[0] - edge) * (reference.shape[1] - edge)
    summed = 0.0
    for top in range(0, reference.shape[0] - edge, _STRIP):
        rows = slice(top, top + _STRIP + edge)
        s, d = (reference[rows] + image[rows]) / white, (reference[rows] - image[rows]) / white
        centre = float(s[::4, ::4].mean())  # variances about it keep their digits in float32
        s -= centre
        mean_s, mean_d, square_s, square_d = (correlate_inside(plane, _TAPS) for plane in (s, d, s * s, d * d))
        slopes = np.empty((0 if gradient is None else 3, *mean_s.shape), np.float32)
        summed += _similarity(mean_s, mean_d, square_s, square_d, centre, lit, slopes)
        if gradient is not None:
            by_means, by_s, by_d = (correlate_inside(np.pad(slope, edge), _TAPS) for slope in slopes)
            gradient[rows] += (by_means + s * by_s + d * by_d) * (2 / white / windows)
    return summed / windows


@dataclass(frozen=True)
class Ssim(Metric):
    """SSIM after averaging `block` × `block` squares."""

    block: int = 1
    name = "ssim"
    has_gradient = True

    def _shrunk(self, reference: Array, image: Array) -> tuple[Array, Array]:
        check_size("SSIM", image, len(_TAPS) * self.block)
        if self.block == 1:
            return reference, image
        return block_means(reference, self.block), block_means(image, self.block)

    def score(self, reference: Array, image: Array, data_range: float) -> float:
        pairs = zip(*self._shrunk(reference, image), strict=True)
        return float(np.mean([_mean_similarity(truth, other, data_range, True) for truth, other in pairs]))

    def gradient(self, reference: Array, image: Array, data_range: float, mse: float) -> Array:
        truths, others = self._shrunk(reference, image)
        gradient = np.zeros(others.shape, np.float32)
        for truth, other, slope in zip(truths, others, gradient, strict=True):
            _mean_similarity(truth, other, data_range, True, slope)
        return spread_blocks(gradient / len(image), self.block, image.shape)


class MsSsim(Metric):
    name = "ms-ssim"
    has_gradient = True
    least_side = 176
    crop = 192

    def _channel(self, reference: Array, image: Array, white: float, with_gradient: bool) -> tuple[float, Array]:
        """The score, and the slope of its logarithm."""
        product, slopes = 1.0, []
        for scale, weight in enumerate(_SCALE_WEIGHTS):
            slope = np.zeros(image.shape if with_gradient else (0, 0), np.float32)
            last = scale == len(_SCALE_WEIGHTS) - 1
            factor = max(_mean_similarity(reference, image, white, last, slope if with_gradient else None), 0)
            product *= factor**weight
            slopes.append(slope * (weight / factor if factor else 0))
            reference, image = block_means(reference, 2), block_means(image, 2)
        gradient = slopes.pop()
        for finer in reversed(slopes):
            gradient = finer + spread_blocks(gradient, 2, finer.shape)
        return product, gradient

    def _channels(self, reference: Array, image: Array, white: float, with_gradient: bool) -> list[tuple[float, Array]]:
        check_size("MS-SSIM", image, len(_TAPS) << len(_SCALE_WEIGHTS) - 1)
        return [
            self._channel(truth, other, white, with_gradient) for truth, other in zip(reference, image, strict=True)
        ]

    def score(self, reference: Array, image: Array, data_range: float) -> float:
        return float(np.mean([score for score, _ in self._channels(reference, image, data_range, False)]))

    def gradient(self, reference: Array, image: Array, data_range: float, mse: float) -> Array:
        channels = self._channels(reference, image, data_range, True)
        return np.stack([slope * (score / len(image)) for score, slope in channels])


def ssim(
    reference: ArrayLike,
    image: ArrayLike,
    *,
    data_range: float | None = None,
    downsample: bool = False,
    channel_axis: ChannelAxis = "auto",
) -> float:
    """Structural similarity with an 11×11 Gaussian window (σ 1.5), averaged over channels.

    `downsample` first averages blocks of round(shorter side / 256) pixels, as Wang's program does.
    See `psnr` for `data_range`.
    """
    planar = Layout.of(np.shape(reference), channel_axis).to_planar(as_image(reference))
    return Ssim(viewing_block(planar.shape) if downsample else 1).compare(reference, image, data_range, channel_axis)


def ms_ssim(
    reference: ArrayLike,
    image: ArrayLike,
    *,
    data_range: float | None = None,
    channel_axis: ChannelAxis = "auto",
) -> float:
    """Structural similarity over five scales, averaged over channels. It needs 176×176 pixels.

    See `psnr` for `data_range`.
    """
    return MsSsim().compare(reference, image, data_range, channel_axis)
