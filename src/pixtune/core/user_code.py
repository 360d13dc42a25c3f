"""Calling users' functions: the arrays that they get, and one clear line when they fail."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from pixtune.core.errors import PixtuneError
from pixtune.core.types import Array


def label_of(function: Any) -> str:
    """A word for a function, safe in a file's name."""
    named = getattr(function, "func", function)  # functools.partial
    return re.sub(r"\W+", "_", getattr(named, "__name__", type(named).__name__)).strip("_")[:80] or "function"


def as_picture(planes: Array) -> Array:
    """A copy of (channels, height, width), as (height, width) or (height, width, channels)."""
    return np.array(planes[0] if len(planes) == 1 else np.moveaxis(planes, 0, -1), order="C")


def as_planes(picture: Array) -> Array:
    return np.moveaxis(np.atleast_3d(picture), -1, 0)


@contextmanager
def calling(what: str) -> Iterator[None]:
    """Turn any error into a PixtuneError that starts with `what`."""
    try:
        yield
    except Exception as error:
        cause = str(error) if isinstance(error, PixtuneError) else f"{type(error).__name__}: {error}"
        raise PixtuneError(f"{what}: {' '.join(cause.split())[:400]}") from error


def checked_result(result: Any, shape: tuple[int, ...]) -> Array:
    """What a function returned, as finite floats of this shape."""
    array = np.asarray(result)
    if array.dtype.kind not in "biuf":
        raise PixtuneError(f"it returned {type(result).__name__}, not real numbers")
    if array.shape != shape:
        raise PixtuneError(f"it returned the shape {array.shape}, not {shape}")
    if not np.isfinite(array).all():
        raise PixtuneError("it returned NaN or infinity")
    return array.astype(np.result_type(array.dtype, np.float32), copy=False)
