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
_COARSE_SLACK = 3  # a shortlist forgives a near miss, so the coarse Gaussians may be flattened more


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
def batch_end(labels: Array, first: int) -> int:
    """Where a batch that starts at `first` ends, if all its labels are to be the same."""
    last = first + 1
    while last < min(len(labels), first + BATCH) and labels[last] == labels[first]:
        last += 1
    return last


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


class Choices(NamedTuple):
    """One entry for each likely pair of a patch and a component. A patch's shares sum to 1; its best is first."""

    patches: Array
    components: Array
    shares: Array

    def by_component(self) -> "Choices":
        order = np.argsort(self.components.astype(np.uint16), kind="stable")
        return Choices(*(values[order] for values in self))


@kernel
def _keep_likely(
    scores: Array, lane: int, patch: int, listed: Array, slack: tuple[float, float], out: Choices, used: int
) -> int:
    """Append the patch's best component, and other likely ones. Returns the new length."""
    softness, least = slack
    best, margin = 0, -softness * np.log(least)
    for row in range(len(listed)):
        best = row if scores[row, lane] > scores[best, lane] else best
    first, summed = used, 1.0
    out.patches[used], out.components[used], out.shares[used] = patch, listed[best], 1
    used += 1
    for row in range(len(listed) if margin > 0 else 0):
        behind = scores[best, lane] - scores[row, lane]
        if behind < margin and row != best and used - first < int(1 / least):
            out.patches[used], out.components[used], out.shares[used] = patch, listed[row], np.exp(-behind / softness)
            summed += out.shares[used]
            used += 1
    for at in range(first, used):
        out.shares[at] /= summed
    return used


@kernel
def _choose(
    pixels: Array,
    places: Array,
    order: Array,
    labels: Array,
    lists: Array,
    gaussians: Gaussians,
    slack: tuple[float, float],
    batch: Batch,
    out: Choices,
) -> int:
    """`places` and `labels` are sorted by label; `order` holds their numbers before the sort."""
    distances, scores = np.empty(BATCH, np.float32), np.empty((lists.shape[1], BATCH), np.float32)
    first = used = 0
    while first < len(places):
        last, listed = batch_end(labels, first), lists[labels[first]]
        load_batch(pixels, places[first:last], gaussians.side, batch)
        for row in range(len(listed)):
            project(gaussians, listed[row], batch, distances)
            for lanes in range(0, BATCH, LANES):
                score = spread(gaussians.constants, listed[row]) - splat(0.5) * load(distances, lanes)
                store(scores, row * BATCH + lanes, score)
        for patch in range(first, last):
            used = _keep_likely(scores, patch - first, order[patch], listed, slack, out, used)
        first = last
    return used


def choose(
    pixels: Array,
    places: Array,
    gaussians: Gaussians,
    lists: Array,
    labels: Array,
    softness: float = 1,
    least: float = 1,
) -> Choices:
    """For patch i, the components in lists[labels[i]] that are more than `least` times as likely as the best.

    Log-likelihoods are divided by `softness` first. A patch gets at most 1 / least components.
    """
    order = np.argsort(labels.astype(np.uint16), kind="stable")
    room = len(places) * min(lists.shape[1], int(1 / least))
    out = Choices(np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.float32))
    lists, batch = np.ascontiguousarray(lists), Batch.of(gaussians)
    used = _choose(
        pixels, places[order], order, labels[order], lists, gaussians, (float(softness), float(least)), batch, out
    )
    return Choices(*(values[:used] for values in out))


def likeliest(pixels: Array, places: Array, gaussians: Gaussians) -> Array:
    """Each patch's best component of all."""
    everything = np.arange(len(gaussians.tail))[None]
    return choose(pixels, places, gaussians, everything, np.zeros(len(places), np.int64)).components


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
        labels = likeliest(pixels, places, under_noise(prior.coarse, contrast, noise, _COARSE_SLACK * self.tolerance))
        fine = under_noise(prior.fine, contrast, noise, self.tolerance)
        return choose(pixels, places, fine, prior.shortlists[:, : self.breadth], labels, self.softness, self.least)
