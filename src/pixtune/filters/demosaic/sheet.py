"""A tile of a mosaic, laid out for `stencils`."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pixtune.core.bayer import colour_sites, pattern_at
from pixtune.core.frame import Frame
from pixtune.core.lanes import LANES
from pixtune.core.types import Array, Planes
from pixtune.filters.demosaic.stencils import RUN
from pixtune.tiling.tiles import round_up


@dataclass(frozen=True, eq=False)
class Sheet:
    """A frame's core with a margin, mirrored where the frame ends, and flattened. Its pattern is always RGGB."""

    frame: Frame
    rows: range
    columns: range
    """Where the sheet lies in the frame."""

    @classmethod
    def of(cls, frame: Frame, margin: int) -> "Sheet":
        spans, first_red = [], divmod(pattern_at(frame.context).index("R"), 2)
        for core, red, multiple in zip(frame.core, first_red, (RUN // LANES, LANES), strict=True):
            start = core.start - margin - (core.start - margin - red) % 2
            spans.append(range(start, start + round_up(core.stop + margin - start, multiple)))
        return cls(frame, *spans)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    @property
    def origin(self) -> tuple[int, int]:
        """Where the sheet starts in the whole image."""
        return self.frame.context.moved(self.rows.start, self.columns.start).origin

    @property
    def axes(self) -> tuple[int, int]:
        """The steps along a row and down a column."""
        return 1, len(self.columns)

    @property
    def diagonals(self) -> tuple[int, int]:
        return len(self.columns) + 1, 1 - len(self.columns)

    def flatten(self, planes: Array) -> Array:
        """From (..., height, width) of the frame's size to (..., length)."""
        spans = self.rows, self.columns
        inside = planes[..., max(self.rows.start, 0) : self.rows.stop, max(self.columns.start, 0) : self.columns.stop]
        beyond = [(max(-s.start, 0), max(s.stop - size, 0)) for s, size in zip(spans, self.frame.shape, strict=True)]
        padded = np.pad(inside, [(0, 0)] * (planes.ndim - 2) + beyond, "reflect")
        return padded.reshape(*planes.shape[:-2], -1)

    def to_planes(self, *flats: Array) -> Planes:
        """The way back. Outside the frame's core the planes are zero."""
        rows, columns = self.frame.core
        top, left = self.rows.start, self.columns.start
        core = slice(rows.start - top, rows.stop - top), slice(columns.start - left, columns.stop - left)
        planes = np.zeros((len(flats), *self.frame.shape), np.float32)
        for plane, flat in zip(planes, flats, strict=True):
            plane[rows, columns] = flat.reshape(self.shape)[core]
        return planes

    @cached_property
    def samples(self) -> Array:
        return self.flatten(self.frame.image[0])

    @cached_property
    def sites(self) -> Array:
        """For red, green and blue: 1 where the colour is measured, else 0."""
        return colour_sites("RGGB", *self.shape).reshape(3, -1)

    @property
    def green(self) -> Array:
        return self.sites[1]

    @property
    def red_and_blue(self) -> Array:
        return self.sites[::2]

    @cached_property
    def not_green(self) -> Array:
        return 1 - self.green

    def lines(self, step: int) -> tuple[Array, Array]:
        """1 on the rows (step 1) or columns that hold red, and 1 on those that hold blue."""
        red = self.sites[0] + np.roll(self.sites[0], step)
        return red, 1 - red


def choose(mask: Array, where_one: Array, where_zero: Array) -> Array:
    """A mix of two planes. For a mask that alternates between 0 and 1, it is far quicker than np.where."""
    mixed = where_one - where_zero
    mixed *= mask
    mixed += where_zero
    return mixed
