"""What keeps a deblurred image honest: a floor against dark rings, and the counts put back."""

import numpy as np

from pixtune.core.boxes import box_mean
from pixtune.core.types import Array, Map
from pixtune.optics.context import BlurContext

SMOOTH = 5
DIP = 1.5
DEPTH = 4.0


def surround(context: BlurContext) -> int:
    """The radius of a window in which a star's light is the smaller part."""
    return 2 * context.psf.extent + 4


def _local_minimum(plane: Map, radius: int) -> Map:
    values, side = np.pad(plane, radius, "edge"), 2 * radius + 1
    covered = 1
    while covered < side:
        shift = min(covered, side - covered)
        values = np.minimum(values[shift:], values[:-shift])
        values = np.minimum(values[:, shift:], values[:, :-shift])
        covered += shift
    return values


def local_floor(plane: Map, context: BlurContext, channel: int) -> Map:
    """The lowest that the scene can plausibly be at each pixel.

    Positivity is what keeps rings from forming around a star, but only on a black sky. Where most of a window
    lies within the noise of its darkest level, that level is a sky, and it is the floor. Elsewhere the blur may
    have filled in dark detail, so the floor drops by a multiple of the typical height above that level.
    """
    radius = surround(context)
    means = box_mean(plane, SMOOTH)
    darkest = _local_minimum(means, radius)
    noise = np.sqrt(context.variance(channel, darkest)) * np.float32(3 / SMOOTH)
    # The harmonic mean is little moved by a few stars, however bright.
    typical = 1 / box_mean(1 / (means - darkest + noise), 2 * radius + 1) - noise
    floor = darkest - np.float32(DEPTH) * np.maximum(typical - np.float32(DIP) * noise, 0)
    return np.maximum(floor, np.minimum(darkest, context.black))


def with_counts_restored(scene: Map, residual: Map, floor: Map, context: BlurContext) -> Array:
    """Hand the counts that a prior took, or added, back to the light nearby, in proportion to it."""
    window, light = 2 * surround(context) + 1, scene - floor
    share = box_mean(residual, window) / (box_mean(light, window) + np.float32(1e-3))
    return scene + light * np.maximum(box_mean(share, window), -1)
