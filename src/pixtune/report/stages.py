"""The page's section on one stage: its maps, its rule and its training."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass

from pixtune.core.parts import Part
from pixtune.core.ranges import Range
from pixtune.model.quadratic import to_maps
from pixtune.model.stage import Stage
from pixtune.report.blends import weight_groups, with_shares
from pixtune.report.charts import learning_chart, response_chart
from pixtune.report.outcome import StageOutcome, global_rule
from pixtune.report.pictures import Picture, blend_map, map_range, parameter_map
from pixtune.report.responses import response


@dataclass(frozen=True)
class FeatureRow:
    label: str
    about: str
    charts: dict[str, str]
    """One for each parameter, or none if the feature has no effect."""

    observed: bool


@dataclass(frozen=True)
class StageSection:
    stage: Stage
    about: str
    global_setting: dict[str, float]
    """The stage's own setting if it has just one; else the best that training found, if that is on record."""

    blends: list[Picture]
    maps: list[Picture]
    features: list[FeatureRow]
    curve: str | None


def stage_section(outcome: StageOutcome, step: int) -> StageSection:
    """Maps show every step-th pixel."""
    stage = outcome.stage
    uniform = global_rule(stage)
    setting = with_shares(stage.filter, to_maps(uniform.coefficients, stage.ranges)) if uniform else {}
    varying = with_shares(stage.filter, outcome.maps) if stage.rule.features else {}
    maps = {name: values[::step, ::step] for name, values in varying.items()}
    shown = {name: map_range(values, stage.ranges[name]) for name, values in maps.items()}
    curve = stage.training.curve if stage.training else []
    return StageSection(
        stage,
        _about(stage.filter),
        {name: values.item() for name, values in setting.items()},
        [
            blend_map(f"{channel} blend".strip(), {member: maps[name] for member, name in group.items()})
            for channel, group in (weight_groups(stage.filter) if maps else {}).items()
        ],
        [parameter_map(name, values, shown[name], stage.ranges[name].integer) for name, values in maps.items()],
        [_feature_row(outcome, index, shown) for index in range(len(stage.rule.features)) if maps],
        learning_chart(curve) if len(curve) > 1 else None,
    )


def _feature_row(outcome: StageOutcome, index: int, shown: Mapping[str, Range]) -> FeatureRow:
    feature, found = outcome.stage.rule.features[index], response(outcome, index)
    if found is None:
        return FeatureRow(feature.label, _about(feature), {}, observed=False)
    charts = {
        name: response_chart(found.positions, spread, shown[name], dashed=not found.observed)
        for name, spread in found.parameters.items()
    }
    return FeatureRow(feature.label, _about(feature), charts, found.observed)


def _about(part: Part) -> str:
    """The first paragraph of its docstring. A dataclass without one is given its signature, which is left out."""
    text = inspect.cleandoc(type(part).__doc__ or "").partition("\n\n")[0]
    return "" if text.startswith(f"{type(part).__name__}(") else text.replace("`", "")
