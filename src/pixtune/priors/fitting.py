"""`train_prior`: grow a mixture by splitting its components, with EM after each round."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from pixtune.core.arrays import ChannelAxis
from pixtune.core.errors import PixtuneError
from pixtune.core.progress import progress_bar
from pixtune.core.types import Array
from pixtune.priors.drawing import Source, draw_patches
from pixtune.priors.em import Patches, best_components, expect, maximise
from pixtune.priors.mixture import Mixture
from pixtune.priors.prior import MAX_SIDE, Prior
from pixtune.priors.scoring import Choices, likeliest, under_noise
from pixtune.tiling.threads import run_all, serial_blas

MAX_COMPONENTS = 1024
MAX_PATCHES = 10_000_000
_RANK = 80
_COARSE = 16
_STEPS_A_ROUND, _LAST_STEPS = 5, 12
_PATCHES_A_COMPONENT = 2500  # enough while the mixture is still growing
_NOISE_LEVELS = (0.01, 0.02, 0.04, 0.08, 0.16)  # of the contrast, at which shortlists must serve


def train_prior(
    images: Sequence[ArrayLike],
    *,
    components: int = 200,
    patch_size: int | None = None,
    patches: int = 1_000_000,
    grey: bool = False,
    seed: int = 0,
    channel_axis: ChannelAxis = "auto",
    workers: int | None = None,
    progress: bool = True,
) -> Prior:
    """Fit a Gaussian mixture to patches of clean images, all grey or all colour, for EPLL to use.

    The memory needed is that of the patches, 4 bytes a value, however many and large the images are.

    Parameters
    ----------
    patch_size
        The side of a patch: by default 8 for grey and 7 for colour.
    patches
        How many are drawn at random, turned and mirrored.
    grey
        Fit a grey prior to the mean of colour images' channels.
    """
    sources = ((f"image {number}", image, channel_axis) for number, image in enumerate(images))
    return fit_prior(sources, len(images), components, patch_size, patches, grey, seed, workers, progress)


def fit_prior(
    sources: Iterable[Source],
    images: int,
    components: int,
    patch_size: int | None,
    patches: int,
    grey: bool,
    seed: int,
    workers: int | None,
    progress: bool,
) -> Prior:
    """`train_prior`, for images that are read as they are needed."""
    if not 1 <= components <= MAX_COMPONENTS or not 50 * components <= patches <= MAX_PATCHES:
        raise PixtuneError(
            f"a prior needs 1 to {MAX_COMPONENTS} components, and from 50 patches a component up to {MAX_PATCHES:,}"
        )
    if patch_size is not None and not 2 <= patch_size <= MAX_SIDE:
        raise PixtuneError(f"patch_size must lie between 2 and {MAX_SIDE}, not {patch_size}")
    rng = np.random.default_rng(seed)
    with progress_bar(progress) as advance, serial_blas():
        advance(0, "drawing patches")
        data = draw_patches(sources, images, patches, patch_size, grey, rng)
        counts = sorted({math.ceil(components / 2**halvings) for halvings in range(12)})
        plan = [
            (count, min(len(data.rows), max(count, 8) * _PATCHES_A_COMPONENT))
            for count in counts
            for _ in range(_STEPS_A_ROUND)
        ]
        plan = plan[_STEPS_A_ROUND:] + [(components, len(data.rows))] * _LAST_STEPS
        labels = np.zeros(min(len(data.rows), 8 * _PATCHES_A_COMPONENT), np.int64)
        coarse = mixture = maximise(data, _certain(labels), 1, _RANK, workers)
        for done, (count, used) in enumerate(plan):
            advance(sum(size for _, size in plan[:done]) / sum(size for _, size in plan), f"{count} components")
            if used > len(labels):
                labels = np.concatenate([labels, _likeliest(data, np.arange(len(labels), used), mixture, 0.0, workers)])
            if count > len(mixture.weights):
                labels = _split(data, labels, mixture, count)
                mixture = maximise(data, _certain(labels), count, _RANK, workers)
            choices = expect(data, mixture, labels, rng, workers)
            labels, mixture = best_components(choices), maximise(data, choices, count, _RANK, workers)
            coarse = mixture if count <= _COARSE else coarse
        return Prior.of(mixture, coarse, _shortlists(data, mixture, coarse, rng, workers))


def _certain(labels: Array) -> Choices:
    return Choices(np.arange(len(labels)), labels, np.ones(len(labels), np.float32))


def _likeliest(data: Patches, numbers: Array, mixture: Mixture, noise: float, workers: int | None) -> Array:
    gaussians = under_noise(mixture, 1.0, noise, 1.0)
    parts = np.array_split(numbers * data.size, len(numbers) // 4096 + 1)
    return np.concatenate(run_all(lambda part: likeliest(data.pixels, part, gaussians), parts, workers))


def _split(data: Patches, labels: Array, mixture: Mixture, count: int) -> Array:
    """Halve components until there are `count`, by which of their two leading vectors a patch leans to.

    Those go first that hold the most patches and the most detail: noise hides the differences between the rest.
    """
    labels = labels.copy()
    worth = mixture.weights * np.sqrt(np.log1p(mixture.variances / _NOISE_LEVELS[2] ** 2).sum(axis=1))
    worth = np.concatenate([worth, np.zeros(count - len(worth))])
    for new in range(len(mixture.weights), count):
        parent = int(np.argmax(worth))
        members = np.flatnonzero(labels == parent)
        worth[[parent, new]] = worth[parent] / 2
        if len(members) > 1:
            rows = data.rows[members]
            leading = np.linalg.eigh(rows[:4096].T @ rows[:4096])[1][:, -2:]
            angles = np.arctan2(*np.abs(rows @ leading).T)
            labels[members[np.argsort(angles)[: len(members) // 2]]] = new
    return labels


def _shortlists(data: Patches, fine: Mixture, coarse: Mixture, rng: np.random.Generator, workers: int | None) -> Array:
    """For each coarse component, the fine ones in the order of how often its noisy patches choose them."""
    votes = np.zeros((len(coarse.weights), len(fine.weights)))
    noisy = Patches(min(len(data.rows), 30_000), data.side, data.channels)
    numbers = np.arange(len(noisy.rows))
    for sigma in _NOISE_LEVELS:
        clean = data.rows[rng.integers(len(data.rows), size=len(numbers))]
        noisy.rows[:] = clean + sigma * rng.standard_normal(clean.shape, np.float32)
        np.add.at(votes, tuple(_likeliest(noisy, numbers, level, sigma**2, workers) for level in (coarse, fine)), 1)
    return np.argsort(-votes, axis=1, kind="stable")
