"""A filter run with the numbers or maps that the user chose."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pixtune.core.context import Context, Known
from pixtune.core.errors import PixtuneError
from pixtune.core.frame import Frame
from pixtune.core.ranges import Range
from pixtune.core.types import Array, Map, Maps, Planes
from pixtune.filters.base import Filter
from pixtune.filters.running import prepared, run_filter, total_reach
from pixtune.tiling.restorer import Restorer


@dataclass(frozen=True)
class FixedParameters(Restorer):
    """Each value is a number or a (height, width) map, and must lie within its limits."""

    filter: Filter
    values: Mapping[str, ArrayLike]
    limits: Mapping[str, Range]

    def __post_init__(self) -> None:
        for name, value in self.values.items():
            low, high = self.limits[name].low, self.limits[name].high
            if not np.all((np.asarray(value) >= low) & (np.asarray(value) <= high)):
                raise PixtuneError(f"{name} must lie between {low:g} and {high:g} everywhere")

    def measure(self, sample: Array, known: Known) -> Context:
        return self.filter.measure(sample, known)

    def reach(self, context: Context) -> int | None:
        return total_reach(self.filter, context) if self.filter.tile_size(context) else None

    def align(self, context: Context) -> int:
        return self.filter.align

    def output_channels(self, channels: int) -> int:
        return self.filter.output_channels(channels)

    def _map(self, name: str, frame: Frame) -> Map:
        value, size = np.asarray(self.values[name]), frame.context.shape[1:]
        if value.shape not in ((), size):
            raise PixtuneError(f"{name} must be a number or a map of shape {size}, not {value.shape}")
        top, left = frame.context.origin
        part = np.broadcast_to(value, size)[top : top + frame.shape[0], left : left + frame.shape[1]]
        return np.array(part, np.float32)

    def restore(self, planes: Planes, context: Context, workers: int | None) -> tuple[Planes, Maps]:
        frame = prepared(self.filter, Frame((planes,), context), workers)
        maps = {name: self._map(name, frame) for name in self.values}
        return run_filter(self.filter, frame, maps, workers), maps
