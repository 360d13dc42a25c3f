"""Features that tell which demosaicing method to trust."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from pixtune.core.bayer import colour_sites, pattern_at
from pixtune.core.boxes import box_mean, smooth
from pixtune.core.frame import Frame
from pixtune.core.types import Map, Planes
from pixtune.features.base import Feature, WindowSide
from pixtune.features.candidates import OfCandidates
from pixtune.features.table import FEATURES

_BINOMIAL = np.array([0.25, 0.5, 0.25])
_FLOOR = np.float32(0.01)
_LEVEL = 8  # of 255: the unit of the statistics, which set their histograms' bins by it


@dataclass(frozen=True)
class MosaicStatistic(Feature):
    """The features of Dong, Frosio and Kautz: a statistic of one of a mosaic's colours, interpolated linearly."""

    name = "mosaic"
    statistic: Literal["variance", "entropy", "gradient-entropy"] = "variance"
    colour: Literal["R", "G", "B"] = "G"
    window: WindowSide = 7

    @property
    def reach(self) -> int:
        return self.window // 2 + 2

    def compute(self, frame: Frame) -> Map:
        sites = colour_sites(pattern_at(frame.context), *frame.shape)["RGB".index(self.colour)]
        plane = smooth(frame.image[0] * sites, _BINOMIAL) / (_LEVEL * smooth(sites, _BINOMIAL))
        return FEATURES.parse(f"{self.statistic}:{self.window}").compute(Frame((plane[None],), frame.context))


@dataclass(frozen=True)
class _OfCandidate(OfCandidates):
    @property
    def reach(self) -> int:
        return self.window // 2 + 1

    def _colours(self, frame: Frame) -> Planes:
        return np.broadcast_to(self.candidate(frame, self.first), (3, *frame.shape))

    def _detail(self, frame: Frame) -> Planes:
        def high_pass() -> Planes:
            return np.stack([plane - smooth(plane, _BINOMIAL) for plane in self._colours(frame)])

        return frame.shared(("candidate detail", self.first), high_pass)

    def _mean(self, plane: Map) -> Map:
        return box_mean(plane, self.window | 1) + _FLOOR


@dataclass(frozen=True)
class Roughness(_OfCandidate):
    """The logarithm of the energy of a candidate's finest detail in one colour."""

    name = "roughness"
    colour: Literal["R", "G", "B"] = "G"

    def compute(self, frame: Frame) -> Map:
        return np.log(self._mean(self._detail(frame)["RGB".index(self.colour)] ** 2))


@dataclass(frozen=True)
class ColourRoughness(_OfCandidate):
    """`roughness` of the differences between colours, where zippers and false colours show."""

    name = "colour-roughness"

    def compute(self, frame: Frame) -> Map:
        red, green, blue = self._detail(frame)
        return np.log(self._mean((red - green) ** 2 + (blue - green) ** 2))


@dataclass(frozen=True)
class Correlation(_OfCandidate):
    """How closely the finest detail of red or blue follows that of green, from −1 to 1."""

    name = "correlation"
    colour: Literal["R", "B"] = "R"

    def compute(self, frame: Frame) -> Map:
        green, other = (self._detail(frame)["RGB".index(colour)] for colour in ("G", self.colour))
        return self._mean(green * other) / np.sqrt(self._mean(green * green) * self._mean(other * other))


@dataclass(frozen=True)
class Saturation(_OfCandidate):
    """The logarithm of the local distance between a candidate's brightest and darkest colour."""

    name = "saturation"

    def compute(self, frame: Frame) -> Map:
        return np.log1p(self._mean(np.ptp(self._colours(frame), axis=0)))
