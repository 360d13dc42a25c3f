"""The rule of Dong, Frosio and Kautz (Eq. 1–2): a sigmoid of a quadratic in the features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pixtune.core.frame import Frame
from pixtune.core.jit import kernel
from pixtune.core.ranges import Range
from pixtune.core.types import Array, Map
from pixtune.features.base import Feature


def term_count(features: int) -> int:
    """The number of products f_i·f_j with i ≤ j, counting the constant f₀ = 1 as a feature too."""
    return (features + 1) * (features + 2) // 2


@dataclass(frozen=True)
class Scaling:
    """A feature is clamped to what training saw, so that an odd image cannot drive the quadratic wild."""

    low: float
    high: float
    mean: float
    deviation: float


def standardise(raw: Sequence[Map] | Array, scalings: Sequence[Scaling], shape: tuple[int, ...]) -> Array:
    """f₀ = 1 and the clamped, standardised features, stacked."""
    out = np.empty((len(scalings) + 1, *shape), np.float32)
    out[0] = 1
    for values, scaling, plane in zip(raw, scalings, out[1:], strict=True):
        np.clip(values, scaling.low, scaling.high, out=plane)
        plane -= scaling.mean
        plane *= 1 / scaling.deviation
    return out


@kernel
def _quadratic(features: Array, coefficients: Array, out: Array) -> None:
    inner = np.empty(out.shape[2], np.float32)
    for y in range(out.shape[1]):
        for parameter in range(out.shape[0]):
            result, term = out[parameter, y], 0
            result[:] = 0
            for first in range(len(features)):
                inner[:] = 0
                for second in range(first, len(features)):
                    row, weight = features[second, y], coefficients[parameter, term]
                    for x in range(len(inner)):
                        inner[x] += weight * row[x]
                    term += 1
                row = features[first, y]
                for x in range(len(inner)):
                    result[x] += inner[x] * row[x]


def logits(features: Array, coefficients: Array) -> Array:
    """θ·φ(f) for each parameter, from standardised features. φ itself is never held."""
    out = np.empty((len(coefficients), *features.shape[1:]), np.float32)
    _quadratic(features, np.ascontiguousarray(coefficients, np.float32), out)
    return out


def sigmoid(values: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(0.5 * values)


def to_maps(values: Array, ranges: Mapping[str, Range]) -> dict[str, Map]:
    """Eq. 1: from one plane of logits a parameter to the parameters themselves."""
    return {name: limits.at(sigmoid(plane)) for (name, limits), plane in zip(ranges.items(), values, strict=True)}


@dataclass(frozen=True, eq=False)
class Quadratic:
    """With no features, this is one global setting."""

    features: tuple[Feature, ...]
    scalings: tuple[Scaling, ...]
    coefficients: Array
    """(parameters, terms), with the terms in the order (0,0), (0,1) … (0,n), (1,1) … (n,n)."""

    @property
    def reach(self) -> int:
        return max((feature.reach for feature in self.features), default=0)

    def logits(self, frame: Frame) -> Array:
        raw = [feature.compute(frame) for feature in self.features]
        return logits(standardise(raw, self.scalings, frame.shape), self.coefficients)
