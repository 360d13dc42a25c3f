"""The part of an image that a report shows: small enough for a page, yet at full resolution, where noise is visible."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from pixtune.core.arrays import ChannelAxis, Layout, as_floats, as_image
from pixtune.core.errors import PixtuneError
from pixtune.core.types import Array, Window

MAX_PIXELS = 768 * 512
_MAX_SIDE = 1024
_OVERVIEW_SIDE = 256
_PLACES_A_SIDE = 7


@dataclass(frozen=True, eq=False)
class Excerpt:
    image: Array
    """The user's array, untouched."""

    layout: Layout
    plane: tuple[int, ...]
    window: Window
    overview: Array
    """Every n-th pixel of the plane, as (channels, rows, columns) floats."""

    @classmethod
    def choose(cls, image: ArrayLike, channel_axis: ChannelAxis) -> "Excerpt":
        """The busiest window of the middle plane, or of the nearest plane that holds data."""
        array = as_image(image)
        layout = Layout.of(array.shape, channel_axis)
        planar = layout.to_planar(array)[..., layout.groups[0], :, :]
        stack, size = planar.shape[:-3], planar.shape[-2:]
        # An even step keeps to one colour of a mosaic.
        step = 1 if max(size) <= _OVERVIEW_SIDE else 2 * math.ceil(max(size) / _OVERVIEW_SIDE / 2)
        for plane in sorted(np.ndindex(stack), key=lambda plane: math.dist(plane, [n // 2 for n in stack])):
            overview = as_floats(planar[*plane, :, ::step, ::step])
            if not np.isnan(overview).all():
                return cls(array, layout, plane, _busiest_window(overview, step, size), overview)
        raise PixtuneError("the image has too few finite pixels to show in a report")

    @property
    def planar(self) -> Array:
        """(planes..., channels, height, width), with only the channels that are shown."""
        return self.layout.to_planar(self.image)[..., self.layout.groups[0], :, :]

    @property
    def pixels(self) -> Array:
        """The excerpt as (channels, rows, columns) floats, with NaN at gaps."""
        return as_floats(self.planar[self.plane][:, *self.window])

    def of_reference(self, reference: Array, channels: int) -> Array:
        """The same part of the image that a result with this many channels should match."""
        *stack, own_channels, height, width = self.planar.shape
        layout = self.layout if channels == own_channels else Layout.of(reference.shape)
        if reference.ndim == len(stack) + 2 + (layout.channel_axis is not None):
            planar = layout.to_planar(reference)[..., :channels, :, :]
            if planar.shape == (*stack, channels, height, width):
                return as_floats(planar[self.plane][:, *self.window])
        raise PixtuneError(f"a reference of shape {reference.shape} does not fit an image of shape {self.image.shape}")


def _busiest_window(overview: Array, step: int, size: tuple[int, ...]) -> Window:
    height, width = size
    rows = min(height, _MAX_SIDE, max(MAX_PIXELS // width, 512))
    columns = min(width, _MAX_SIDE, MAX_PIXELS // rows)
    tops, lefts = (np.linspace(0, slack, _PLACES_A_SIDE).astype(int) for slack in (height - rows, width - columns))

    def activity(window: Window) -> tuple[float, int]:
        """Gaps add nothing, so a window full of data beats one on an empty border."""
        part = overview[:, *(slice(span.start // step, span.stop // step + 1) for span in window)]
        changes = (np.nansum(np.abs(np.diff(part, axis=axis)), dtype=float) for axis in (1, 2))
        return float(sum(changes)), int(np.isfinite(part).sum())

    windows = [(slice(top, top + rows), slice(left, left + columns)) for top, left in product(tops, lefts)]
    return max(windows, key=activity)
