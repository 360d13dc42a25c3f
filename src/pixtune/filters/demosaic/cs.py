"""Demosaicing with contour stencils (Getreuer, 2012): total variation on a graph, by split Bregman."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from pixtune.core.colour import OPPONENT
from pixtune.core.context import Context
from pixtune.core.frame import Frame
from pixtune.core.jit import kernel
from pixtune.core.lanes import LANES, aligned_zeros, load, splat, store
from pixtune.core.types import Array, Maps, Planes
from pixtune.filters.demosaic.base import WHITE, Demosaicer
from pixtune.filters.demosaic.contours import link_weights, neighbour_steps
from pixtune.filters.demosaic.residual import bilinear
from pixtune.filters.demosaic.sheet import Sheet, choose

_LUMINANCE_THRESHOLD = WHITE / 4
_CHROMINANCE_THRESHOLD = 1.8 * _LUMINANCE_THRESHOLD
_FIDELITY = 4 / (1 + 4)  # μ / (1 + μ)
_LEAST_NORM = np.float32(1e-4)  # a norm of zero could never grow again


@kernel
def _shrink(
    image: Array, squares: Array, steps: Array, norms: Array, bregman: Array, energy: Array, pull: Array
) -> None:
    """Shrink each link's colour difference, and add what the link asks of its two ends to `pull`.

    `squares` are the links' squared weights, and `norms` each pixel's luminance and chrominance norms from the
    last iteration. `energy` gets each channel's part of the new squared norms.
    """
    length, edge = image.shape[1], steps.max() + LANES - 1
    for at in range(edge, length - edge, LANES):
        for channel in range(3):
            here = channel * length + at
            threshold = splat(_CHROMINANCE_THRESHOLD if channel else _LUMINANCE_THRESHOLD)
            norm, value = load(norms, min(channel, 1) * length + at), load(image, here)
            summed = own = splat(0.0)
            for link in range(8):
                square, slot = load(squares, link * length + at), 24 * at + (8 * channel + link) * LANES
                other = here + steps[link]
                whole = value - load(image, other) + load(bregman, slot)
                shrunk = whole * norm / (norm + threshold * square)
                store(bregman, slot, whole - shrunk)
                summed += square * shrunk * shrunk
                asked = shrunk + shrunk - whole
                own += asked
                store(pull, other, load(pull, other) - asked)
            store(pull, here, load(pull, here) + own)
            store(energy, here, summed)


@kernel
def _sweep(image: Array, steps: Array, pull: Array, samples: Array, wanted: Array, width: int) -> None:
    """One Gauss–Seidel pass over each of the four sub-lattices. `wanted` is the samples less their Bregman term."""
    length, alternate = image.shape[1], (np.arange(LANES + 1) % 2).astype(np.float32)
    means = np.empty((3, LANES), np.float32)
    for site in range(4):
        row, column = divmod(site, 2)
        colour, chosen = row + column, load(alternate, 1 - column)
        for start in range((2 + row) * width, length - 2 * width, 2 * width):
            for at in range(start, start + width, LANES):
                measured = splat(0.0)
                for channel in range(3):
                    here = channel * length + at
                    mean = splat(0.5) * load(pull, here)
                    for link in range(8):
                        mean += load(image, here + steps[link])
                    mean *= splat(1 / 8)
                    store(means, channel * LANES, mean)
                    measured += splat(OPPONENT[channel, colour]) * mean
                change = splat(_FIDELITY) * (load(wanted, at) - measured)
                store(wanted, at, load(wanted, at) + chosen * (load(samples, at) - measured - change))
                for channel in range(3):
                    old = load(image, channel * length + at)
                    new = load(means, channel * LANES) + splat(OPPONENT[channel, colour]) * change
                    store(image, channel * length + at, old + chosen * (new - old))


@dataclass(frozen=True)
class Cs(Demosaicer):
    """The colour image that agrees with the mosaic and varies least along its contours."""

    name = "cs"
    iterations: Annotated[int, Meta(ge=1, le=250)] = 28
    """A fixed count replaces the published test of the whole image's change, which a tile cannot make."""

    def reach(self, context: Context) -> int:
        return 20

    def run(self, frame: Frame, maps: Maps) -> Planes:
        sheet = Sheet.of(frame, self.reach(frame.context))
        steps, squares = neighbour_steps(sheet), link_weights(sheet) ** 2
        image, wanted = OPPONENT @ bilinear(sheet, sheet.samples), sheet.samples.copy()
        energy = np.zeros_like(image)
        for step, square in zip(steps, squares, strict=True):
            energy += square * (image - np.roll(image, -step, axis=1)) ** 2
        bregman = aligned_zeros((24 * len(wanted),))
        for _ in range(self.iterations):
            norms, pull = np.sqrt([energy[0], energy[1] + energy[2]]) + _LEAST_NORM, np.zeros_like(image)
            _shrink(image, squares, steps, norms, bregman, energy, pull)
            _sweep(image, steps, pull, sheet.samples, wanted, sheet.shape[1])
        return sheet.to_planes(*choose(sheet.sites, sheet.samples, OPPONENT.T @ image))
