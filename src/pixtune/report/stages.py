"""The page's section on one stage: its maps, its rule and its training."""

import inspect
from dataclasses import dataclass

from pixtune.core.parts import Part
from pixtune.model.stage import Stage
from pixtune.report.charts import learning_chart, response_chart
from pixtune.report.outcome import StageOutcome
from pixtune.report.pictures import Picture, map_range, parameter_map, percentiles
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
    setting: dict[str, float]
    """The parameters, if they are the same at every pixel."""

    maps: list[Picture]
    features: list[FeatureRow]
    curve: str | None


def stage_section(outcome: StageOutcome, step: int) -> StageSection:
    """Maps show every step-th pixel."""
    stage = outcome.stage
    maps = {name: values[::step, ::step] for name, values in outcome.maps.items()}
    curve = stage.training.curve if stage.training else []
    adaptive = bool(stage.rule.features and maps)
    return StageSection(
        stage,
        _about(stage.filter),
        {} if adaptive else {name: percentiles(values, 50)[0] for name, values in outcome.maps.items()},
        [parameter_map(name, values, stage.ranges[name]) for name, values in maps.items()] if adaptive else [],
        [_feature_row(outcome, index) for index in range(len(stage.rule.features))] if adaptive else [],
        learning_chart(curve) if len(curve) > 1 else None,
    )


def _feature_row(outcome: StageOutcome, index: int) -> FeatureRow:
    feature, found = outcome.stage.rule.features[index], response(outcome, index, lambda maps: maps)
    if found is None:
        return FeatureRow(feature.label, _about(feature), {}, observed=False)
    charts = {
        name: response_chart(
            found.positions, spread, map_range(outcome.maps[name], outcome.stage.ranges[name]), not found.observed
        )
        for name, spread in found.parameters.items()
    }
    return FeatureRow(feature.label, _about(feature), charts, found.observed)


def _about(part: Part) -> str:
    """The first paragraph of its docstring. A dataclass without one is given its signature, which is left out."""
    text = inspect.cleandoc(type(part).__doc__ or "").partition("\n\n")[0]
    return "" if text.startswith(f"{type(part).__name__}(") else text.replace("`", "")
