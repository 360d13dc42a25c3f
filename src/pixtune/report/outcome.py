"""What a model does to an excerpt, stage by stage."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import logit

from pixtune.core.context import Known
from pixtune.core.frame import Frame, cut
from pixtune.core.types import Array, Maps, Planes, Window
from pixtune.filters.running import prepared, run_filter
from pixtune.model.model import Model
from pixtune.model.quadratic import Quadratic
from pixtune.model.stage import Stage
from pixtune.report.excerpt import Excerpt
from pixtune.tiling.measuring import context_of, default_type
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


@dataclass(frozen=True, eq=False)
class _Watched(Stage):
    """A stage that keeps the prepared frame and the maps of its latest run: at full size, if there are several."""

    latest: list[tuple[Frame, Maps]] = field(default_factory=list)

    def run(self, frame: Frame, workers: int | None) -> tuple[Planes, Maps]:
        frame = prepared(self.filter, frame, workers)
        maps = self.maps(frame, workers)
        self.latest[:] = [(frame, maps)]
        return run_filter(self.filter, frame, maps, workers), maps


def run_model(model: Model, excerpt: Excerpt, known: Known, workers: int | None) -> Outcome:
    """Restore the excerpt alone, as `apply` would within the whole image."""
    planar, gaps = excerpt.planar, np.isnan(excerpt.pixels.sum(axis=0))
    context = context_of(model, planar, known)
    reach, size = model.reach(context), planar.shape[-2:]
    tile = _with_halo(excerpt.window, max(size) if reach is None else reach, size, model.align(context))
    block, context = planar[excerpt.plane][:, *tile.outer], context.moved(tile.outer[0].start, tile.outer[1].start)

    def visible(values: Array) -> Array:
        return np.where(gaps, np.nan, cut(values, tile.inner))

    def result_of(*stages: Stage) -> Array:
        return visible(replace(model, stages=stages).restore_block(block, context, default_type(block), workers)[0])

    def outcome_of(stage: _Watched) -> StageOutcome:
        frame, maps = stage.latest[0]
        features = _sampled_features(stage, frame, tile.inner, gaps)
        return StageOutcome(stage, {name: visible(values) for name, values in maps.items()}, features)

    *earlier, last = model.stages
    uniform = global_rule(last) if last.rule.features else None
    global_result = result_of(*earlier, replace(last, rule=uniform)) if uniform else None
    watched = [_Watched(**vars(stage)) for stage in model.stages]
    result = result_of(*watched)
    return Outcome(result, global_result, [outcome_of(stage) for stage in watched])


def _with_halo(window: Window, reach: int, shape: tuple[int, ...], align: int) -> Tile:
    """A window may start anywhere, so the halo is widened to start on the grid that the filters need."""
    outer = Tile.around(window, reach, shape).outer
    rows, columns = (slice(span.start // align * align, span.stop) for span in outer)
    return Tile(window, (rows, columns))


def global_rule(stage: Stage) -> Quadratic | None:
    """The stage's one setting for all pixels; or, if it has more, the best that training found, if on record."""
    if not stage.rule.features:
        return stage.rule
    setting = stage.training.global_setting if stage.training else {}
    if setting.keys() != stage.ranges.keys():
        return None
    fractions = [[limits.fraction(max(setting[name], limits.low))] for name, limits in stage.ranges.items()]
    return Quadratic((), (), logit(np.clip(fractions, 1e-9, 1 - 1e-9)).reshape(-1, 1))


def _sampled_features(stage: Stage, frame: Frame, window: Window, gaps: Array) -> Array:
    tile = _with_halo(window, stage.rule.reach, frame.shape, stage.filter.align)
    part = frame.crop(tile.outer, tile.inner)
    chosen = np.random.default_rng(0).permutation(np.flatnonzero(~gaps))[:_SAMPLED_PIXELS]
    return np.array([feature.compute(part)[tile.inner].ravel()[chosen] for feature in stage.rule.features])
