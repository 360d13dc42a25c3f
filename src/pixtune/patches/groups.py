"""Wiener filtering of groups of similar patches, with each group's covariance taken from a guide.

This is the second step of non-local Bayes (Lebrun, Buades and Morel, 2013).
"""

from typing import NamedTuple

import numpy as np

from pixtune.core.jit import kernel
from pixtune.core.lanes import LANES, aligned_zeros, load, splat, store, transpose, whole_lanes
from pixtune.core.products import ROWS, multiply
from pixtune.core.solving import solve_in_place
from pixtune.core.types import Array, Planes
from pixtune.patches.canvas import Canvas, add_patches, copy_patches, first_lanes, tapered_window

_TAPER = 0.7
_RESOLUTION = 2e-6  # of a covariance's trace: float32 cannot factorise with less on the diagonal


class GroupSettings(NamedTuple):
    """One value a group."""

    noise: Array
    """The variance that the Wiener filter assumes."""

    trust: Array
    """How much of the group's mean comes from the guide rather than from the noisy patches."""

    share: Array
    """The weight of the group's patches in the result."""


@kernel
def _centre(guides: Array, noisy: Array, size: int, trust: float, mean: Array) -> None:
    """Take the mean patch from each row, and clear what lies past `size`."""
    line, each = guides.shape[1], splat(1 / len(guides))
    for x in range(0, size, LANES):
        guide_mean = noisy_mean = splat(0.0)
        for at in range(x, guides.size, line):
            guide_mean += load(guides, at)
            noisy_mean += load(noisy, at)
        guide_mean *= each
        noisy_mean = noisy_mean * each * splat(1 - trust) + guide_mean * splat(trust)
        store(mean, x, noisy_mean)
        inside = first_lanes(size - x)
        for at in range(x, guides.size, line):
            store(guides, at, (load(guides, at) - guide_mean) * inside)
            store(noisy, at, (load(noisy, at) - noisy_mean) * inside)


@kernel
def _filter_groups(
    guide: Array,
    pixels: Array,
    places: Array,
    side: int,
    settings: GroupSettings,
    window: Array,
    room: tuple[Array, Array, Array],
    out: Array,
) -> None:
    """result = y − noise·(C + noise·I)⁻¹·(y − mean), for the patches y of each row of `places`."""
    guides, noisy, system = room
    count, size, line, wide = places.shape[1], side * side * pixels.shape[2], guides.shape[1], system.shape[1]
    rows, start = -(-size // ROWS) * ROWS, wide - count
    mean, shares = np.empty(line, np.float32), np.empty(count, np.float32)
    for group in range(len(places)):
        copy_patches(guide, places[group], side, guides)
        copy_patches(pixels, places[group], side, noisy)
        _centre(guides, noisy, size, settings.trust[group], mean)
        for row in range(0, rows, ROWS):
            first = row // LANES * LANES
            upper = system, row * wide + first, wide
            multiply((guides, row, 1, line), (guides, first, line), upper, (ROWS, count, start - first), False)
        noise, trace = settings.noise[group] * count, 0.0
        for row in range(rows):
            trace += system[row, row]
        diagonal = max(noise, _RESOLUTION * trace)
        for row in range(rows):
            system[row, row] += diagonal
        for patch in range(0, count, LANES):
            for x in range(0, size, LANES):
                transpose(noisy, patch * line + x, line, system, x * wide + start + patch, wide)
        solve_in_place(system, rows, start, count, diagonal)
        for x in range(0, size, LANES):
            for patch in range(0, count, LANES):
                transpose(system, x * wide + start + patch, wide, guides, patch * line + x, line)
            for at in range(x, noisy.size, line):
                store(noisy, at, load(noisy, at) - splat(noise) * load(guides, at) + load(mean, x))
        shares[:] = settings.share[group]
        add_patches(noisy, places[group], shares, window, side, out[0], out[1])


def filter_groups(
    noisy: Planes, guide: Planes, rows: Array, columns: Array, side: int, margin: int, settings: GroupSettings
) -> Planes:
    """`rows` and `columns` are (groups, a multiple of LANES). No patch lies more than `margin` outside the planes.

    The channels of a patch are filtered as one vector.
    """
    canvas = Canvas.of(noisy, margin)
    count, size = rows.shape[1], whole_lanes(side * side * len(noisy))
    room = (
        aligned_zeros((count, size + LANES)),
        aligned_zeros((count, size + LANES)),
        aligned_zeros((size, size + count)),
    )
    out = np.zeros((2, *canvas.pixels.shape), np.float32)
    window, places = tapered_window(side, len(noisy), _TAPER), canvas.places(rows, columns, side)
    _filter_groups(Canvas.of(guide, margin).pixels, canvas.pixels, places, side, settings, window, room, out)
    return canvas.average(out[0], out[1])
