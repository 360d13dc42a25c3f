"""What keeps a deblurred image honest: a floor against dark rings, and the counts put back."""

import numpy as np

from pixtune.core.boxes import box_mean, covering_means
from pixtune.core.frame import Frame
from pixtune.core.types import Array, Map
from pixtune.optics.context import BlurContext, blur_context

BLOCK = 2
"""All this is smooth, so it is worked out on blocks of this side."""

FLOOR, CLEAR, ORDINARY = range(3)
"""CLEAR is 0 beside a bright point, else 1. ORDINARY is also 0 beside a faint one, and on a deep, blank sky."""

_SMOOTHING = 3
_SKY_HEIGHT = 2.5  # times `noise`; pure noise gives under 2
_DEPTH = 10.0
_OUTSHINING = 12.0
_BLANK, _DEEP = 2.5, 100.0
_TRACE = 1e-3


def surround(context: BlurContext) -> int:
    """The radius of a window in which a star's light is the smaller part."""
    return 2 * context.psf.extent + 4


def _coarse(plane: Map) -> Map:
    return covering_means(plane, BLOCK)


def _fine(blocks: Map, shape: tuple[int, ...]) -> Map:
    return blocks.repeat(BLOCK, axis=1).repeat(BLOCK, axis=0)[: shape[0], : shape[1]]


def _local_minimum(plane: Map, radius: int) -> Map:
    values, side = np.pad(plane, radius, "edge"), 2 * radius + 1
    covered = 1
    while covered < side:
        shift = min(covered, side - covered)
        values = np.minimum(values[shift:], values[:-shift])
        values = np.minimum(values[:, shift:], values[:, :-shift])
        covered += shift
    return values


def guards_reach(context: BlurContext) -> int:
    return 3 * surround(context) + context.psf.extent + 2 * BLOCK


def guards(frame: Frame) -> Array:
    """(FLOOR, CLEAR or ORDINARY, channels, height, width), from the frame's input."""
    context = blur_context(frame.context)
    return np.stack([_guards(plane, context, at) for at, plane in enumerate(frame.image)], axis=1)


def _guards(plane: Map, context: BlurContext, channel: int) -> Array:
    """The lowest that the scene can plausibly be at each pixel, and the two masks.

    Positivity is what keeps rings from forming around a star, but only on a black sky. Where most of a window
    lies within the noise of its darkest level, that level is a sky, and it is the floor. Elsewhere the blur may
    have filled in dark detail, so the floor drops by a multiple of the typical height above that level.
    Beside a point that outshines all this, the floor rises to the sky's mean.
    """
    window, extent = surround(context) + 1, context.psf.extent // BLOCK
    means = box_mean(_coarse(plane), _SMOOTHING)
    darkest = _local_minimum(means, window // 2)
    height, noise = means - darkest, np.sqrt(context.variance(channel, darkest)) * (3 / BLOCK / _SMOOTHING)
    # The harmonic mean is little moved by a few stars, however bright.
    typical = 1 / box_mean(np.reciprocal(height + noise), window)
    # The mean of the roots is moved by an edge or a line, but still hardly by a point.
    peak = -_local_minimum(-means, extent + 1) - darkest
    busy = np.square(box_mean(np.sqrt(height + noise / 8), window))
    clear = _below(peak, _OUTSHINING * busy)
    past_wings = _local_minimum(clear, extent)  # a point's faint wings are no sign of dark detail
    floor = darkest - _DEPTH * past_wings * np.maximum(typical - _SKY_HEIGHT * noise, 0)
    is_sky = clear * _below(height, 2 * typical)
    sky = (box_mean(is_sky * means, window) + _TRACE * darkest) / (box_mean(is_sky, window) + _TRACE)
    sky = np.minimum(sky, np.minimum(darkest + 2 * typical, _local_minimum(means, extent) + noise))
    floor = np.maximum(sky + clear * (floor - sky), np.minimum(darkest, context.black))
    # The patch prior scales with the contrast, so on a blank sky under bright stars it would keep the noise.
    blank = _below(busy, _BLANK * noise) * _below(_DEEP * noise, np.float32(context.contrast + _TRACE))
    ordinary = _local_minimum(clear, window // 2) * _below(peak, _OUTSHINING / 2 * busy) * (1 - blank)
    return np.stack([_fine(values, plane.shape) for values in (floor, clear, ordinary)])


def _below(values: Array, limit: Array | np.float32) -> Array:
    """A soft values < limit, for values that are not negative."""
    return 1 / (1 + np.square(np.square(np.square(np.minimum(values / limit, 1e3)))))


def with_counts_restored(scene: Map, residual: Map, floor: Map, context: BlurContext) -> Array:
    """Hand the counts that a prior took, or added, back to the light nearby, in proportion to it."""
    window, light = surround(context) + 1, scene - floor
    share = box_mean(_coarse(residual), window) / (box_mean(_coarse(light), window) + _TRACE)
    light *= _fine(np.maximum(box_mean(share, window), -1), scene.shape)
    return scene + light
