"""Adaptive residual interpolation (Monno, Kiku, Tanaka and Okutomi, 2015 and 2017)."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from pixtune.core.boxes import gaussian_taps
from pixtune.core.context import Context
from pixtune.core.frame import Frame
from pixtune.core.types import Array, Maps, Planes
from pixtune.filters.demosaic.base import Demosaicer
from pixtune.filters.demosaic.fitting import LocalFit
from pixtune.filters.demosaic.residual import corrected, line_estimates
from pixtune.filters.demosaic.sheet import Sheet, choose
from pixtune.filters.demosaic.stencils import CUBIC, difference, laplacian, separable

Track = tuple[Array, Array]
"""An estimate, and its cost at each pixel."""

_GAUSSIAN = tuple(gaussian_taps(2, 2))


def _tracks(steps: tuple[int, int]) -> Iterable[tuple[tuple[int, int], bool]]:
    """Each direction (along, across), with slopes from values and with slopes from Laplacians."""
    return product((steps, steps[::-1]), (True, False))


def _merge(tracks: Iterable[Track]) -> Array:
    estimates, costs = map(np.stack, zip(*tracks, strict=True))
    weights = 1 / (costs + np.float32(1e-10))
    return (weights * estimates).sum(axis=0) / weights.sum(axis=0)


def _misfit(residuals: Array, step: int) -> Array:
    """The local size of each residual, and of its change along a step."""
    return np.abs([residuals, difference(residuals, step)])


def _cost(sheet: Sheet, misfit: Array) -> Array:
    size, change = separable(misfit, sheet.axes, _GAUSSIAN)
    return size * size * change


def _green_track(sheet: Sheet, steps: tuple[int, int], by_values: bool, passes: int, quick: bool) -> Track:
    """Predict green and each line's other colour from one another in growing windows; keep each pixel's best."""
    step, across = steps
    green, other = line_estimates(sheet, step)
    # Windows that take every second line keep the two kinds of line apart without masks, so one fit serves both.
    lines = (np.ones_like(green),) if quick else sheet.lines(step)
    best, lowest = green.copy(), np.full_like(green, np.inf)
    for growth in range(passes):
        length, breadth = (2 + growth, 1 + growth) if by_values else (4 + growth, growth)
        window = {step: length, 2 * across: (breadth + 1) // 2} if quick else {step: length, across: breadth}
        predicted = np.zeros((2, len(green)), np.float32)
        for line in lines:
            fit = LocalFit.of(other, green, line, window)
            for out, way, sites in zip(predicted, (fit, fit.reversed()), (sheet.green, sheet.not_green), strict=True):
                curves = None if by_values else (laplacian(way.guide, step) * line * sites, laplacian(way.target, step))
                out += line * way.predict(curves)
        cost = _cost(sheet, _misfit(green - predicted[0], step) + _misfit(other - predicted[1], step))
        green = corrected(predicted[0], sheet.samples, sheet.green, step)
        other = corrected(predicted[1], sheet.samples, sheet.not_green, step)
        best = choose((cost < lowest).astype(np.float32), green, best)
        np.minimum(lowest, cost, out=lowest)
    return best, lowest


def _green(sheet: Sheet, passes: int, quick: bool) -> Array:
    # The authors' program, whose figures are the published ones, wipes the red estimate of the column/Laplacian
    # track after every pass. That track then keeps its first pass, so the others need not run.
    tracks = (
        _green_track(sheet, steps, by_values, passes if by_values or steps == sheet.axes else 1, quick)
        for steps, by_values in _tracks(sheet.axes)
        if by_values or not quick
    )
    return choose(sheet.green, sheet.samples, _merge(tracks))


def _colour_2015(sheet: Sheet, green: Array, sites: Array) -> Array:
    guide, target = (laplacian(plane, *sheet.axes) for plane in (green, sheet.samples))
    prediction = LocalFit.of(green, sheet.samples, sites, dict.fromkeys(sheet.axes, 5)).predict((guide * sites, target))
    return prediction + separable((sheet.samples - prediction) * sites, sheet.axes, CUBIC)


def _extend(sheet: Sheet, green: Array, colours: Array, known: Array, domain: Array, steps: tuple[int, int]) -> Array:
    """Spread red and blue from the sites where each is `known` to the rest of the domain."""

    def track(steps: tuple[int, int], by_values: bool) -> Track:
        step, across = steps
        estimates = corrected(np.zeros_like(colours), colours, known, step)
        lowest = np.full_like(colours, np.inf)
        for growth in range(2):
            window = {step: 2 + growth, across: growth + 2 * by_values}
            predicted = domain * [
                LocalFit.of(green, colour, domain, window).predict(
                    None if by_values else (laplacian(green, step) * sites, laplacian(colour, step))
                )
                for colour, sites in zip(estimates, known, strict=True)
            ]
            red, blue = (_misfit(residual, step) for residual in estimates - predicted)
            # Blue counts twice in its own cost, and the last pass is kept, as in the authors' program.
            np.minimum(lowest, [_cost(sheet, red + blue), _cost(sheet, red + 2 * blue)], out=lowest)
            estimates = corrected(predicted, colours, known, step)
        return estimates, lowest

    return choose(known, colours, _merge(track(*choice) for choice in _tracks(steps)))


@dataclass(frozen=True)
class Ari(Demosaicer):
    """Iterated residual interpolation in four ways, mixed at each pixel by how well each one fits."""

    name = "ari"
    year: Literal[2015, 2017] = 2017
    """In 2015 only green is adaptive."""

    passes: Annotated[int, Meta(ge=1, le=11)] = 11

    quick: bool = False
    """Green comes from the two value tracks alone, and from windows centred on lines of their own colour."""

    def reach(self, context: Context) -> int:
        return 24 if self.quick else 32

    def run(self, frame: Frame, maps: Maps) -> Planes:
        sheet = Sheet.of(frame, self.reach(frame.context))
        green, sites = _green(sheet, self.passes, self.quick), sheet.red_and_blue
        if self.year == 2015:
            red, blue = (_colour_2015(sheet, green, colour) for colour in sites)
        else:
            quincunx = _extend(sheet, green, sheet.samples * sites, sites, sheet.not_green, sheet.diagonals)
            red, blue = _extend(
                sheet, green, quincunx, np.stack([sheet.not_green] * 2), np.ones_like(green), sheet.axes
            )
        return sheet.to_planes(red, green, blue)
