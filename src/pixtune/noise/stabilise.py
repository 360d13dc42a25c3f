"""Units in which noise that follows brightness has one size: the generalised Anscombe transform."""

import math
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np

from pixtune.core.boxes import block_means
from pixtune.core.types import Array, Planes
from pixtune.noise.line import Line

_BLOCK = 8
_LEAST_BLOCKS = 8
_BINS_AN_OCTAVE = 4
_USUAL_BIAS, _MOST_BIAS = 0.25, 0.32  # in photons; any more is the scene's own variance


@dataclass(frozen=True)
class _Root:
    """∫ d(value) / σ(value) for one channel, written to hold for a gain of any size or sign.

    It goes on straight where the line has reached its floor, so no value is lost.
    """

    start: float
    sigma: float
    """σ at the start, where the integral is 0."""

    slope: float
    floor: float
    """The gain and the least σ, over `sigma`."""

    @classmethod
    def of(cls, line: Line, middle: float) -> "_Root":
        shift = 3 / 8 * line.gain**2
        floor = max(line.floor, shift)
        variance = line.gain * middle + line.constant + shift
        start = middle + (floor - variance) / line.gain if variance < floor and line.gain else middle
        sigma = math.sqrt(max(variance, floor))
        return cls(start, sigma, line.gain / sigma, math.sqrt(floor) / sigma)

    def _curved(self, steps: Array, end: float) -> Array:
        """Limit to where slope·steps ≥ end."""
        if self.slope == 0:
            return steps
        return (np.maximum if self.slope > 0 else np.minimum)(steps, end / self.slope)

    def forward(self, values: Array) -> Array:
        steps = (values - self.start) / self.sigma
        curved = self._curved(steps, self.floor**2 - 1)
        return 2 * curved / (1 + np.sqrt(np.maximum(1 + self.slope * curved, 0))) + (steps - curved) / self.floor

    def back(self, steps: Array) -> Array:
        curved = self._curved(steps, 2 * (self.floor - 1))
        return (curved * (1 + self.slope / 4 * curved) + (steps - curved) * self.floor) * self.sigma + self.start

    def bias(self, values: Array) -> Array:
        """A table of means after `forward`, and of how far `back` then falls short of the mean before it.

        It is read from blocks of the image itself, so it holds for any detector and for a line that is a little off.
        """
        gain = self.slope * self.sigma
        means = block_means(self.forward(values), _BLOCK).ravel()
        gaps = block_means(values, _BLOCK).ravel() - self.back(means)
        bins = np.floor(_BINS_AN_OCTAVE * np.log2(np.maximum(2 / abs(self.slope) + np.sign(gain) * means, 0.5)))
        numbers, counts = np.unique(bins[np.isfinite(bins)], return_counts=True)
        filled = (bins == number for number in numbers[counts >= _LEAST_BLOCKS])
        rows = sorted((np.median(means[members]), np.median(gaps[members]) / gain) for members in filled)
        knots, photons = np.array(rows or [(0, _USUAL_BIAS)]).T
        return np.array([knots, gain * np.clip(photons / (1 - _BLOCK**-2), 0, _MOST_BIAS)])


@dataclass(frozen=True, eq=False)
class StabilisingUnits:
    """The noise is 1 / unit at every brightness. `decode` is the unbiased inverse for planes that were denoised."""

    roots: tuple[_Root, ...]
    biases: tuple[Array | None, ...]
    unit: float = 1.0
    removed: float = 1.0
    """The share of the noise's variance that `decode` takes to be gone. At 0 it is the exact inverse of `encode`."""

    @classmethod
    def fitted(cls, sample: Array, lines: tuple[Line, ...], middle: float) -> "StabilisingUnits":
        """For (pieces, channels, rows, columns) floats with one line a channel."""
        roots = tuple(_Root.of(line, middle) for line in lines)
        return cls(roots, tuple(root.bias(sample[:, at]) if root.slope else None for at, root in enumerate(roots)))

    def encode(self, values: Array) -> Planes:
        planes = [
            root.forward(plane) / self.unit for root, plane in zip(cycle(self.roots), values)
        ]  # one may serve all
        return np.array(planes, np.float32)

    def decode(self, planes: Planes, dtype: Any = np.float32) -> Array:
        values = np.multiply(planes, self.unit, dtype=dtype)
        for root, bias, plane in zip(cycle(self.roots), cycle(self.biases), values):
            plane[:] = root.back(plane) + (0 if bias is None else np.interp(plane, bias[0], self.removed * bias[1]))
        return values
