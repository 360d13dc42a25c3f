"""One pass of patch-wise Wiener filtering under a prior: the patch step of EPLL."""

import math

import numpy as np

from pixtune.core.frame import Frame
from pixtune.core.jit import kernel
from pixtune.core.lanes import LANES, higher, load, splat, spread, store
from pixtune.core.products import multiply
from pixtune.core.types import Array, Map, Planes, Window
from pixtune.patches.canvas import Canvas, add_patches, tapered_window, turn
from pixtune.patches.grid import patch_lattice
from pixtune.priors.prior import Prior
from pixtune.priors.scoring import BATCH, Batch, Choices, Gaussians, Search, batch_end, load_batch, project, under_noise

_TYPICAL = 2.0  # squared Mahalanobis distance a dimension, beyond which a patch is outside the prior's experience


@kernel
def _shrink(gaussians: Gaussians, component: int, channels: int, noises: Array, batch: Batch, scratch: Array) -> None:
    """Replace the batch's columns with their Wiener estimates. `noises` holds one variance a patch."""
    _, room, size = gaussians.vectors.shape
    rank, tail = gaussians.ranks[component], spread(gaussians.tail, component)
    project(gaussians, component, batch, scratch)
    for lanes in range(0, BATCH, LANES):
        # A star a thousand times the scene's contrast fits no component. It is trusted, not flattened.
        surprise = higher(load(scratch, lanes) * splat(1 / (_TYPICAL * size)), splat(1.0))
        noise = load(noises, lanes) / (surprise * surprise)
        tail_gain = tail / (tail + noise)
        for vector in range(rank):
            variance, at = spread(gaussians.variances, component * room + vector), vector * BATCH + lanes
            store(batch.projections, at, load(batch.projections, at) * (tail_gain - variance / (variance + noise)))
        for channel in range(channels):
            mean = load(batch.means, channel * BATCH + lanes)
            for at in range(channel * BATCH + lanes, size * BATCH, channels * BATCH):
                store(batch.columns, at, load(batch.columns, at) * tail_gain + mean)
    vectors = gaussians.vectors, component * room * size, 1, size
    multiply(vectors, (batch.projections, 0, BATCH), (batch.columns, 0, BATCH), (size, rank, BATCH), True)


@kernel
def _filter_patches(
    pixels: Array,
    places: Array,
    noises: Array,
    choices: Choices,
    gaussians: Gaussians,
    window: Array,
    batch: Batch,
    out: Array,
) -> None:
    """`choices` are sorted by component; `places` and `noises` follow them. `out` is the sums and the cover."""
    size, scratch, padded_noises = gaussians.vectors.shape[2], np.empty(BATCH, np.float32), np.ones(BATCH, np.float32)
    first = 0
    while first < len(places):
        component, last = choices.components[first], batch_end(choices.components, first)
        for patch in range(first, last):
            padded_noises[patch - first] = noises[patch]
        load_batch(pixels, places[first:last], gaussians.side, batch)
        _shrink(gaussians, component, pixels.shape[2], padded_noises, batch, scratch)
        turn(batch.columns, size, BATCH, batch.rows)
        add_patches(batch.rows, places[first:last], choices.shares[first:last], window, gaussians.side, out[0], out[1])
        first = last


def wiener_pass(
    frame: Frame,
    planes: Planes,
    prior: Prior,
    *,
    noise: float = 1.0,
    gain: Map | None = None,
    step: float = 3,
    seed: int = 0,
    search: Search = Search(),  # noqa: B008 (a tuple cannot change)
    taper: float = 0.7,
    within: Window | None = None,
) -> Planes:
    """Denoise frame-sized planes that hold white noise of variance `noise`. It reaches side − 1 pixels.

    The frame gives the scene's contrast, and the position that the lattice of patches is keyed to; give each pass
    of an iteration its own `seed`. `gain` scales the variance in the Wiener filter, pixel by pixel. `taper`
    is that of `tapered_window`. Only the result `within` a window is right, if one is given.
    """
    # Quarter octaves are fine enough for the prior, and let images, scales and passes share its scaled form.
    side, contrast = prior.side, 2 ** (round(4 * math.log2(max(frame.context.contrast, 1.0))) / 4)
    rows, columns = patch_lattice(frame, step, side, seed, within)
    canvas = Canvas.of(planes, side)
    places = canvas.places(rows, columns, side)
    choices = search(canvas.pixels, places, prior, contrast, noise).by_component()
    noises = np.full(len(places), noise, np.float32)
    if gain is not None:
        noises *= gain[rows.clip(0, gain.shape[0] - 1), columns.clip(0, gain.shape[1] - 1)]
    gaussians = under_noise(prior.fine, contrast, noise, search.tolerance / 10)
    out = np.zeros((2, *canvas.pixels.shape), np.float32)
    chosen = choices.patches
    _filter_patches(
        canvas.pixels,
        places[chosen],
        noises[chosen],
        choices,
        gaussians,
        tapered_window(side, len(planes), taper),
        Batch.of(gaussians),
        out,
    )
    return canvas.average(out[0], out[1])
