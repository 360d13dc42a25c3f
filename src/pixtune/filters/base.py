"""The contract that every filter keeps."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pixtune.core.context import Context, Known
from pixtune.core.frame import Frame
from pixtune.core.parts import Part
from pixtune.core.ranges import Range
from pixtune.core.types import Array, Maps, Planes


@dataclass(frozen=True)
class Filter(Part, ABC):
    """An image operation with one map a parameter. Subclass it as a frozen dataclass of fixed settings."""

    @property
    @abstractmethod
    def parameters(self) -> Mapping[str, Range]:
        """The parameters that are learned, in a fixed order."""

    @property
    def start(self) -> Mapping[str, float]:
        """Where training starts. A parameter that is not listed starts in the middle of its range."""
        return {}

    @property
    @abstractmethod
    def features(self) -> tuple[str, ...]:
        """The features that `train` uses unless told otherwise, such as "variance:5"."""

    @abstractmethod
    def measure(self, sample: Array, known: Known) -> Context:
        """The context of a whole image, from (pieces, channels, rows, columns) floats in which gaps are NaN.

        Only a model's first filter is asked. `known.data_range` is 255 for uint8 unless the user gave one.
        """

    @abstractmethod
    def reach(self, context: Context) -> int:
        """How many pixels away `run` reads the frame or the maps, to any visible degree."""

    @abstractmethod
    def run(self, frame: Frame, maps: Maps) -> Planes:
        """The result, in working units, with the frame's height and width. It changes no argument."""

    def prepare_reach(self, context: Context) -> int | None:
        """How far `prepare` reads, or None if there is nothing to prepare."""
        return None

    def prepare(self, frame: Frame) -> Array:
        """Work that no parameter affects, as (..., height, width). `run` and features get `frame.prepared`."""
        raise NotImplementedError

    def slopes(self, frame: Frame, maps: Maps, gradient: Planes) -> Maps | None:
        """The exact slope of sum(gradient · run(frame, maps)) in each map, for filters that know it."""
        return None

    def influence(self, context: Context) -> int:
        """The radius within which a parameter at one pixel does most of its work. Training sums over it."""
        return min(self.reach(context), 8)

    def tile_size(self, context: Context) -> int | None:
        """The longest side of a tile, or None if the filter must see the whole image."""
        return max(256, 8 * self.reach(context))

    def save_files(self, folder: Path) -> None:
        """Write what must lie beside a model file, such as a user's prior."""

    def with_files(self, folder: Path) -> Self:
        """This filter, just read from a model file in `folder`, with what `save_files` wrote."""
        return self

    def output_channels(self, channels: int) -> int:
        return channels

    @property
    def align(self) -> int:
        """Tiles and training crops start on multiples of this, as a Bayer pattern needs."""
        return 1
