"""A filter with the rule that sets its parameters."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pixtune.core.context import Context
from pixtune.core.frame import Frame
from pixtune.core.ranges import Range
from pixtune.core.types import Array, Maps, Planes, Window
from pixtune.filters.base import Filter
from pixtune.filters.running import prepared, run_filter, total_reach
from pixtune.model.quadratic import Quadratic, to_maps
from pixtune.model.record import Training
from pixtune.tiling.tiles import Tile, map_tiles, tile_grid

_FEATURE_TILE = 256


def feature_tiles(frame: Frame, reach: int, align: int) -> list[Tile]:
    """Where features of this reach are computed, alike in training and in use."""
    return tile_grid(frame.shape, frame.context, max(_FEATURE_TILE, 4 * reach), reach, align)


@dataclass(frozen=True, eq=False)
class Stage:
    filter: Filter
    ranges: Mapping[str, Range]
    rule: Quadratic
    training: Training | None = None

    def reach(self, context: Context) -> int:
        return total_reach(self.filter, context, self.rule.reach)

    def maps(self, frame: Frame, workers: int | None) -> Maps:
        """The parameter maps for a prepared frame."""
        if not self.ranges:
            return {}

        def stacked(tile: Frame, _: Window) -> Array:
            return np.stack(list(to_maps(self.rule.logits(tile), self.ranges).values()))

        tiles = feature_tiles(frame, self.rule.reach, self.filter.align)
        return dict(zip(self.ranges, map_tiles(stacked, frame, tiles, workers), strict=True))

    def run(self, frame: Frame, workers: int | None) -> tuple[Planes, Maps]:
        frame = prepared(self.filter, frame, workers)
        maps = self.maps(frame, workers)
        return run_filter(self.filter, frame, maps, workers), maps
