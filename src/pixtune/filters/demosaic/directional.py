"""A quick relative of residual interpolation."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from pixtune.core.context import Context
from pixtune.core.frame import Frame
from pixtune.core.jit import kernel
from pixtune.core.types import Array, Maps, Planes
from pixtune.filters.demosaic.base import Demosaicer
from pixtune.filters.demosaic.residual import directional_mean, one_sided
from pixtune.filters.demosaic.sheet import Sheet, choose
from pixtune.filters.demosaic.stencils import CUBIC, LINEAR, along, box, laplacian, neighbour_mean, separable

_SHORT, _LONG = one_sided(0.8), one_sided(4)
_SHARP = tuple(0.7 * np.array(CUBIC) + 0.3 * np.pad(LINEAR, 2))
_DETAIL_GAIN = np.float32(0.85 / 4)
# Where detail has less energy than these, the colours are taken to share it.
_LINE_FLOOR, _PLANE_FLOOR = np.float32(300), np.float32(1000)


@kernel
def _products(own: Array, missing: Array, green: Array, out: Array) -> None:
    """From the detail of each pixel's own colour and of the line's other one: green², other² and their product."""
    greens, others, products = out[0], out[1], out[2]
    for at in range(len(own)):
        first, second = own[at] * own[at], missing[at] * missing[at]
        greens[at], others[at] = (first, second) if green[at] else (second, first)
        products[at] = own[at] * missing[at]


@kernel
def _estimate(sums: Array, own: Array, gap: Array, green: Array, caution: float, out: Array) -> None:
    """`gap` is the mean of a pixel's neighbours less the pixel. `out` gets the colour difference and the trust."""
    greens, others, products, differences, trusts = sums[0], sums[1], sums[2], out[0], out[1]
    one, two = np.float32(1), np.float32(2)
    for at in range(len(own)):
        first, second = greens[at], others[at]
        slope = (products[at] + _LINE_FLOOR) / ((first if green[at] else second) + _LINE_FLOOR)
        change = gap[at] + _DETAIL_GAIN * min(max(slope, -two), two) * own[at]
        differences[at] = -change if green[at] else change
        unequal = (first - second) / (first + second + _LINE_FLOOR)
        trusts[at] = one / (one + np.float32(caution) * unequal * unequal)


def _along_lines(sheet: Sheet, step: int, across: int, caution: float) -> Array:
    """Green less the other colour of each line, and from 0 to 1 how far that difference can be trusted to hold."""
    own, terms = laplacian(sheet.samples, step), np.empty((3, len(sheet.samples)), np.float32)
    _products(own, neighbour_mean(own, step), sheet.green, terms)
    gap = along(sheet.samples, step, (0.5, -1.0, 0.5))
    _estimate(box(terms, {step: 4, 2 * across: 1}), own, gap, sheet.green, float(caution), terms)
    return terms[:2]


def _green(sheet: Sheet, caution: float) -> Array:
    lines = {step: _along_lines(sheet, step, across, caution) for step, across in (sheet.axes, sheet.axes[::-1])}

    def mean(values: Array, step: int) -> Array:
        return choose(lines[abs(step)][1], along(values, step, _LONG), along(values, step, _SHORT))

    differences = [difference for difference, _ in lines.values()]
    return sheet.samples + sheet.not_green * directional_mean(sheet, differences, mean, radius=1, floor=1)


def directional(sheet: Sheet, caution: float) -> tuple[Array, Array, Array]:
    green = _green(sheet, caution)
    guide, target = (laplacian(plane, *sheet.axes) for plane in (green, sheet.samples))
    window = {2 * step: 2 for step in sheet.axes}
    slope = (box(guide * target, window) + _PLANE_FLOOR) / (box(guide * guide, window) + _PLANE_FLOOR)

    def colour(sites: Array) -> Array:
        result = green - separable(green * sites, sheet.axes, _SHARP)
        result *= separable(slope * sites, sheet.axes, LINEAR)
        result += separable(sheet.samples * sites, sheet.axes, _SHARP)
        return result

    red, blue = map(colour, sheet.red_and_blue)
    return red, green, blue


@dataclass(frozen=True)
class Directional(Demosaicer):
    """Each colour is interpolated, and gets a better known colour's detail times the local slope between the two."""

    name = "directional"
    caution: Annotated[float, Meta(ge=0, le=1e6)] = 12
    """How soon colour differences are averaged over fewer pixels where the colours' detail is unequal."""

    def reach(self, context: Context) -> int:
        return 18

    def run(self, frame: Frame, maps: Maps) -> Planes:
        sheet = Sheet.of(frame, self.reach(frame.context))
        return sheet.to_planes(*directional(sheet, self.caution))
