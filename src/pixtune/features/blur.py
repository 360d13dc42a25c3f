"""Features of a blurred image: those of Dong, Frosio and Kautz, its noise, and its PSF."""

import math
from dataclasses import dataclass

import numpy as np

from pixtune.core.boxes import box_mean
from pixtune.core.frame import Frame
from pixtune.core.types import Map
from pixtune.features.base import Feature, WindowSide, brightness
from pixtune.features.statistics import local_variance
from pixtune.optics.context import blur_context


@dataclass(frozen=True)
class _Local(Feature):
    window: WindowSide = 5

    @property
    def reach(self) -> int:
        return self.window // 2

    def _mean(self, frame: Frame) -> Map:
        return frame.shared(("mean", self.window), lambda: box_mean(brightness(frame, 0), self.window | 1))

    def _light(self, frame: Frame) -> Map:
        """The mean above the darkest value, which unlike zero follows a change of offset."""
        return np.maximum(self._mean(frame) - blur_context(frame.context).dark, 0)

    def _deviation(self, frame: Frame) -> Map:
        window = self.window | 1
        return frame.shared(("deviation", window), lambda: np.sqrt(local_variance(brightness(frame, 0), window)))


@dataclass(frozen=True)
class Mean(_Local):
    """The local mean."""

    name = "mean"

    def compute(self, frame: Frame) -> Map:
        return self._light(frame)


@dataclass(frozen=True)
class Deviation(_Local):
    """The logarithm of the local standard deviation."""

    name = "deviation"

    def compute(self, frame: Frame) -> Map:
        return np.log(self._deviation(frame) + np.float32(0.1))


@dataclass(frozen=True)
class MeanOverDeviation(_Local):
    """The ratio of the local mean and standard deviation."""

    name = "mean-over-deviation"

    def compute(self, frame: Frame) -> Map:
        return self._light(frame) / (self._deviation(frame) + np.float32(0.1))


@dataclass(frozen=True)
class LocalNoise(_Local):
    """The logarithm of the noise's variance at the local brightness."""

    name = "local-noise"

    def compute(self, frame: Frame) -> Map:
        return np.log(blur_context(frame.context).mean_variance(self._mean(frame)))


@dataclass(frozen=True)
class PsfArea(Feature):
    """The logarithm of the PSF's area, so that one model serves narrow and wide ones."""

    name = "psf-area"

    @property
    def reach(self) -> int:
        return 0

    def compute(self, frame: Frame) -> Map:
        return np.full(frame.shape, math.log(blur_context(frame.context).psf.area), np.float32)


@dataclass(frozen=True)
class PsfDetail(Feature):
    """The logarithm of the share of the finest detail that the PSF lets through, which tells a streak from a disc."""

    name = "psf-detail"

    @property
    def reach(self) -> int:
        return 0

    def compute(self, frame: Frame) -> Map:
        return np.full(frame.shape, math.log(blur_context(frame.context).psf.fine_response + 0.003), np.float32)
