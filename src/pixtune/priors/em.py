"""Expectation–maximisation for a mixture of zero-mean Gaussians.

Once there are many components, a patch is scored only under those that resemble its last best one
(truncated EM: Hirschberger, Forster and Lücke, 2022). With few components every step is exact.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import null_space

from pixtune.core.lanes import LANES
from pixtune.core.types import Array
from pixtune.priors.mixture import Mixture
from pixtune.priors.scoring import Choices, choose, under_noise
from pixtune.tiling.threads import run_all

CANDIDATES = 16
FLOOR = 1e-6
"""Added to every variance, in units of contrast²: about the rounding of 8-bit images."""

_LEAST_SHARE = 1e-3
_CHUNK = 1 << 17
_TOLERANCE = 0.02


class Patches:
    """Rows of (side, side, channels) values, laid out so that the scoring kernels can read them as an image."""

    def __init__(self, count: int, side: int, channels: int) -> None:
        self.side, self.channels, self.size = side, channels, side * side * channels
        self.pixels = np.zeros((count * side + LANES, side, channels), np.float32)
        self.rows = self.pixels[: count * side].reshape(count, self.size)


def _nearest_components(mixture: Mixture) -> Array:
    """For each component, itself and those that best explain its patches."""
    if len(mixture.weights) <= CANDIDATES:
        return np.tile(np.arange(len(mixture.weights)), (len(mixture.weights), 1))
    covariances, precisions = (
        form.covariances().reshape(len(mixture.weights), -1)
        for form in (mixture, replace(mixture, variances=1 / mixture.variances, tail=1 / mixture.tail))
    )
    costs = 0.5 * covariances @ precisions.T - under_noise(mixture, 1.0, 0.0, 0.0).constants
    np.fill_diagonal(costs, -np.inf)
    return np.argsort(costs, axis=1)


def expect(patches: Patches, mixture: Mixture, labels: Array, rng: np.random.Generator, workers: int | None) -> Choices:
    """Responsibilities for the first len(labels) patches, each of which last chose its label."""
    gaussians = under_noise(mixture, 1.0, 0.0, _TOLERANCE)
    ranked = _nearest_components(mixture)

    def shortlist() -> Array:
        """The nearest half always, and a random draw from the next, so that over the steps all get a chance."""
        further = rng.permuted(ranked[:, CANDIDATES // 2 : 3 * CANDIDATES], axis=1)
        return np.hstack([ranked[:, : CANDIDATES // 2], further[:, : CANDIDATES // 2]])

    def score(job: tuple[int, Array]) -> Choices:
        first, lists = job
        part = labels[first : first + _CHUNK]
        places = (first + np.arange(len(part))) * patches.size
        choices = choose(patches.pixels, places, gaussians, lists, part, 1.0, _LEAST_SHARE)
        return choices._replace(patches=choices.patches + first)

    parts = run_all(score, [(first, shortlist()) for first in range(0, len(labels), _CHUNK)], workers)
    return Choices(*(np.concatenate(values) for values in zip(*parts, strict=True)))


def best_components(choices: Choices) -> Array:
    """Each patch's likeliest component, which `choose` lists first."""
    first = np.flatnonzero(np.diff(choices.patches, prepend=-1))
    labels = np.empty(len(first), np.int64)
    labels[choices.patches[first]] = choices.components[first]
    return labels


def maximise(patches: Patches, choices: Choices, count: int, rank: int, workers: int | None) -> Mixture:
    """The weights and covariances that best explain the patches, given their responsibilities."""
    choices = choices.by_component()
    ends = np.searchsorted(choices.components, np.arange(count + 1))
    basis = null_space(np.tile(np.eye(patches.channels), patches.side**2))
    rank = min(rank, basis.shape[1])

    def fit(component: int) -> tuple[float, Array, Array, float]:
        scatter = np.zeros((patches.size, patches.size))
        for first in range(ends[component], ends[component + 1], 4096):
            part = slice(first, min(first + 4096, ends[component + 1]))
            weighted = patches.rows[choices.patches[part]] * np.sqrt(choices.shares[part, None])
            scatter += weighted.T @ weighted
        mass = float(choices.shares[ends[component] : ends[component + 1]].sum(dtype=np.float64)) + 1e-3
        spectrum, vectors = np.linalg.eigh(basis.T @ scatter @ basis / mass)
        spectrum = np.maximum(spectrum[::-1], 0) + FLOOR
        leading = (basis @ vectors[:, ::-1][:, :rank]).T.astype(np.float32)
        return mass, leading, spectrum[:rank], spectrum[min(rank, len(spectrum) - 1) :].mean()

    masses, vectors, variances, tail = (
        np.array(values) for values in zip(*run_all(fit, range(count), workers), strict=True)
    )
    return Mixture(patches.side, patches.channels, masses / masses.sum(), vectors, variances, tail)
