"""Features of the candidate results that a blend or a wrapped function prepares."""

from dataclasses import dataclass

import numpy as np

from pixtune.core.boxes import box_mean
from pixtune.core.errors import PixtuneError
from pixtune.core.frame import Frame
from pixtune.core.types import Map, Planes
from pixtune.features.base import Feature, WindowSide
from pixtune.features.statistics import local_variance


@dataclass(frozen=True)
class OfCandidates(Feature):
    window: WindowSide = 5
    first: int = 0

    @property
    def reach(self) -> int:
        return self.window // 2

    def candidate(self, frame: Frame, number: int) -> Planes:
        if frame.prepared is None or frame.prepared.ndim != 4 or not 0 <= number < len(frame.prepared):
            raise PixtuneError(f"the feature {self.label} names a candidate that this filter does not prepare")
        return frame.prepared[number]

    def _distance(self, frame: Frame, other: Planes) -> Map:
        squares = np.square(self.candidate(frame, self.first) - other).mean(axis=0)
        return np.log(box_mean(squares, self.window | 1) + np.float32(1e-6))


@dataclass(frozen=True)
class Disagreement(OfCandidates):
    """The logarithm of the local mean squared difference between two candidates."""

    name = "disagreement"
    second: int = 1

    def compute(self, frame: Frame) -> Map:
        return self._distance(frame, self.candidate(frame, self.second))


@dataclass(frozen=True)
class CandidateChange(OfCandidates):
    """The logarithm of the local mean squared difference between a candidate and the input."""

    name = "candidate-change"

    def compute(self, frame: Frame) -> Map:
        return self._distance(frame, frame.image)


@dataclass(frozen=True)
class CandidateVariance(OfCandidates):
    """The logarithm of the local variance of a candidate's brightness."""

    name = "candidate-variance"

    def compute(self, frame: Frame) -> Map:
        plane = self.candidate(frame, self.first).mean(axis=0)
        return np.log(local_variance(plane, self.window | 1) + np.float32(0.01))
