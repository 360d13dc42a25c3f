"""Building filters and features from a file's names, and from the user's own code, which a file never holds."""

import logging
from collections.abc import Iterator, Mapping
from typing import Any

from pixtune.core.errors import PixtuneError
from pixtune.core.parts import Part
from pixtune.core.user_code import label_of
from pixtune.features.base import Feature
from pixtune.features.function import FunctionFeature
from pixtune.features.table import FEATURES
from pixtune.filters.base import Filter
from pixtune.filters.blending import Blend
from pixtune.filters.table import FILTERS

log = logging.getLogger("pixtune")

_FILTER_HINT = "pass it again, with filter= or --filter"
_FEATURE_HINT = "pass it again, with features= or --feature"


def _flattened(given: Any) -> Iterator[Any]:
    if isinstance(given, list | tuple):
        for item in given:
            yield from _flattened(item)
    elif isinstance(given, str):
        from pixtune.filters.program import Program

        yield Program(given)
    elif given is not None:
        yield getattr(given, "wrapped", given)
        yield from _flattened(getattr(given, "members", None))


class _Pool:
    """The user's classes by name, and functions by label. Functions with one label are taken in turn."""

    def __init__(self, given: Any, hint: str) -> None:
        items = list(_flattened(given))
        parts = [
            item for item in items if isinstance(item, Part) or (isinstance(item, type) and issubclass(item, Part))
        ]
        self.parts = {part.name: part for part in parts if not hasattr(part, "function")}
        self._functions = [item for item in items if hasattr(item, "function") or all(item is not p for p in parts)]
        self._taken: dict[str, int] = {}
        self._hint = hint

    def function(self, label: str) -> Any:
        alike = [item for item in self._functions if label_of(getattr(item, "function", item)) == label]
        if not alike and len(self._functions) == 1 and self._taken.keys() <= {label}:
            alike = self._functions
            log.warning("the model was trained with a function called %s, but the one given has another name", label)
        if not alike:
            raise PixtuneError(f"the model uses your own {label}: {self._hint}")
        turn = self._taken[label] = self._taken.get(label, -1) + 1
        return alike[turn % len(alike)]

    def kind(self, name: str, table: Any) -> Any:
        if name in self.parts:
            return self.parts[name]
        try:
            return table[name]
        except PixtuneError as error:
            raise PixtuneError(f"{error}. If it is your own, {self._hint}") from None


class Supplied:
    """What the user passed to `load`."""

    def __init__(self, filters: Any, features: Any) -> None:
        self._filters, self._features = _Pool(filters, _FILTER_HINT), _Pool(features, _FEATURE_HINT)

    def filter(self, name: str, settings: Mapping[str, Any]) -> Filter:
        kind = self._filters.kind(name, FILTERS)
        if name in ("wrapped", "interpolated"):
            return kind.from_settings(settings, self._filters.function)
        if issubclass(kind if isinstance(kind, type) else type(kind), Blend):
            return kind.from_settings(settings, self.filter)
        # An object may hold what its settings do not, such as a prior of the user's.
        return kind if isinstance(kind, Filter) and _same(kind, settings) else kind.from_settings(settings)

    def feature(self, name: str, settings: Mapping[str, Any]) -> Feature:
        if name == FunctionFeature.name:
            given = self._features.function(str(settings.get("label")))
            return FunctionFeature(getattr(given, "function", given))
        return self._features.kind(name, FEATURES).from_settings(settings)


def _same(part: Part, settings: Mapping[str, Any]) -> bool:
    return part.settings() == settings
