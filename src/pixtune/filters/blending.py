"""A learned per-pixel mix of filters (Dong, Frosio and Kautz, Eq. 6)."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np

from pixtune.core.context import Context, Known
from pixtune.core.errors import PixtuneError
from pixtune.core.frame import Frame
from pixtune.core.ranges import Range
from pixtune.core.types import Array, Maps, Planes
from pixtune.filters.base import Filter
from pixtune.filters.guest import Guest
from pixtune.filters.running import total_reach
from pixtune.filters.table import FILTERS

MAX_MEMBERS = 16
_COLOURS = ("red", "green", "blue")
_LEAST_WEIGHT = np.float32(1e-6)

Build = Callable[[str, Mapping[str, Any]], Filter]
"""Makes a filter from its name and settings."""


@dataclass(frozen=True)
class Mixer(Filter):
    """A filter that prepares candidate results, as (layers, channels, height, width), and mixes them."""

    @property
    @abstractmethod
    def layers(self) -> int: ...


class _Member(NamedTuple):
    filter: Filter
    label: str
    layers: slice
    """Its part of the blend's prepared array: its result if it has no parameters, else a mixer's candidates."""


def _own_filter(name: str, settings: Mapping[str, Any]) -> Filter:
    return FILTERS[name].from_settings(settings)


def _ready(filter: Filter, frame: Frame) -> Frame:
    """The frame as the filter's `run` expects it."""
    if filter.prepare_reach(frame.context) is None:
        return replace(frame, prepared=None)
    return replace(frame, prepared=filter.prepare(replace(frame, prepared=None, wanted=None)))


@dataclass(frozen=True)
class Blend(Mixer):
    """Σ weight·result / Σ weight over the members, whose own parameters are learned too.

    Members without parameters run once, and features find their results at the front of `frame.prepared`.
    To give a blend a name, subclass it with `name` and a default for `members`.
    """

    name = "blend"
    members: tuple[Filter, ...] = ()
    per_channel: bool = False

    def __post_init__(self) -> None:
        if not 2 <= len(self.members) <= MAX_MEMBERS:
            raise PixtuneError(f"a blend takes 2 to {MAX_MEMBERS} filters, not {len(self.members)}")

    def settings(self) -> dict[str, Any]:
        members = [{"name": member.name, "settings": member.settings()} for member in self.members]
        return {field.name: getattr(self, field.name) for field in fields(self)} | {"members": members}

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any], build: Build = _own_filter) -> Self:
        """`members` is what `settings` gives, or names joined by "+"."""
        others = {field.name: field.type for field in fields(cls) if field.name != "members"}
        for key in settings.keys() - {"members", *others}:
            raise PixtuneError(f"{cls.name} has no setting {key!r}; it has: members, {', '.join(others)}")
        listed = settings.get("members")
        try:
            values = {
                key: msgspec.convert(settings[key], others[key], strict=False) for key in others.keys() & settings
            }
            if isinstance(listed, str):
                values["members"] = tuple(FILTERS.parse(name) for name in listed.split("+"))
            elif listed is not None:
                values["members"] = tuple(build(one.name, one.settings) for one in msgspec.convert(listed, list[Named]))
        except msgspec.ValidationError as error:
            raise PixtuneError(f"{cls.name}: {error}") from None
        return cls(**values)

    @cached_property
    def _members(self) -> list[_Member]:
        names = [getattr(member, "label", member.name) for member in self.members]
        labels = [name if names.count(name) == 1 else f"{name}-{at}" for at, name in enumerate(names, 1)]
        members, used = [], 0
        for filter, label in sorted(zip(self.members, labels, strict=True), key=lambda pair: bool(pair[0].parameters)):
            count = 1 if not filter.parameters else filter.layers if isinstance(filter, Mixer) else 0
            members.append(_Member(filter, label, slice(used, used + count)))
            used += count
        return members

    @property
    def layers(self) -> int:
        return self._members[-1].layers.stop

    @property
    def _host(self) -> Filter:
        return next((member for member in self.members if not isinstance(member, Guest)), self.members[0])

    def _weight_names(self, member: _Member) -> list[str]:
        name = f"weight.{member.label}"
        return [f"{name}.{colour}" for colour in _COLOURS] if self.per_channel else [name]

    @cached_property
    def parameters(self) -> Mapping[str, Range]:
        weights = {name: Range(0, 1) for member in self._members for name in self._weight_names(member)}
        return weights | {
            f"{m.label}.{key}": value for m in self._members for key, value in m.filter.parameters.items()
        }

    @property
    def start(self) -> Mapping[str, float]:
        return {f"{m.label}.{key}": value for m in self._members for key, value in m.filter.start.items()}

    @property
    def features(self) -> tuple[str, ...]:
        firsts = [member.layers.start for member in self._members if member.layers.start < member.layers.stop]
        pairs = pairwise(firsts + firsts[:1] if len(firsts) > 2 else firsts)
        general = [name for name in self._host.features if not name.startswith("disagreement")]
        return (*general, *(f"disagreement:first={first}:second={second}" for first, second in pairs))

    def save_files(self, folder: Path) -> None:
        for member in self.members:
            member.save_files(folder)

    def with_files(self, folder: Path) -> Self:
        return replace(self, members=tuple(member.with_files(folder) for member in self.members))

    def measure(self, sample: Array, known: Known) -> Context:
        return self._host.measure(sample, known)

    def prepare_reach(self, context: Context) -> int | None:
        reaches = (
            (member.filter.prepare_reach(context) or 0)
            if member.filter.parameters
            else total_reach(member.filter, context)
            for member in self._members
            if member.layers.start < member.layers.stop
        )
        return max(reaches, default=None)

    def reach(self, context: Context) -> int:
        tuned = (member for member in self.members if member.parameters)
        return max((m.reach(context) if isinstance(m, Mixer) else total_reach(m, context) for m in tuned), default=0)

    def influence(self, context: Context) -> int:
        return max((member.influence(context) for member in self.members if member.parameters), default=0)

    def tile_size(self, context: Context) -> int | None:
        sizes = [member.tile_size(context) or 0 for member in self.members]
        return max(sizes) if all(sizes) else None

    def output_channels(self, channels: int) -> int:
        return max(member.output_channels(channels) for member in self.members)

    @property
    def align(self) -> int:
        return math.lcm(*(member.align for member in self.members))

    def prepare(self, frame: Frame) -> Array:
        return np.concatenate(
            [
                filter.prepare(frame) if filter.parameters else filter.run(_ready(filter, frame), {})[None]
                for filter, _, layers in self._members
                if layers.start < layers.stop
            ]
        )

    def _runs(self, frame: Frame, maps: Maps) -> Iterator[tuple[Frame, Maps, Planes]]:
        """Each member's frame, maps and result."""
        for filter, label, layers in self._members:
            own = {name: maps[f"{label}.{name}"] for name in filter.parameters}
            if frame.prepared is None or layers.start == layers.stop:
                ready = _ready(filter, frame)
                yield ready, own, filter.run(ready, own)
            elif own:
                ready = replace(frame, prepared=frame.prepared[layers])
                yield ready, own, filter.run(ready, own)
            else:
                yield frame, own, frame.prepared[layers.start]

    def _shares(self, maps: Maps, channels: int) -> tuple[Array, Array]:
        """The weights over their sum, as (members, 1 or channels, height, width), and that sum."""
        weights = np.array([[maps[name] for name in self._weight_names(m)[:channels]] for m in self._members])
        weights += _LEAST_WEIGHT
        total = weights.sum(axis=0)
        weights /= total
        return weights, total

    def run(self, frame: Frame, maps: Maps) -> Planes:
        results = [result for _, _, result in self._runs(frame, maps)]
        return _weighted_sum(results, self._shares(maps, len(results[0]))[0])

    def slopes(self, frame: Frame, maps: Maps, gradient: Planes) -> Maps | None:
        runs = list(self._runs(frame, maps))
        shares, total = self._shares(maps, len(gradient))
        mixed, scaled = _weighted_sum([result for _, _, result in runs], shares), gradient / total
        slopes = {}
        for member, (ready, own, result), share in zip(self._members, runs, shares, strict=True):
            pulls = (result - mixed) * scaled
            for channel, name in enumerate(self._weight_names(member)):
                used = pulls[channel : channel + 1] if self.per_channel else pulls
                slopes[name] = used.sum(axis=0)
            inner = member.filter.slopes(ready, own, gradient * share) if own else {}
            if inner is None:
                return None
            slopes |= {f"{member.label}.{name}": slope for name, slope in inner.items()}
        return slopes


class Named(msgspec.Struct, forbid_unknown_fields=True):
    """A filter or a feature, as a model file holds it."""

    name: str
    settings: dict[str, Any]


def _weighted_sum(results: list[Planes], shares: Array) -> Planes:
    mixed = results[0] * shares[0]
    for result, share in zip(results[1:], shares[1:], strict=True):
        mixed += result * share
    return mixed


def blend(*filters: str | Filter, per_channel: bool = False) -> Blend:
    """A filter that mixes the results of others, with weights that `train` learns for each pixel.

    Parameters
    ----------
    filters
        Names such as "nlm", filter objects or wrapped functions. Their own parameters are learned as well.
        "earlier:0" is the input, and "earlier:1" the first stage's result in `train(..., after=model)`.
    per_channel
        Red, green and blue get weights of their own.
    """
    for filter in filters:
        if not isinstance(filter, str | Filter):
            raise PixtuneError(f"a blend takes names and filters, not {filter!r}; pass a function through pixtune.wrap")
    return Blend(tuple(FILTERS.parse(one) if isinstance(one, str) else one for one in filters), per_channel)
