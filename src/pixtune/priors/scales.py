"""Noise in the lowest frequencies passes through patches' means. A half-size image shows it to the prior."""

from dataclasses import replace

import numpy as np

from pixtune.core.boxes import covering_means, gaussian_blur
from pixtune.core.frame import Frame
from pixtune.core.jit import kernel
from pixtune.core.types import Array, Planes
from pixtune.priors.prior import Prior
from pixtune.priors.scoring import Search
from pixtune.priors.wiener import wiener_pass

LOW_BAND_REACH = 8
_BLUR = 0.6  # in half-size pixels: the top of a coarse result's band is its worst, and is left to the finer scale


def halved(planes: Planes) -> Planes:
    return covering_means(planes, 2)


@kernel
def _double(padded: Array, out: Array) -> None:
    """Bilinear enlargement of a plane that has a border of one pixel."""
    near, far, row = np.float32(0.75), np.float32(0.25), np.empty(padded.shape[1], np.float32)
    for y in range(out.shape[0]):
        own, other = padded[y // 2 + 1], padded[y // 2 + 2 * (y % 2)]
        for x in range(len(row)):
            row[x] = near * own[x] + far * other[x]
        for x in range(out.shape[1] // 2):
            out[y, 2 * x] = near * row[x + 1] + far * row[x]
            out[y, 2 * x + 1] = near * row[x + 1] + far * row[x + 2]


def low_band_error(fine: Planes, coarse: Planes) -> Planes:
    """What must be added to `fine` for its low frequencies to be those of the half-size `coarse`."""
    gaps = np.pad(gaussian_blur(coarse - halved(fine), _BLUR), ((0, 0), (1, 1), (1, 1)), "edge")
    out = np.empty((len(fine), fine.shape[1], 2 * coarse.shape[2]), np.float32)
    for gap, plane in zip(gaps, out, strict=True):
        _double(gap, plane)
    return out[..., : fine.shape[2]]


def coarse_estimate(frame: Frame, prior: Prior, scales: int, step: float, search: Search, margin: int) -> Planes:
    """The frame's input at half size, denoised over this many scales. Its origin is a multiple of 2**scales.

    It serves `low_band_error` within `margin` of the frame's core.
    """
    context = frame.context
    # Halving the size halves the noise; doubling the values restores working units.
    context = replace(context, origin=(context.origin[0] // 2, context.origin[1] // 2), contrast=2 * context.contrast)
    rows, columns = (slice(span.start // 2, -(-span.stop // 2)) for span in frame.near_core(margin))
    small = Frame((2 * halved(frame.image),), context, wanted=(rows, columns))
    # Only this result's low frequencies are used, and they hardly depend on which component a patch gets.
    hasty = Search(search.breadth // 2 + 1, 4 * search.tolerance)
    result = wiener_pass(small, small.image, prior, step=step, search=hasty, within=small.near_core(LOW_BAND_REACH + 3))
    if scales > 1:
        result += low_band_error(result, coarse_estimate(small, prior, scales - 1, step, search, 0))
    return result * np.float32(0.5)
