"""Filters that work in whatever units they find, and the one that hands on an earlier result."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pixtune.core.context import Context, Known, LinearUnits
from pixtune.core.frame import Frame
from pixtune.core.ranges import Range
from pixtune.core.types import Array, Maps, Planes
from pixtune.filters.base import Filter
from pixtune.noise.levels import middle_and_contrast
from pixtune.noise.white import white_sigma

_LEAST_UNIT = 1e-3  # of the contrast, so that the features of a clean image do not hang on its last bits


@dataclass(frozen=True)
class Guest(Filter):
    """In a blend, it leaves the context to the other members. Alone, it takes linear units of the noise."""

    @property
    def features(self) -> tuple[str, ...]:
        return ("variance:3", "variance:7", "variance:15", "detail:1", "detail:2", "coherence:1")

    def measure(self, sample: Array, known: Known) -> Context:
        middle, contrast = middle_and_contrast(sample)
        sigma = white_sigma(sample) if known.sigma is None or known.gain else known.sigma
        unit = max(sigma, _LEAST_UNIT * (contrast or float(np.nanmax(np.abs(sample - middle), initial=0)))) or 1.0
        return Context(units=LinearUnits(middle, unit), contrast=contrast / unit)


@dataclass(frozen=True)
class Earlier(Guest):
    """The input (0) or an earlier stage's result (1 is the first, −1 the latest), for a blend to mix."""

    name = "earlier"
    source: int = -1

    @property
    def parameters(self) -> Mapping[str, Range]:
        return {}

    def reach(self, context: Context) -> int:
        return 0

    def run(self, frame: Frame, maps: Maps) -> Planes:
        return frame.source(self.source)
