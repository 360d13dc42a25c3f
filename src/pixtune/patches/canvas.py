"""Copying square patches out of an image, and adding them back."""

from typing import Any, NamedTuple

import numpy as np

from pixtune.core.jit import kernel
from pixtune.core.lanes import LANES, load, splat, store, transpose
from pixtune.core.types import Array, Planes

_ONES_THEN_ZEROS = np.repeat(np.array([1, 0], np.float32), LANES)


class Canvas(NamedTuple):
    """Mirrored planes as (height, width, channels), so that a patch's row is one run of values.

    A patch is named by its *place*, the flat index of its first value.
    """

    pixels: Array
    margin: int

    @classmethod
    def of(cls, planes: Planes, margin: int) -> "Canvas":
        padded = np.pad(planes, ((0, 0), (margin, margin), (margin, margin + LANES)), "reflect")
        return cls(np.stack(list(padded), axis=-1), margin)

    def places(self, rows: Array, columns: Array, side: int) -> Array:
        """The places of the patches that start side // 2 before these pixels of the original planes."""
        _, width, channels = self.pixels.shape
        shift = self.margin - side // 2
        return ((rows + shift) * width + columns + shift) * channels

    def average(self, sums: Array, cover: Array) -> Planes:
        """sums / cover as planes without the margin. Where nothing was added, the result is zero."""
        height, width, channels = self.pixels.shape
        out = np.empty((channels, height - 2 * self.margin, width - 2 * self.margin - LANES), np.float32)
        _divide(sums, cover, self.margin, out)
        return out


def tapered_window(side: int, channels: int, taper: float) -> Array:
    """Weights for `add_patches` that fall to exp(−taper) at a patch's edge, where its estimate is worst."""
    profile = np.exp(-taper * np.linspace(-1, 1, side) ** 2)
    return np.pad(np.outer(profile, profile).repeat(channels), (0, LANES)).astype(np.float32)


@kernel
def _divide(sums: Array, cover: Array, margin: int, out: Array) -> None:
    for y in range(out.shape[1]):
        above, below = sums[y + margin, margin:], cover[y + margin, margin:]
        for channel in range(out.shape[0]):
            row, own = out[channel, y], min(channel, cover.shape[2] - 1)
            for x in range(len(row)):
                row[x] = above[x, channel] / max(below[x, own], np.float32(1e-30))


@kernel
def first_lanes(count: int) -> Any:
    """Ones in the first `count` lanes and zeros in the rest."""
    return load(_ONES_THEN_ZEROS, max(LANES - count, 0))


@kernel
def copy_patches(pixels: Array, places: Array, side: int, out: Array) -> None:
    """Patch i becomes the start of row i of `out`. Up to LANES − 1 values after it are overwritten."""
    run, line = side * pixels.shape[2], pixels.shape[1] * pixels.shape[2]
    for patch in range(len(places)):
        for y in range(side):
            for x in range(0, run, LANES):
                store(out, patch * out.shape[1] + y * run + x, load(pixels, places[patch] + y * line + x))


@kernel
def add_patches(
    patches: Array, places: Array, shares: Array, window: Array, side: int, sums: Array, cover: Array
) -> None:
    """Add row i of `patches` to `sums` with the weight shares[i]·window, and that weight to `cover`.

    `window` is laid out as a patch is, and like each row of `patches` has LANES finite values to spare.
    """
    run, line = side * sums.shape[2], sums.shape[1] * sums.shape[2]
    for patch in range(len(places)):
        for x in range(0, run, LANES):
            share = first_lanes(run - x) * splat(shares[patch])
            for y in range(side):
                at, weight = places[patch] + y * line + x, share * load(window, y * run + x)
                store(sums, at, load(sums, at) + weight * load(patches, patch * patches.shape[1] + y * run + x))
                store(cover, at, load(cover, at) + weight)


@kernel
def turn(source: Array, rows: int, columns: int, out: Array) -> None:
    """out[:columns, :rows] = source[:rows, :columns].T, with both counts rounded up to whole lanes."""
    across, down = source.shape[1], out.shape[1]
    for row in range(0, rows, LANES):
        for column in range(0, columns, LANES):
            transpose(source, row * across + column, across, out, column * down + row, down)
