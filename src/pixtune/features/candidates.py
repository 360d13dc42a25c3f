"""Features of the candidate results that a blend or a wrapped function prepares."""

from dataclasses import dataclass

import numpy as np

from pixtune.core.boxes import box_mean
from pixtune.core.errors import PixtuneError
from pixtune.core.frame import Frame
from pixtune.core.types import Map
from pixtune.features.base import Feature, WindowSide


@dataclass(frozen=True)
class Disagreement(Feature):
    """The logarithm of the local mean squared difference between two candidates."""

    name = "disagreement"
    window: WindowSide = 5
    first: int = 0
    second: int = 1

    @property
    def reach(self) -> int:
        return self.window // 2

    def compute(self, frame: Frame) -> Map:
        layers = frame.prepared
        if layers is None or layers.ndim != 4 or not all(0 <= at < len(layers) for at in (self.first, self.second)):
            raise PixtuneError(f"the feature {self.label} names a candidate that this filter does not prepare")
        squares = np.square(layers[self.first] - layers[self.second]).mean(axis=0)
        return np.log(box_mean(squares, self.window | 1) + np.float32(1e-6))
