"""Cheap features that see edges and texture through noise."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from pixtune.core.boxes import box_mean, gaussian_taps, gradients, smooth
from pixtune.core.frame import Frame
from pixtune.core.types import Map
from pixtune.features.base import Feature, WindowSide, brightness

_FLOOR = np.float32(1e-3)


@dataclass(frozen=True)
class _Gradient(Feature):
    blur: Annotated[float, Meta(ge=0, le=8)] = 1.0
    window: WindowSide = 5
    source: int = 0

    @property
    def reach(self) -> int:
        return math.ceil(2 * self.blur) + 1 + self.window // 2

    def _slopes(self, plane: Map) -> tuple[Map, Map]:
        return gradients(smooth(plane, gaussian_taps(self.blur, math.ceil(2 * self.blur))) if self.blur else plane)

    def _brightness_slopes(self, frame: Frame) -> tuple[Map, Map]:
        return frame.shared(("slopes", self.blur, self.source), lambda: self._slopes(brightness(frame, self.source)))

    def _mean(self, plane: Map) -> Map:
        return box_mean(plane, self.window | 1)


@dataclass(frozen=True)
class Detail(_Gradient):
    """The logarithm of the mean squared gradient, after a Gaussian blur."""

    name = "detail"

    def compute(self, frame: Frame) -> Map:
        down, across = self._brightness_slopes(frame)
        return np.log(self._mean(down * down + across * across) + _FLOOR)


@dataclass(frozen=True)
class Coherence(_Gradient):
    """1 where the gradients in a window share one direction, 0 where they share none."""

    name = "coherence"
    window: WindowSide = 9

    def compute(self, frame: Frame) -> Map:
        down, across = self._brightness_slopes(frame)
        vertical, horizontal, mixed = (self._mean(part) for part in (down * down, across * across, down * across))
        energy = vertical + horizontal + _FLOOR
        return np.sqrt(((vertical - horizontal) / energy) ** 2 + 4 * (mixed / energy) ** 2)


@dataclass(frozen=True)
class ColourDetail(_Gradient):
    """`detail` for the differences between channels. It is constant in a grey image."""

    name = "colour-detail"

    def compute(self, frame: Frame) -> Map:
        energy = np.zeros(frame.shape, np.float32)
        for plane in frame.source(self.source)[::2]:
            down, across = self._slopes(plane - brightness(frame, self.source))
            energy += down * down + across * across
        return np.log(self._mean(energy) + _FLOOR)


@dataclass(frozen=True)
class Change(Feature):
    """The logarithm of the mean squared difference between two stages' results (0 is the input)."""

    name = "change"
    window: WindowSide = 5
    source: int = -1
    against: int = 0

    @property
    def reach(self) -> int:
        return self.window // 2

    def compute(self, frame: Frame) -> Map:
        def squares() -> Map:
            return np.square(frame.source(self.source) - frame.source(self.against)).mean(axis=0)

        return np.log(box_mean(frame.shared(("change", self.source, self.against), squares), self.window | 1) + _FLOOR)


@dataclass(frozen=True)
class NoiseLevel(Feature):
    """The logarithm of the noise over the whole scene's contrast, so that one model serves many levels."""

    name = "noise-level"

    @property
    def reach(self) -> int:
        return 0

    def compute(self, frame: Frame) -> Map:
        return np.full(frame.shape, -math.log(max(frame.context.contrast, 1)), np.float32)
