"""What a model does to an excerpt, stage by stage."""

from dataclasses import dataclass

import numpy as np

from pixtune.core.arrays import finish
from pixtune.core.context import Known
from pixtune.core.frame import Frame, cut
from pixtune.core.types import Array, Maps, Planes, Window
from pixtune.filters.running import prepared, run_filter
from pixtune.model.model import Model
from pixtune.model.stage import Stage
from pixtune.report.excerpt import Excerpt
from pixtune.tiling.measuring import context_of, default_type
from pixtune.tiling.restorer import to_working
from pixtune.tiling.tiles import Tile

_SAMPLED_PIXELS = 20_000


@dataclass(frozen=True, eq=False)
class StageOutcome:
    stage: Stage
    maps: Maps
    features: Array
    """(features, pixels), at a sample of the excerpt's pixels."""


@dataclass(frozen=True, eq=False)
class Outcome:
    result: Array
    """(channels, rows, columns) in the user's units, with NaN where the input has a gap."""

    global_result: Array | None
    """The same with the last stage at its best global setting, if that is another result."""

    stages: list[StageOutcome]


def run_model(model: Model, excerpt: Excerpt, known: Known, workers: int | None) -> Outcome:
    """Restore the excerpt alone, as `apply` would within the whole image."""
    planar, gaps = excerpt.planar, np.isnan(excerpt.pixels.sum(axis=0))
    context = context_of(model, planar, known)
    reach, size = model.reach(context), planar.shape[-2:]
    tile = _with_halo(excerpt.window, max(size) if reach is None else reach, size, model.align(context))
    block = planar[excerpt.plane][:, *tile.outer]
    frame = Frame((to_working(block, context),), context.moved(tile.outer[0].start, tile.outer[1].start))

    def shown(planes: Planes) -> Array:
        values = context.units.decode(cut(planes, tile.inner), default_type(block))
        return np.where(gaps, np.nan, finish(values, block[:, *tile.inner], values.dtype))

    stages = []
    for stage in model.stages:
        ready = prepared(stage.filter, frame, workers)
        maps = stage.maps(ready, workers)
        frame = frame.with_result(run_filter(stage.filter, ready, maps, workers))
        visible = {name: np.where(gaps, np.nan, values[tile.inner]) for name, values in maps.items()}
        stages.append(StageOutcome(stage, visible, _sampled_features(stage, ready, tile.inner, gaps)))
    uniform = global_maps(stage, frame.shape)
    global_result = shown(run_filter(stage.filter, ready, uniform, workers)) if uniform else None
    return Outcome(shown(frame.images[-1]), global_result, stages)


def _with_halo(window: Window, reach: int, shape: tuple[int, ...], align: int) -> Tile:
    """A window may start anywhere, so the halo is widened to start on the grid that the filters need."""
    outer = Tile.around(window, reach, shape).outer
    rows, columns = (slice(span.start // align * align, span.stop) for span in outer)
    return Tile(window, (rows, columns))


def global_maps(stage: Stage, shape: tuple[int, int]) -> Maps:
    """The best global setting of a stage that went on to learn a per-pixel rule. Empty for any other stage."""
    setting = stage.training.global_setting if stage.training and stage.rule.features else {}
    if setting.keys() != stage.ranges.keys():
        return {}
    return {
        name: np.full(shape, np.clip(setting[name], limits.low, limits.high), np.float32)
        for name, limits in stage.ranges.items()
    }


def _sampled_features(stage: Stage, frame: Frame, window: Window, gaps: Array) -> Array:
    tile = _with_halo(window, stage.rule.reach, frame.shape, stage.filter.align)
    part = frame.crop(tile.outer, tile.inner)
    chosen = np.random.default_rng(0).permutation(np.flatnonzero(~gaps))[:_SAMPLED_PIXELS]
    return np.array([feature.compute(part)[tile.inner].ravel()[chosen] for feature in stage.rule.features])
