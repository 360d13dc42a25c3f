"""The last stages of `auto`: a learned mix of the earlier results, then the counts put back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pixtune.core.context import Context
from pixtune.core.frame import Frame
from pixtune.core.ranges import Range
from pixtune.core.types import Array, Maps, Planes
from pixtune.filters.deblur.base import Refiner
from pixtune.filters.deblur.photometry import BLOCK, FLOOR, ORDINARY, guards, guards_reach
from pixtune.filters.deblur.solver import Deconvolution
from pixtune.filters.touch_up_filter import TouchUp
from pixtune.optics.context import blur_context


@dataclass(frozen=True)
class DeblurTouchUp(TouchUp):
    """`touch-up` that leaves stars and their sky as they are, and stays above the floor."""

    name = "deblur-touch-up"

    @property
    def align(self) -> int:
        return BLOCK

    def prepare_reach(self, context: Context) -> int:
        return max(super().prepare_reach(context), guards_reach(blur_context(context)))

    def prepare(self, frame: Frame) -> Array:
        """The bands, then the floor."""
        guarded = guards(frame)
        floor = np.minimum(guarded[FLOOR], frame.source(-1))
        return np.concatenate([super().prepare(frame) * guarded[ORDINARY].min(axis=0), floor[None]])

    def run(self, frame: Frame, maps: Maps) -> Planes:
        assert frame.prepared is not None
        return np.maximum(super().run(replace(frame, prepared=frame.prepared[:-1]), maps), frame.prepared[-1])

    def slopes(self, frame: Frame, maps: Maps, gradient: Planes) -> Maps:
        assert frame.prepared is not None
        free = self.run(frame, maps) > frame.prepared[-1]
        return super().slopes(replace(frame, prepared=frame.prepared[:-1]), maps, gradient * free)


@dataclass(frozen=True)
class KeepCounts(Refiner):
    """Puts back the counts that the stage before took, or added. It has nothing to learn."""

    name = "deblur-keep-counts"

    @property
    def parameters(self) -> Mapping[str, Range]:
        return {}

    @property
    def features(self) -> tuple[str, ...]:
        return ()

    def solve(self, channels: Sequence[Deconvolution], frame: Frame, maps: Maps) -> None:
        """The scene stays as it is."""
