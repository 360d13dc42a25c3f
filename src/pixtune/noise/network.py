"""The learned step from a survey to the size of the noise at each scale (scripts/train_noise.py)."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pixtune.core.types import Array

WIDTHS = (1, 2, 4, 8)
"""Noise is described in detail this many pixels wide."""

LEVELS = len(WIDTHS)

QUIET = 0.04
"""Added to a variance before its logarithm is learned, so that an image with no noise has one too."""

SHIPPED = Path(__file__).with_name("network.npz")


class Reading(NamedTuple):
    white: bool
    slope: float
    """How much of the slope of the survey's line is the noise's. The rest is texture that follows brightness."""

    variances: Array
    """(LEVELS, 2) for luminance and chrominance, relative to the line."""


@dataclass(frozen=True)
class Network:
    """A perceptron with tanh units. Each layer's last row is its bias."""

    low: Array
    high: Array
    """Features are clamped to what training saw."""

    first: Array
    second: Array
    last: Array

    def __call__(self, features: Array) -> Reading:
        values = np.clip(features, self.low, self.high)
        for layer in (self.first, self.second):
            values = np.tanh(values @ layer[:-1] + layer[-1])
        values = values @ self.last[:-1] + self.last[-1]
        variances = np.maximum(np.exp(values[2:]) - 1.25 * QUIET, QUIET / 40).reshape(LEVELS, 2)
        return Reading(bool(values[0] > 0), float(np.clip((values[1] - 0.2) / 0.7, 0, 1)), variances)


@cache
def shipped_network() -> Network:
    with np.load(SHIPPED) as arrays:
        return Network(**arrays)
