"""What is true of a whole image."""

import math
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np

from pixtune.core.errors import PixtuneError
from pixtune.core.types import Array, Planes


@dataclass(frozen=True)
class Known:
    """What the user told us about an image, in its own units. None means: measure it."""

    sigma: float | None = None
    data_range: float | None = None
    psf: Any = None
    pattern: str | None = None
    gain: float | None = None
    offset: float | None = None

    def __post_init__(self) -> None:
        if self.sigma is not None and not 0 <= self.sigma < math.inf:
            raise PixtuneError(f"sigma must be a finite number, zero or more, not {self.sigma}")
        for name in ("data_range", "gain"):
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise PixtuneError(f"{name} must be a finite number above zero, not {value}")


class Units(Protocol):
    """A pixel-by-pixel change from the user's values to those that filters and features work in."""

    def encode(self, values: Array) -> Planes:
        """Planes in working units, from (channels, height, width) floats in the user's."""

    def decode(self, planes: Planes, dtype: Any = np.float32) -> Array:
        """The way back, as floats of this type."""


@dataclass(frozen=True)
class LinearUnits:
    """working = (value − zero) / unit"""

    zero: float = 0.0
    unit: float = 1.0

    def encode(self, values: Array) -> Planes:
        return np.ascontiguousarray((values - self.zero) / self.unit, np.float32)

    def decode(self, planes: Planes, dtype: Any = np.float32) -> Array:
        values = np.multiply(planes, self.unit, dtype=dtype)
        values += self.zero
        return values


@dataclass(frozen=True, kw_only=True)
class Context:
    """Facts given or measured once for an image, or for one channel of a stack. Tiles never measure.

    A filter that needs more (a PSF, a Bayer pattern) subclasses this and returns it from `measure`.
    """

    units: Units
    contrast: float = 1.0
    """The robust distance from the scene's dark to its bright, in working units."""

    period: int = 1
    """Pixels this far apart measure the same colour: 2 in a Bayer mosaic."""

    no_data: float | None = None
    """A value such as −9999 that marks missing pixels, which are then treated as NaN is."""

    shape: tuple[int, int, int] = (1, 0, 0)
    """Channels, height and width of the whole input."""

    dtype: Any = np.float32
    """The type of the user's array."""

    origin: tuple[int, int] = (0, 0)
    """Where the pixels at hand start in the whole image."""

    def moved(self, rows: int, columns: int) -> Self:
        return replace(self, origin=(self.origin[0] + rows, self.origin[1] + columns))
