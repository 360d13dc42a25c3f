"""The values that a parameter may take."""

import math
from dataclasses import dataclass

import numpy as np

from pixtune.core.errors import PixtuneError
from pixtune.core.types import Array


@dataclass(frozen=True)
class Range:
    """A parameter's limits. `log` spaces values by ratio; `integer` keeps to low, low + step, and so on."""

    low: float
    high: float
    log: bool = False
    integer: bool = False
    step: int = 1

    def __post_init__(self) -> None:
        if not (math.isfinite(self.low) and math.isfinite(self.high) and self.low < self.high):
            raise PixtuneError(f"a range needs finite limits with low < high, not {self.low} to {self.high}")
        if self.log and self.low <= 0:
            raise PixtuneError(f"a logarithmic range must be above zero, not start at {self.low}")
        if self.integer and (self.low % 1 or self.high % 1 or self.step < 1):
            raise PixtuneError(f"a whole-number range needs whole limits, not {self.low} to {self.high}")

    def at(self, fraction: Array) -> Array:
        """The value that lies this fraction of the way from low to high."""
        if self.log:
            value = self.low * np.exp(fraction * math.log(self.high / self.low))
        else:
            value = self.low + fraction * (self.high - self.low)
        if self.integer:
            steps = np.minimum(np.rint((value - self.low) / self.step), (self.high - self.low) // self.step)
            return self.low + self.step * steps
        return value

    def fraction(self, value: Array | float) -> Array:
        """The inverse of `at`."""
        if self.log:
            return np.log(np.asarray(value) / self.low) / math.log(self.high / self.low)
        return (np.asarray(value) - self.low) / (self.high - self.low)
