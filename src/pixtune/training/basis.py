"""Standardised features, and the whitened basis of their products in which optimisers work."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pixtune.core.types import Array
from pixtune.features.base import Feature
from pixtune.model.quadratic import Quadratic, Scaling, standardise
from pixtune.training.examples import Example

_PIXELS = 60_000
_LEAST_EIGENVALUE = 1e-3


@dataclass(frozen=True, eq=False)
class Basis:
    """Weights in this basis move the maps by independent, equal amounts. Weight 0 is a map's mean logit."""

    features: tuple[Feature, ...]
    scalings: tuple[Scaling, ...]
    matrix: Array
    """coefficients = weights @ matrix"""

    @classmethod
    def constant(cls) -> "Basis":
        return cls((), (), np.ones((1, 1)))

    @classmethod
    def fit(cls, features: Sequence[Feature], examples: Sequence[Example], rng: np.random.Generator) -> "Basis":
        flat = (example.features.reshape(len(features), -1) for example in examples)
        each = _PIXELS // len(examples) + 1
        raw = np.hstack([values[:, rng.integers(values.shape[1], size=each)] for values in flat])
        scalings = tuple(_scaling(values) for values in raw.astype(np.float64))
        standard = standardise(raw, scalings, raw.shape[1:]).astype(np.float64)
        first, second = np.triu_indices(len(standard))
        products = (standard[first] * standard[second])[1:]
        spectrum, vectors = np.linalg.eigh(np.atleast_2d(np.cov(products)))
        # Directions that the examples never vary in stay at zero, instead of drifting with the optimiser's noise.
        vectors = vectors[:, spectrum > 1e-9] / np.sqrt(np.maximum(spectrum[spectrum > 1e-9], _LEAST_EIGENVALUE))
        whitened = np.column_stack([-products.mean(axis=1) @ vectors, vectors.T])
        return cls(tuple(features), scalings, np.vstack([np.eye(1, len(first)), whitened[::-1]]))

    def standardised(self, example: Example) -> Array:
        return standardise(example.features[: len(self.features)], self.scalings, example.frame.shape)

    def pull_back(self, standardised: Array, slopes: Array) -> Array:
        """From the slope in each parameter's logit at each pixel, the slope in each weight."""
        flat = standardised.reshape(len(standardised), -1)
        upper = np.triu_indices(len(flat))
        return np.array([((flat * slope.ravel()) @ flat.T)[upper] for slope in slopes]) @ self.matrix.T

    def uniform(self, logits: Array) -> Array:
        """The weights that give every pixel these logits."""
        return np.outer(logits, np.eye(1, len(self.matrix)))

    def rule(self, weights: Array) -> Quadratic:
        return Quadratic(self.features, self.scalings, weights @ self.matrix)


def _scaling(values: Array) -> Scaling:
    low, high = np.quantile(values, [0.001, 0.999])
    clamped = values.clip(low, high)
    return Scaling(float(low), float(high), float(clamped.mean()), float(clamped.std()) if high > low else 1.0)
