"""Maps for a function that takes only numbers: each pixel is interpolated between a few of its results.

The settings form a star about the best global one, the *anchor*: each arm moves one parameter through its
*knots*, and the changes that the arms make are added. So the calls grow with the sum of the knots, not
with their product.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Self

import msgspec
import numpy as np

from pixtune.core.context import Context
from pixtune.core.errors import PixtuneError
from pixtune.core.frame import Frame
from pixtune.core.jit import kernel
from pixtune.core.ranges import Range
from pixtune.core.types import Array, Map, Maps, Planes
from pixtune.filters.base import Filter
from pixtune.filters.blending import Blend, Mixer
from pixtune.filters.guest import Guest
from pixtune.filters.wrapping import Setting, Wrapped, needs_numbers

_KNOTS = {1: 8, 2: 8, 3: 6, 4: 5}
"""For each parameter, by the number of parameters."""

_MAX_KNOTS = 16

_COMPARED = ((3, 0.45, 0.85), (1, 0.3, 0.7), (7, 0.7, 1), (1, 0.15, 0.55))
"""A window, and two places along an arm."""


@kernel
def _along_arm(layers: Array, order: Array, knots: Array, values: Map, planes: Planes, slope: Map) -> None:
    """Add the arm's change to `planes`; or, unless `slope` is empty, fill it with that of sum(planes · change)."""
    for y in range(values.shape[0]):
        for x in range(values.shape[1]):
            at = 0
            for knot in knots[1:-1]:
                at += values[y, x] >= knot
            per_unit, summed = np.float32(1) / (knots[at + 1] - knots[at]), np.float32(0)
            for channel in range(len(planes)):
                below = layers[order[at], channel, y, x]
                rise = (layers[order[at + 1], channel, y, x] - below) * per_unit
                if len(slope):
                    summed += rise * planes[channel, y, x]
                else:
                    planes[channel, y, x] += below + rise * (values[y, x] - knots[at]) - layers[0, channel, y, x]
            if len(slope):
                slope[y, x] = summed


def _knots(limits: Range, anchor: float, count: int) -> tuple[float, ...]:
    """From end to end, and closer together near the anchor, where most pixels are."""
    centre = float(limits.fraction(anchor))
    below = round((count - 1) * centre**0.5 / (centre**0.5 + (1 - centre) ** 0.5))
    sides = ((0, below), (1, count - 1 - below))
    fractions = [
        centre + (end - centre) * (step / steps) ** 1.3 for end, steps in sides for step in range(1, steps + 1)
    ]
    values = [*limits.at(np.array([*fractions, *(end for end, steps in sides if not steps)])).tolist()]
    others = {min(max(float(f"{value:.6g}"), limits.low), limits.high) for value in values}
    return tuple(sorted({anchor, *(value for value in others if abs(limits.fraction(value) - centre) > 1e-3)}))


class _Star(msgspec.Struct):
    anchor: dict[str, float]
    knots: dict[str, tuple[float, ...]]


@dataclass(frozen=True)
class Interpolated(Guest, Mixer):
    """Your own function, with each pixel interpolated between its results at a few settings."""

    name = "interpolated"
    wrapped: Wrapped
    anchor: Setting = field(hash=False)
    knots: Mapping[str, tuple[float, ...]] = field(hash=False)

    def __post_init__(self) -> None:
        for name in self.parameters:
            knots = self.knots.get(name, ())
            rising = all(np.float32(low) < np.float32(high) for low, high in pairwise(knots))
            if not (rising and 2 <= len(knots) <= _MAX_KNOTS and self.anchor.get(name) in knots):
                raise PixtuneError(
                    f"`knots` of {name} must be 2 to {_MAX_KNOTS} rising numbers that include its `anchor`"
                )

    @classmethod
    def around(cls, wrapped: Wrapped, anchor: Setting) -> Self:
        count = _KNOTS[len(anchor)]
        return cls(wrapped, anchor, {name: _knots(wrapped.ranges[name], anchor[name], count) for name in anchor})

    def settings(self) -> dict[str, Any]:
        return self.wrapped.settings() | msgspec.to_builtins(_Star(dict(self.anchor), dict(self.knots)))

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any], supply: Callable[[str], Any] | None = None) -> Self:
        own = {key: value for key, value in settings.items() if key not in _Star.__struct_fields__}
        wrapped, star = Wrapped.from_settings(own, supply), msgspec.convert(settings, _Star)
        return cls(wrapped, star.anchor, star.knots)

    @property
    def label(self) -> str:
        return self.wrapped.label

    @property
    def parameters(self) -> Mapping[str, Range]:
        return self.wrapped.parameters

    @property
    def start(self) -> Setting:
        return self.anchor

    @property
    def features(self) -> tuple[str, ...]:
        names = [
            *super().features,
            "detail:0.7:window=3",
            "colour-detail",
            "candidate-variance:3",
            "candidate-variance:7",
        ]
        names += ["candidate-change:3", "candidate-change:9"]
        for _, order, _ in self._arms():
            # Where the results along an arm differ is where its parameter matters.
            for window, *places in _COMPARED[: max(len(_COMPARED) // len(self.parameters), 1)]:
                first, second = (order[round(place * (len(order) - 1))] for place in places)
                names.append(f"disagreement:{window}:first={first}:second={second}")
        return tuple(names)

    @property
    def _moves(self) -> list[tuple[str, float]]:
        """What sets each layer after the first apart from the anchor."""
        return [(name, knot) for name in self.parameters for knot in self.knots[name] if knot != self.anchor[name]]

    @property
    def layers(self) -> int:
        return 1 + len(self._moves)

    def reach(self, context: Context) -> int:
        return 0

    def prepare_reach(self, context: Context) -> int:
        return self.wrapped.reach(context)

    def tile_size(self, context: Context) -> int | None:
        return self.wrapped.tile_size(context)

    def prepare(self, frame: Frame) -> Array:
        layers = np.empty((self.layers, *frame.image.shape), np.float32)
        for layer, move in zip(layers, [{}, *({name: knot} for name, knot in self._moves)], strict=True):
            layer[:] = self.wrapped.at(frame, {**self.anchor, **move})
        return layers

    def _arms(self) -> Iterator[tuple[str, Array, Array]]:
        """Each parameter's name, the layer of each of its knots, and the knots."""
        layers = {move: layer for layer, move in enumerate(self._moves, 1)}
        for name in self.parameters:
            knots = self.knots[name]
            yield name, np.array([layers.get((name, knot), 0) for knot in knots]), np.array(knots, np.float32)

    def run(self, frame: Frame, maps: Maps) -> Planes:
        assert frame.prepared is not None
        result = frame.prepared[0].copy()
        for name, order, knots in self._arms():
            _along_arm(frame.prepared, order, knots, maps[name], result, np.empty((0, 0), np.float32))
        return result

    def slopes(self, frame: Frame, maps: Maps, gradient: Planes) -> Maps:
        assert frame.prepared is not None
        slopes = {name: np.empty(frame.shape, np.float32) for name in self.parameters}
        for name, order, knots in self._arms():
            _along_arm(frame.prepared, order, knots, maps[name], gradient, slopes[name])
        return slopes


def taking_maps(filter: Filter, best: Callable[[Filter], Setting]) -> Filter:
    """The filter, with each function in it that takes only numbers interpolated about its `best` setting."""
    if isinstance(filter, Wrapped) and needs_numbers(filter):
        return Interpolated.around(filter, best(filter))
    if isinstance(filter, Blend):
        members = tuple(taking_maps(member, best) for member in filter.members)
        if any(new is not old for new, old in zip(members, filter.members, strict=True)):
            return replace(filter, members=members)
    return filter
