"""Correlated noise, removed from coarse to fine by a restorer that was made for white noise."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self, TypeGuard

import numpy as np

from pixtune.core.colour import from_opponent, to_opponent
from pixtune.core.context import Context
from pixtune.core.types import Maps, Planes
from pixtune.noise.description import Noise
from pixtune.priors.scales import LOW_BAND_REACH, halved, low_band_error

Restore = Callable[[Planes, Context, int | None], tuple[Planes, Maps]]


@dataclass(frozen=True, kw_only=True)
class NoiseContext(Context):
    """The context of an image whose noise was measured."""

    noise: Noise
    sigmas: tuple[tuple[float, float], ...] = ()
    """From fine to coarse, the white noise to remove from luminance and chrominance, in working units.
    Empty if the noise is white."""

    grey: bool = False
    """The image is one channel saved as three, and the noise is that channel's."""

    def coarser(self) -> Self:
        """The context of the image at half its size."""
        channels, height, width = self.shape
        return replace(
            self,
            shape=(channels, -(-height // 2), -(-width // 2)),
            origin=(self.origin[0] // 2, self.origin[1] // 2),
            sigmas=tuple((luminance / 2, chrominance / 2) for luminance, chrominance in self.sigmas[1:]),
        )


def is_correlated(context: Context) -> TypeGuard[NoiseContext]:
    return isinstance(context, NoiseContext) and bool(context.sigmas)


def pyramid_align(align: int, context: Context) -> int:
    """The width of a pixel of the coarsest level, times the restorer's own alignment."""
    return align << len(context.sigmas) - 1 if is_correlated(context) else align


def pyramid_reach(reach: int | None, context: Context) -> int | None:
    """That of the coarsest level and its enlargement. What finer levels carry further is too faint to see."""
    return pyramid_align(reach, context) + LOW_BAND_REACH if reach is not None and is_correlated(context) else reach


def pyramid_restore(restore: Restore, planes: Planes, context: Context, workers: int | None) -> tuple[Planes, Maps]:
    """Each level starts from its input less the noise that the coarser ones found. The maps are the finest's."""
    if not is_correlated(context):
        return restore(planes, context, workers)
    if len(context.sigmas) > 1:
        cleaned, _ = pyramid_restore(restore, halved(planes), context.coarser(), workers)
        planes = planes + low_band_error(planes, cleaned)
    luminance, chrominance = context.sigmas[0]
    sizes = np.array([luminance, chrominance, chrominance], np.float32)[: len(planes), None, None]
    white = replace(context, contrast=context.contrast / luminance, sigmas=())
    result, maps = restore(from_opponent(to_opponent(planes) / sizes), white, workers)
    return from_opponent(to_opponent(result) * sizes), maps
