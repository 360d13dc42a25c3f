"""A blend's weights as shares of their sum, which is all that the result depends on."""

from collections import defaultdict

from pixtune.core.types import Maps
from pixtune.filters.base import Filter
from pixtune.filters.blending import Blend

_PREFIX = "weight."


def weight_groups(filter: Filter) -> dict[str, dict[str, str]]:
    """For each channel with weights of its own ("" stands for all), each member's label and its weight's name."""
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    if isinstance(filter, Blend):
        for name in filter.parameters:
            if name.startswith(_PREFIX):
                rest = name.removeprefix(_PREFIX)
                member, channel = rest.rsplit(".", 1) if filter.per_channel else (rest, "")
                groups[channel][member] = name
    return groups


def with_shares(filter: Filter, maps: Maps) -> Maps:
    """The maps, with any blend weights scaled to sum to 1."""
    scaled = dict(maps)
    for group in weight_groups(filter).values():
        weights = {name: maps[name] + 1e-6 for name in group.values()}  # all of them may round to zero
        total = sum(weights.values())
        scaled |= {name: weight / total for name, weight in weights.items()}
    return scaled
