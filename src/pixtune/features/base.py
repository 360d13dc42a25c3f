"""The contract that every feature keeps."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from pixtune.core.frame import Frame
from pixtune.core.parts import Part
from pixtune.core.types import Map

WindowSide = Annotated[int, Meta(ge=1, le=63)]

WHOLE_IMAGE = 1 << 20
"""The reach of a feature that cannot be computed in tiles."""


@dataclass(frozen=True)
class Feature(Part, ABC):
    """One number a pixel. Subclass it as a frozen dataclass of settings."""

    @property
    @abstractmethod
    def reach(self) -> int:
        """How many pixels away `compute` reads."""

    @abstractmethod
    def compute(self, frame: Frame) -> Map:
        """A finite float32 map of the frame's size."""

    @property
    def label(self) -> str:
        """The text that names this feature in `train`, without the settings that are at their defaults."""
        defaults = type(self)().settings()
        changed = (f"{key}={value}" for key, value in self.settings().items() if value != defaults[key])
        return ":".join((self.name, *changed))


def brightness(frame: Frame, source: int) -> Map:
    """The mean over the channels of the input (0) or of an earlier stage's result."""
    planes = frame.source(source)
    return frame.shared(("brightness", source), lambda: planes[0] if len(planes) == 1 else planes.mean(axis=0))
