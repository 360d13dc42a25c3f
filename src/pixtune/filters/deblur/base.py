"""What every deblurring filter has in common."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from pixtune.core.context import Context, Known
from pixtune.core.frame import Frame
from pixtune.core.types import Array, Maps, Planes
from pixtune.filters.base import Filter
from pixtune.filters.deblur.photometry import (
    BLOCK,
    FLOOR,
    ORDINARY,
    guards,
    guards_reach,
    surround,
    with_counts_restored,
)
from pixtune.filters.deblur.solver import Deconvolution
from pixtune.optics.context import blur_context, measure_blurred


@dataclass(frozen=True, kw_only=True)
class Deblurrer(Filter):
    """A filter that deconvolves the input, starting from the latest stage's result."""

    plain: bool = False
    """The bare minimiser: no floor but the level of no light, and no counts put back."""

    @abstractmethod
    def solve(self, channels: Sequence[Deconvolution], frame: Frame, maps: Maps) -> None:
        """Move each channel's scene to the result."""

    def measure(self, sample: Array, known: Known) -> Context:
        return measure_blurred(sample, known)

    def prepare_reach(self, context: Context) -> int:
        return guards_reach(blur_context(context))

    def prepare(self, frame: Frame) -> Array:
        if self.plain:
            return np.stack([np.full_like(frame.image, value) for value in (blur_context(frame.context).black, 1, 1)])
        return guards(frame)

    def reach(self, context: Context) -> int:
        return 2 * surround(blur_context(context)) + 12

    def influence(self, context: Context) -> int:
        return min(blur_context(context).psf.extent + 3, 12)

    def tile_size(self, context: Context) -> int:
        return max(512, 8 * self.reach(context))

    @property
    def align(self) -> int:
        return BLOCK

    def channels(self, frame: Frame) -> list[Deconvolution]:
        assert frame.prepared is not None
        context, floors = blur_context(frame.context), frame.prepared[FLOOR]
        parts = zip(context.psf.for_channels(len(floors)), frame.image, floors, frame.source(-1), strict=True)
        return [
            Deconvolution(psf, data, partial(context.variance, number), floor, start)
            for number, (psf, data, floor, start) in enumerate(parts)
        ]

    def run(self, frame: Frame, maps: Maps) -> Planes:
        context, channels = blur_context(frame.context), self.channels(frame)
        self.solve(channels, frame, maps)
        if self.plain:
            return np.stack([channel.scene for channel in channels])
        return np.stack([with_counts_restored(one.scene, one.residual(), one.floor, context) for one in channels])


@dataclass(frozen=True)
class Refiner(Deblurrer):
    """A later stage that leaves stars and their sky as they are. A prior learned on photographs would add halos."""

    def run(self, frame: Frame, maps: Maps) -> Planes:
        assert frame.prepared is not None
        before = frame.source(-1)
        return before + frame.prepared[ORDINARY] * (super().run(frame, maps) - before)
