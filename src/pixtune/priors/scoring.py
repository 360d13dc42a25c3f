"""How likely each patch is under a mixture's components, once white noise is added to them.

Lanes hold patches, so sums over a patch and over eigenvectors never cross lanes.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pixtune.core.jit import kernel
from pixtune.core.lanes import LANES, aligned_zeros, load, splat, spread, store, whole_lanes
from pixtune.core.products import ROWS, multiply
from pixtune.core.types import Array
from pixtune.patches.canvas import copy_patches, turn
from pixtune.priors.mixture import Mixture
from pixtune.priors.prior import Prior

BATCH = 2 * LANES


class Gaussians(NamedTuple):
    """A mixture scaled to working units, with each spectrum flattened from where noise hides its shape."""

    side: int
    vectors: Array
    """(components, a multiple of ROWS, size), with zeros to spare."""

    ranks: Array
    variances: Array
    tail: Array
    noise: float
    constants: Array
    """log weight − ½ log determinant"""


class Batch(NamedTuple):
    """Room for BATCH patches as rows and as columns, with what was measured of them."""

    rows: Array
    columns: Array
    means: Array
    energy: Array
    projections: Array

    @classmethod
    def of(cls, gaussians: Gaussians) -> "Batch":
        _, rank, size = gaussians.vectors.shape
        room = whole_lanes(size) + LANES
        return cls(
            *(aligned_zeros(shape) for shape in ((BATCH, room), (room, BATCH), (3, BATCH), (BATCH,), (rank, BATCH)))
        )


@lru_cache(maxsize=4)
def _padded_vectors(mixture: Mixture) -> Array:
    return np.pad(mixture.vectors, ((0, 1), (0, -mixture.vectors.shape[1] % ROWS), (0, 0)))


@lru_cache(maxsize=256)
def under_noise(mixture: Mixture, contrast: float, noise: float, tolerance: float) -> Gaussians:
    """`noise` is a variance. `tolerance` is the log-likelihood that flattening a spectrum may cost a patch."""
    rank = mixture.variances.shape[1]
    spectra = np.column_stack([mixture.variances, np.repeat(mixture.tail[:, None], mixture.freedom - rank, axis=1)])
    spectra = spectra.astype(np.float64) * contrast**2 + noise
    left = np.arange(mixture.freedom, 0, -1)
    rest_mean, rest_logs = (np.cumsum(values[:, ::-1], axis=1)[:, ::-1] for values in (spectra, np.log(spectra)))
    rest_mean /= left
    costly = 0.5 * (left * np.log(rest_mean) - rest_logs) > tolerance
    ranks = np.minimum(-(-costly.sum(axis=1) // ROWS) * ROWS, rank)
    tail = rest_mean[np.arange(len(ranks)), np.minimum(ranks, mixture.freedom - 1)]
    flattened = np.where(np.arange(mixture.freedom) < ranks[:, None], spectra, tail[:, None])
    vectors = _padded_vectors(mixture)
    variances = np.column_stack([flattened[:, :rank], np.repeat(tail[:, None], vectors.shape[1] - rank, axis=1)])
    constants = np.log(mixture.weights) - 0.5 * np.log(flattened).sum(axis=1)
    signal, signal_tail = (np.maximum(values - noise, 0).astype(np.float32, order="C") for values in (variances, tail))
    return Gaussians(
        mixture.side, vectors, -(-ranks // ROWS) * ROWS, signal, signal_tail, float(noise), constants.astype(np.float32)
    )


@kernel
def load_batch(pixels: Array, places: Array, side: int, batch: Batch) -> None:
    """Put up to BATCH patches in the batch's columns, less their means."""
    channels = pixels.shape[2]
    size, columns = side * side * channels, batch.columns
    copy_patches(pixels, places, side, batch.rows)
    turn(batch.rows, BATCH, size, columns)
    for lanes in range(0, BATCH, LANES):
        energy = splat(0.0)
        for channel in range(channels):
            mean = splat(0.0)
            for at in range(channel * BATCH + lanes, size * BATCH, channels * BATCH):
                mean += load(columns, at)
            mean *= splat(1 / side**2)
            store(batch.means, channel * BATCH + lanes, mean)
            for at in range(channel * BATCH + lanes, size * BATCH, channels * BATCH):
                value = load(columns, at) - mean
                energy += value * value
                store(columns, at, value)
        store(batch.energy, lanes, energy)


@kernel
def project(gaussians: Gaussians, component: int, batch: Batch, distances: Array) -> None:
    """Fill the batch's projections on a component's vectors, and the squared Mahalanobis distances."""
    _, room, size = gaussians.vectors.shape
    rank, noise = gaussians.ranks[component], np.float32(gaussians.noise)
    vectors = gaussians.vectors, component * room * size, size, 1
    multiply(vectors, (batch.columns, 0, BATCH), (batch.projections, 0, BATCH), (rank, size, BATCH), False)
    for lanes in range(0, BATCH, LANES):
        inside, rest = splat(0.0), load(batch.energy, lanes)
        for vector in range(rank):
            value = load(batch.projections, vector * BATCH + lanes)
            inside += value * value * splat(np.float32(1) / (gaussians.variances[component, vector] + noise))
            rest -= value * value
        store(distances, lanes, inside + rest / splat(gaussians.tail[component] + noise))


@kernel
def _score(pixels: Array, places: Array, gaussians: Gaussians, components: Array, batch: Batch, out: Array) -> None:
    distances = np.empty(BATCH, np.float32)
    for first in range(0, len(places), BATCH):
        load_batch(pixels, places[first : first + BATCH], gaussians.side, batch)
        for number, component in enumerate(components):
            project(gaussians, component, batch, distances)
            for lanes in range(0, BATCH, LANES):
                score = spread(gaussians.constants, component) - splat(0.5) * load(distances, lanes)
                store(out, number * out.shape[1] + first + lanes, score)


@kernel
def _likely(scores: Array, count: int, softness: float, least: float) -> tuple[Array, Array, Array]:
    room = count * min(len(scores), int(1 / least))
    patches, rows, shares = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.float32)
    margin, used = np.float32(softness * np.log(least)), 0
    for patch in range(count):
        best = 0
        for row in range(len(scores)):
            best = row if scores[row, patch] > scores[best, patch] else best
        first, top = used, scores[best, patch]
        patches[used], rows[used], shares[used], summed = patch, best, 1, 1.0
        used += 1
        for row in range(len(scores) if margin < 0 else 0):
            if scores[row, patch] - top > margin and row != best and used - first < room // count:
                patches[used], rows[used], shares[used] = patch, row, np.exp((scores[row, patch] - top) / softness)
                summed += shares[used]
                used += 1
        for at in range(first, used):
            shares[at] /= summed
    return patches[:used], rows[:used], shares[:used]


class Choices(NamedTuple):
    """One entry for each likely pair of a patch and a component. A patch's shares sum to 1."""

    patches: Array
    components: Array
    shares: Array

    def by_component(self) -> "Choices":
        order = np.argsort(self.components.astype(np.uint16), kind="stable")
        return Choices(*(values[order] for values in self))


def choose(
    pixels: Array, places: Array, gaussians: Gaussians, components: Array, softness: float = 1, least: float = 1
) -> Choices:
    """Among `components`, those at least `least` times as likely as each patch's best.

    Log-likelihoods are divided by `softness` first. With least = 1, each patch gets one component, in order.
    """
    scores = np.empty((len(components), -(-len(places) // BATCH) * BATCH), np.float32)
    _score(pixels, places, gaussians, components, Batch.of(gaussians), scores)
    patches, rows, shares = _likely(scores, len(places), float(softness), float(least))
    return Choices(patches, components[rows], shares)


def choose_from_lists(
    pixels: Array, places: Array, gaussians: Gaussians, lists: Array, labels: Array, softness: float, least: float
) -> Choices:
    """`choose`, where patch i considers only the components in lists[labels[i]]."""
    order = np.argsort(labels.astype(np.uint16), kind="stable")
    parts = []
    for components, members in zip(lists, np.split(order, np.cumsum(np.bincount(labels))[:-1]), strict=False):
        if len(members):
            part = choose(pixels, places[members], gaussians, np.ascontiguousarray(components), softness, least)
            parts.append(part._replace(patches=members[part.patches]))
    return Choices(*(np.concatenate(values) for values in zip(*parts, strict=True)))


class Search(NamedTuple):
    """How hard to look for each patch's components."""

    breadth: int = 32
    """How much of a shortlist is scored."""

    tolerance: float = 0.3
    """See `under_noise`."""

    softness: float = 1.0
    least: float = 1.0
    """See `choose`."""

    def __call__(self, pixels: Array, places: Array, prior: Prior, contrast: float, noise: float) -> Choices:
        """The fine components of the patches at `places` in a canvas's pixels, which hold noise of this variance."""
        coarse, fine = (under_noise(level, contrast, noise, self.tolerance) for level in (prior.coarse, prior.fine))
        labels = choose(pixels, places, coarse, np.arange(len(coarse.tail))).components
        lists = prior.shortlists[:, : self.breadth]
        return choose_from_lists(pixels, places, fine, lists, labels, self.softness, self.least)
