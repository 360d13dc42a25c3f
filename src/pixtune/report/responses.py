"""How each parameter follows each feature."""

from dataclasses import dataclass

import numpy as np

from pixtune.core.types import Array, Maps
from pixtune.model.quadratic import logits, standardise, to_maps
from pixtune.report.blends import with_shares
from pixtune.report.outcome import StageOutcome

_POINTS = 16


@dataclass(frozen=True, eq=False)
class Response:
    positions: Array
    """Values of the feature."""

    parameters: dict[str, Array]
    """For each parameter, (3, positions): the 10th percentile, the mean and the 90th percentile."""

    observed: bool
    """The positions occur in this image. Otherwise they are imposed on it, across the range seen in training."""


def response(outcome: StageOutcome, index: int) -> Response | None:
    """None for a feature that never varied in training, and so has no effect.

    Features are strongly correlated, so moving one while the others stand still would show the rule where no
    pixel ever is. That is done only for a feature that is the same all over the image, such as its noise level.
    """
    rule, scaling = outcome.stage.rule, outcome.stage.rule.scalings[index]
    if scaling.low >= scaling.high or not outcome.features.size:
        return None
    raw = outcome.features.copy()
    raw[index] = raw[index].clip(scaling.low, scaling.high)
    observed = bool(np.ptp(raw[index]) > 0.01 * (scaling.high - scaling.low))
    if observed:
        edges = np.quantile(raw[index], np.linspace(0, 1, _POINTS + 1)[1:-1])
        bins = np.searchsorted(edges, raw[index])
        groups = [raw[:, bins == number] for number in np.unique(bins)]
    else:
        groups = [raw[:, ::_POINTS].copy() for _ in range(_POINTS)]
        for group, position in zip(groups, np.linspace(scaling.low, scaling.high, _POINTS), strict=True):
            group[index] = position

    def parameters(group: Array) -> Maps:
        standard = standardise(group[:, None], rule.scalings, (1, group.shape[1]))
        maps = to_maps(logits(standard, rule.coefficients), outcome.stage.ranges)
        return with_shares(outcome.stage.filter, maps)

    values = [parameters(group) for group in groups]
    spreads = {name: np.transpose([_spread(maps[name]) for maps in values]) for name in values[0]}
    return Response(np.array([group[index].mean() for group in groups]), spreads, observed)


def _spread(values: Array) -> list[float]:
    low, high = np.quantile(values, [0.1, 0.9])
    return [low, float(values.mean()), high]
