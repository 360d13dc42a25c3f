"""Filters and features that a model file names, with their settings."""

import dataclasses
from collections.abc import Mapping
from importlib import import_module
from typing import Any, ClassVar, Generic, Self, TypeVar

import msgspec

from pixtune.core.errors import PixtuneError


@dataclasses.dataclass(frozen=True)
class Part:
    """A frozen dataclass whose fields are its settings. Bound them with `Annotated[int, msgspec.Meta()]`."""

    name: ClassVar[str]

    def settings(self) -> dict[str, Any]:
        """The settings as JSON values."""
        return msgspec.to_builtins(self)

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        known = [field.name for field in dataclasses.fields(cls)]
        for key in settings.keys() - known:
            raise PixtuneError(f"{cls.name} has no setting {key!r}; it has: {', '.join(known) or 'none'}")
        try:
            return msgspec.convert(settings, cls, strict=False)
        except msgspec.ValidationError as error:
            raise PixtuneError(f"{cls.name}: {error}") from None


Kind = TypeVar("Kind", bound=Part)


@dataclasses.dataclass(frozen=True)
class Table(Generic[Kind]):
    """Names of our own classes, each imported on first use. A file can only choose among these."""

    package: str
    noun: str
    classes: Mapping[str, str]

    def __getitem__(self, name: str) -> type[Kind]:
        if name not in self.classes:
            raise PixtuneError(f"there is no {self.noun} {name!r}; choose from: {', '.join(self.classes)}")
        module, _, attribute = self.classes[name].partition(":")
        return getattr(import_module(f"{self.package}.{module}"), attribute)

    def parse(self, text: str) -> Kind:
        """Read `name`, `name:first_setting` or `name:key=value:key=value`."""
        name, *words = (word.strip() for word in text.split(":"))
        kind = self[name.lower()]
        first = next((field.name for field in dataclasses.fields(kind)), "")
        pairs = (word.partition("=") if "=" in word else (first, "", word) for word in words)
        return kind.from_settings({key: value for key, _, value in pairs})
