"""Running a filter over the tiles of a frame."""

from dataclasses import replace

from pixtune.core.context import Context
from pixtune.core.frame import Frame, cut
from pixtune.core.types import Array, Maps, Planes, Window
from pixtune.filters.base import Filter
from pixtune.tiling.tiles import Tile, map_tiles, tile_grid


def _tiles(filter: Filter, frame: Frame, reach: int) -> list[Tile]:
    return tile_grid(frame.shape, frame.context, filter.tile_size(frame.context), reach, filter.align)


def total_reach(filter: Filter, context: Context, map_reach: int = 0) -> int:
    """How far a result depends on the input, through preparation, maps and the filter itself."""
    return (filter.prepare_reach(context) or 0) + map_reach + filter.reach(context)


def prepared(filter: Filter, frame: Frame, workers: int | None) -> Frame:
    """The frame, with the work done that no parameter affects."""
    reach = filter.prepare_reach(frame.context)
    if reach is None:
        return frame
    tiles = _tiles(filter, frame, reach)
    return replace(frame, prepared=map_tiles(lambda tile, _: filter.prepare(tile), frame, tiles, workers))


def run_filter(filter: Filter, frame: Frame, maps: Maps, workers: int | None) -> Planes:
    """Filter a prepared frame."""

    def run(tile: Frame, window: Window) -> Array:
        return filter.run(tile, {name: cut(values, window) for name, values in maps.items()})

    return map_tiles(run, frame, _tiles(filter, frame, filter.reach(frame.context)), workers)
