"""From the text of `pixtune train` to a filter, a metric and features."""

import ast
from contextlib import suppress
from typing import Any

from pixtune.cli.own_code import imported, is_command, own_filter
from pixtune.core.errors import PixtuneError
from pixtune.core.parts import Part
from pixtune.core.ranges import Range
from pixtune.features.table import FEATURES
from pixtune.filters.base import Filter
from pixtune.filters.program import Program
from pixtune.filters.table import FILTERS
from pixtune.filters.wrapping import Wrapped


def _assignments(option: str, texts: list[str]) -> dict[str, str]:
    pairs = [[part.strip() for part in text.split("=", 1)] for text in texts]
    for text, pair in zip(texts, pairs, strict=True):
        if len(pair) < 2 or [other[0] for other in pairs].count(pair[0]) > 1:
            raise PixtuneError(f"{option} takes NAME=VALUE, once for each name, not {text!r}")
    return {name: value for name, value in pairs}  # noqa: C416 (they are lists)


def _range(name: str, text: str) -> Range:
    words = [word.strip().lower() for word in text.split(":")]
    try:
        if not set(words[2:]) <= {"log", "int", "odd"}:
            raise ValueError
        low, high = map(float, words[:2])
    except ValueError:
        raise PixtuneError(f"--param takes {name}=LOW:HIGH, then any of :log, :int and :odd, not {text!r}") from None
    if "odd" in words:
        return Range(low + (low % 2 == 0), high, "log" in words, integer=True, step=2)
    return Range(low, high, "log" in words, "int" in words)


def _literal(text: str) -> Any:
    with suppress(ValueError, SyntaxError):
        return ast.literal_eval(text)
    return text


def _instance(found: Any) -> Any:
    return found() if isinstance(found, type) and issubclass(found, Part) else found


def filter_from(
    text: str, ranges: list[str], constants: list[str], timeout: float, program_format: str, **wrapping: Any
) -> Filter:
    """`wrapping` holds further fields of `Wrapped`."""
    ours = not is_command(text) and (text.partition(":")[0].strip().lower() in FILTERS.classes or ":" not in text)
    found = FILTERS.parse(text) if ours else _instance(own_filter(text, timeout, program_format))
    if isinstance(found, Filter):
        if ranges or constants or any(wrapping.values()):
            raise PixtuneError(f"{text} has its own parameters; --param and its like are for functions and commands")
        return found
    if not ranges:
        example = "sigma=0.3:4:log" if isinstance(found, Program) else "weight=0.01:0.5:log"
        raise PixtuneError(f"say what to tune, as in --param {example}")
    return Wrapped(
        found,
        {name: _range(name, value) for name, value in _assignments("--param", ranges).items()},
        {name: _literal(value) for name, value in _assignments("--set", constants).items()},
        **wrapping,
    )


def feature_from(text: str) -> Any:
    head, colon, _ = text.partition(":")
    return _instance(imported(text)) if colon and head.strip().lower() not in FEATURES.classes else text


def metric_from(text: str) -> Any:
    return imported(text) if ":" in text else text
