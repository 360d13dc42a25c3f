"""Scores as JSON."""

import math
from typing import Any

import msgspec

_INFINITY = msgspec.Raw(b"1e999")  # JSON has no word for it, and parsers read this as infinity


def _encodable(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _encodable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_encodable(item) for item in value]
    return _INFINITY if value == math.inf else value


def print_json(scores: Any) -> None:
    print(msgspec.json.format(msgspec.json.encode(_encodable(scores))).decode())
