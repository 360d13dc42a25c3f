"""The steps that the residual interpolation methods share (Kiku, Monno, Tanaka and Okutomi)."""

from collections.abc import Callable
from functools import partial

import numpy as np

from pixtune.core.boxes import gaussian_taps
from pixtune.core.types import Array
from pixtune.filters.demosaic.fitting import LocalFit
from pixtune.filters.demosaic.sheet import Sheet, choose
from pixtune.filters.demosaic.stencils import LINEAR, Taps, along, box, difference, neighbour_mean, separable


def bilinear(sheet: Sheet, values: Array) -> Array:
    """Red, green and blue, each interpolated from the values at its own sites."""
    red, green, blue = values * sheet.sites
    green += sum(neighbour_mean(green, step) for step in sheet.axes) / np.float32(2)
    return np.stack([separable(red, sheet.axes, LINEAR), green, separable(blue, sheet.axes, LINEAR)])


def line_estimates(sheet: Sheet, step: int) -> tuple[Array, Array]:
    """Green, and the other colour of each row or column, interpolated linearly along it."""
    between = neighbour_mean(sheet.samples, step)
    return choose(sheet.green, sheet.samples, between), choose(sheet.green, between, sheet.samples)


def corrected(prediction: Array, measured: Array, sites: Array, step: int) -> Array:
    """A prediction plus its residual at the measured sites, interpolated along a step."""
    return prediction + along((measured - prediction) * sites, step, LINEAR)


def one_sided(sigma: float) -> Taps:
    """Half a Gaussian, over a pixel and the next four."""
    half = gaussian_taps(sigma, 4)[4:]
    return (0.0,) * 4 + tuple(half / half.sum())


def directional_mean(
    sheet: Sheet, differences: list[Array], mean: Callable[[Array, int], Array], radius: int, floor: float
) -> Array:
    """Mix colour differences taken along rows and along columns, favouring the sides where they change least.

    `mean` averages differences to one side of each pixel, given the step that leads there.
    """
    mixed, total = np.zeros((2, len(sheet.samples)), np.float32)
    for axis, values in zip(sheet.axes, differences, strict=True):
        change = box(np.abs(difference(values, axis)), dict.fromkeys(sheet.axes, radius))
        calm = 1 / (change * change + np.float32(floor))
        for step in (axis, -axis):
            weight = np.roll(calm, -radius * step)
            mixed += weight * mean(values, step)
            total += weight
    return mixed / total


def _colour_difference(sheet: Sheet, step: int) -> Array:
    green, other = line_estimates(sheet, step)
    result = np.zeros_like(green)
    for line in sheet.lines(step):
        for sign, guide, sites in ((1, other, line * sheet.green), (-1, green, line * sheet.not_green)):
            prediction = LocalFit.of(guide, sheet.samples, sites, {step: 5}).predict(weighted=False)
            result += sign * line * corrected(prediction, sheet.samples, sites, step)
    return result


def residual_interpolation(sheet: Sheet) -> tuple[Array, Array, Array]:
    """Red, green and blue by the method of 2013."""
    differences = [_colour_difference(sheet, step) for step in sheet.axes]
    mean = partial(along, taps=one_sided(1))
    green = sheet.samples + sheet.not_green * directional_mean(sheet, differences, mean, radius=2, floor=1e-12)

    def colour(sites: Array) -> Array:
        prediction = LocalFit.of(green, sheet.samples, sites, dict.fromkeys(sheet.axes, 5)).predict(weighted=False)
        return prediction + separable((sheet.samples - prediction) * sites, sheet.axes, LINEAR)

    red, blue = map(colour, sheet.red_and_blue)
    return red, green, blue
