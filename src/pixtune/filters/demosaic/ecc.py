"""Exploitation of inter-colour correlation (Jaiswal, Au, Jakhetiya, Yuan and Yang, 2014)."""

from dataclasses import dataclass

import numpy as np

from pixtune.core.boxes import block_means
from pixtune.core.context import Context
from pixtune.core.frame import Frame
from pixtune.core.types import Array, Maps, Planes
from pixtune.filters.demosaic.base import Demosaicer
from pixtune.filters.demosaic.residual import residual_interpolation
from pixtune.filters.demosaic.sheet import Sheet
from pixtune.filters.demosaic.stencils import LINEAR, separable

_BLOCK = 6


def _block_sums(sheet: Sheet, values: Array) -> Array:
    """At each pixel, in proportion, the sum over its block. Blocks start at the whole image's corner."""
    before = [start % _BLOCK for start in sheet.origin]
    means = block_means(np.pad(values.reshape(sheet.shape), [(count, _BLOCK) for count in before]), _BLOCK)
    spread = means.repeat(_BLOCK, axis=0).repeat(_BLOCK, axis=1)[before[0] :, before[1] :]
    return spread[: sheet.shape[0], : sheet.shape[1]].reshape(-1)


@dataclass(frozen=True)
class Ecc(Demosaicer):
    """Bilinear red and blue, plus the share of green's detail that best explains a first estimate in each block."""

    name = "ecc"

    def reach(self, context: Context) -> int:
        return 32

    def run(self, frame: Frame, maps: Maps) -> Planes:
        sheet = Sheet.of(frame, self.reach(frame.context))
        red, green, blue = residual_interpolation(sheet)

        def colour(estimate: Array, sites: Array) -> Array:
            smooth = separable(sheet.samples * sites, sheet.axes, LINEAR)
            detail = green - separable(green * sites, sheet.axes, LINEAR)
            share = _block_sums(sheet, (estimate - smooth) * detail) / (_block_sums(sheet, detail * detail) + 1e-12)
            return smooth + share.clip(0, 1) * detail

        red, blue = map(colour, (red, blue), sheet.red_and_blue)
        return sheet.to_planes(red, green, blue)
