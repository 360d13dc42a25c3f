"""Bayer patterns."""

from dataclasses import dataclass

import numpy as np

from pixtune.core.context import Context
from pixtune.core.errors import PixtuneError
from pixtune.core.types import Array

PATTERNS = ("RGGB", "BGGR", "GRBG", "GBRG")


@dataclass(frozen=True, kw_only=True)
class BayerContext(Context):
    pattern: str
    period: int = 2


def checked_pattern(pattern: object) -> str:
    choices = f"{', '.join(PATTERNS)} (the top-left 2×2, row by row)"
    if pattern is None:
        raise PixtuneError(f"a mosaic needs its pattern: one of {choices}")
    if not isinstance(pattern, str) or pattern.upper() not in PATTERNS:
        raise PixtuneError(f"{pattern!r} is not a Bayer pattern; choose from {choices}")
    return pattern.upper()


def shifted(pattern: str, rows: int, columns: int) -> str:
    """The pattern of a mosaic that starts this far into another."""
    return "".join(pattern[(row + rows) % 2 * 2 + (column + columns) % 2] for row, column in np.ndindex(2, 2))


def pattern_at(context: Context) -> str:
    """The pattern of the pixels at hand."""
    if not isinstance(context, BayerContext):
        raise PixtuneError("demosaicing filters and features work only in a model that starts from a mosaic")
    return shifted(context.pattern, *context.origin)


def colour_sites(pattern: str, height: int, width: int) -> Array:
    """For red, green and blue, a float32 plane that is 1 where the colour is measured and 0 elsewhere."""
    cell = np.array([[site == colour for site in pattern] for colour in "RGB"], np.float32).reshape(3, 2, 2)
    return np.tile(cell, (1, -(-height // 2), -(-width // 2)))[:, :height, :width]


def mosaic_of(image: Array, pattern: str) -> Array:
    """What a sensor keeps of (..., height, width, 3)."""
    mosaic = np.empty_like(image[..., 0])
    for (row, column), colour in zip(np.ndindex(2, 2), pattern, strict=True):
        mosaic[..., row::2, column::2] = image[..., row::2, column::2, "RGB".index(colour)]
    return mosaic
