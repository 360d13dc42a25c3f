"""Units in which noise that follows brightness has one size: the generalised Anscombe transform."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from pixtune.core.types import Array, Planes
from pixtune.noise.line import Line

_ROOT = math.sqrt(1.5)


def _anscombe(line: Line) -> Line:
    shift = 3 / 8 * line.gain**2
    return Line(line.gain, line.constant + shift, max(line.floor, shift))


def _photon_bias(doubled_root: Array) -> Array:
    """How many photons the algebraic inverse of 2·√(photons + 3/8) falls short (Mäkitalo and Foi, 2011)."""
    inverse = 1 / doubled_root
    return 0.25 + inverse * (_ROOT / 4 + inverse * (-11 / 8 + inverse * (5 / 8 * _ROOT)))


@dataclass(frozen=True)
class StabilisingUnits:
    """working = ∫ d(value) / σ(value) / unit, counted from `zero`, with one line a channel.

    The integral is written so that it holds for a gain of any size or sign. It goes on straight where the line
    has reached its floor, so no value is lost.
    """

    lines: tuple[Line, ...]
    zero: float
    unit: float = 1.0
    removed: float = 1.0
    """The share of the noise's variance that `decode` takes to be gone. At 0 it is the exact inverse of `encode`."""

    def _shapes(self) -> list[tuple[float, float, float, float]]:
        """For each channel: its gain, the value at which σ is `pivot`, `pivot`, and the least σ."""
        shapes = []
        for line in map(_anscombe, self.lines):
            variance = float(line(self.zero))
            floored = line.gain and variance == line.floor
            start = (line.floor - line.constant) / line.gain if floored else self.zero
            shapes.append((line.gain, start, math.sqrt(variance), math.sqrt(line.floor)))
        return shapes

    def encode(self, values: Array) -> Planes:
        planes = np.empty(values.shape, np.float32)
        for source, plane, (gain, start, pivot, least) in zip(values, planes, self._shapes(), strict=True):
            steps = (source - start) / pivot
            slope, floor = gain / pivot, least / pivot
            curved = steps.clip(*_span(slope, floor**2 - 1))
            roots = np.sqrt(np.maximum(1 + slope * curved, 0))
            plane[:] = (2 * curved / (1 + roots) + (steps - curved) / floor) / self.unit
        return planes

    def decode(self, planes: Planes, dtype: Any = np.float32) -> Array:
        values = np.empty(planes.shape, dtype)
        for source, plane, (gain, start, pivot, least) in zip(planes, values, self._shapes(), strict=True):
            steps = np.multiply(source, self.unit, dtype=dtype)
            slope, floor = gain / pivot, least / pivot
            curved = steps.clip(*_span(slope / 2, floor - 1))
            steps = curved * (1 + slope / 4 * curved) + (steps - curved) * floor
            if slope:
                steps += self.removed * slope * _photon_bias(np.maximum(abs(2 / slope + curved), _ROOT))
            plane[:] = steps * pivot + start
        return values


def _span(slope: float, least: float) -> tuple[float, float]:
    """The x for which slope·x ≥ least."""
    if slope == 0:
        return -math.inf, math.inf
    return (least / slope, math.inf) if slope > 0 else (-math.inf, least / slope)
