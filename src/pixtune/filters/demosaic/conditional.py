"""Demosaicing under the colour prior: each patch becomes its conditional mean, given the samples in it."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from pixtune.core.context import Context
from pixtune.core.frame import Frame
from pixtune.core.jit import kernel
from pixtune.core.lanes import LANES, load, store
from pixtune.core.products import ROWS, multiply
from pixtune.core.types import Array, Maps, Planes
from pixtune.filters.demosaic.base import WHITE, Demosaicer
from pixtune.filters.demosaic.directional import Directional
from pixtune.filters.demosaic.sheet import Sheet, choose
from pixtune.filters.prior_filter import PriorFilter
from pixtune.patches.canvas import Canvas, add_patches, tapered_window, turn
from pixtune.priors.mixture import Mixture
from pixtune.priors.scoring import BATCH, Batch, Choices, Search, batch_end, load_batch, under_noise

_GUIDE_NOISE = 16.0  # the variance of a first estimate's error
_SAMPLE_NOISE = 0.1
_MEAN_SHARE = 0.05  # the variance of a patch's mean about the first estimate's, over that of its detail
_LEAST_ERROR = 0.3
_TAPER = 0.4


class _Regressions(NamedTuple):
    """For patches that start on red."""

    measured: Array
    """Where the samples are among a patch's values."""

    matrices: Array
    """(components, samples, values): minus what each sample adds to each value."""

    windows: Array
    """(components, values): each value's weight among overlapping patches, which is how sure it is."""


@lru_cache(maxsize=2)
def _regressions(mixture: Mixture) -> _Regressions:
    pixels = np.arange(mixture.side**2)
    measured = 3 * pixels + pixels // mixture.side % 2 + pixels % mixture.side % 2
    covariances = mixture.covariances() * WHITE**2
    same_colour = np.tile(np.eye(3), (len(pixels), len(pixels)))
    covariances += _MEAN_SHARE * covariances.diagonal(0, 1, 2).mean(axis=1)[:, None, None] * same_colour
    cross = covariances[:, measured]
    matrices = np.linalg.solve(cross[:, :, measured] + _SAMPLE_NOISE * np.eye(len(pixels)), cross)
    errors = covariances.diagonal(0, 1, 2) - (matrices * cross).sum(axis=1)
    windows = np.pad(1 / (errors + _LEAST_ERROR), ((0, 0), (0, LANES)))
    windows *= tapered_window(mixture.side, 3, _TAPER)
    matrices = np.pad(-matrices, ((0, 0), (0, 0), (0, -mixture.size % ROWS)))
    return _Regressions(measured, matrices.astype(np.float32), windows.astype(np.float32))


@kernel
def _add_means(
    pixels: Array, places: Array, side: int, choices: Choices, regressions: _Regressions, batch: Batch, out: Array
) -> None:
    """`choices` are sorted by component, and `places` follows them. `out` is the sums and the cover."""
    _, count, size = regressions.matrices.shape
    samples = np.empty((count, BATCH), np.float32)
    first = 0
    while first < len(places):
        component, last = choices.components[first], batch_end(choices.components, first)
        load_batch(pixels, places[first:last], side, batch)
        for lanes in range(0, BATCH, LANES):
            for sample in range(count):
                store(
                    samples, sample * BATCH + lanes, load(batch.columns, regressions.measured[sample] * BATCH + lanes)
                )
            for value in range(size):
                store(batch.columns, value * BATCH + lanes, load(batch.means, value % 3 * BATCH + lanes))
        matrix = regressions.matrices, component * count * size, 1, size
        multiply(matrix, (samples, 0, BATCH), (batch.columns, 0, BATCH), (size, count, BATCH), True)
        turn(batch.columns, size, BATCH, batch.rows)
        shares, window = choices.shares[first:last], regressions.windows[component]
        add_patches(batch.rows, places[first:last], shares, window, side, out[0], out[1])
        first = last


@dataclass(frozen=True)
class ConditionalMean(Demosaicer, PriorFilter):
    """A first estimate picks each patch's components of the prior: an earlier stage's result, else `directional`."""

    name = "conditional-mean"
    breadth: Annotated[int, Meta(ge=1, le=256)] = 32
    """How many components are tried for a patch."""

    sparse: bool = False
    """Patches start on every second red sample, not on every one."""

    def reach(self, context: Context) -> int:
        return self.prior_for(3).side - 1 + Directional().reach(context)

    def run(self, frame: Frame, maps: Maps) -> Planes:
        prior = self.prior_for(3)
        sheet = Sheet.of(frame, prior.side - 1)
        guide = frame.source(-1) if len(frame.source(-1)) == 3 else Directional().run(replace(frame, wanted=None), {})
        canvas = Canvas.of(choose(sheet.sites, sheet.samples, sheet.flatten(guide)).reshape(3, *sheet.shape), 0)
        rows, columns = np.mgrid[tuple(slice(0, length - prior.side + 1, 2) for length in sheet.shape)]
        kept = (rows + columns + sum(sheet.origin)) // 2 % (1 + self.sparse) == 0
        places = canvas.places(rows[kept] + prior.side // 2, columns[kept] + prior.side // 2, prior.side)
        search = Search(self.breadth, tolerance=0.5, softness=8, least=0.15)
        choices = search(canvas.pixels, places, prior, WHITE, _GUIDE_NOISE).by_component()
        batch = Batch.of(under_noise(prior.fine, WHITE, _GUIDE_NOISE, search.tolerance))
        out = np.zeros((2, *canvas.pixels.shape), np.float32)
        _add_means(canvas.pixels, places[choices.patches], prior.side, choices, _regressions(prior.fine), batch, out)
        return sheet.to_planes(*choose(sheet.sites, sheet.samples, canvas.average(*out).reshape(3, -1)))
