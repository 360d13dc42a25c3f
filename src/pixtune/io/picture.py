"""An image from a file, with what the file says about it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from pixtune.core.arrays import ChannelAxis, Layout
from pixtune.core.errors import PixtuneError
from pixtune.core.types import Array

MAX_DECODED_PIXELS = 500_000_000
"""For what must be decoded in one piece: a PNG, JPEG or WebP file, or one strip of a TIFF."""

MAX_STREAMED_PIXELS = 100_000_000_000

MICROMETRES = {
    **dict.fromkeys(("µm", "um", "\\u00B5m", "micron", "microns", "micrometer"), 1.0),
    **dict.fromkeys(("nm", "nanometer"), 1e-3),
    **dict.fromkeys(("mm", "millimeter"), 1e3),
}
"""Units of length, as ImageJ, OME and OME-Zarr spell them."""

ONE_BIT = "a one-bit image has no grey levels to restore"

# For each EXIF orientation: whether to swap rows with columns, then the step along each.
_TURNS = {2: (0, 1, -1), 3: (0, -1, -1), 4: (0, -1, 1), 5: (1, 1, 1), 6: (1, 1, -1), 7: (1, -1, -1), 8: (1, -1, 1)}


@dataclass(frozen=True)
class Reading:
    """How files are read."""

    max_pixels: float | None = None
    """Replaces both default limits."""

    scratch: Path | None = None
    """A folder for temporary files. With one, large images come as a `LazyArray`."""

    def check_size(self, shape: tuple[int, ...], limit: int = MAX_STREAMED_PIXELS) -> None:
        allowed = self.max_pixels or limit
        if math.prod(shape) > allowed:
            size = " × ".join(map(str, shape))
            raise PixtuneError(f"its {size} pixels exceed the limit of {allowed:,.0f}; --max-pixels raises it")


@dataclass(frozen=True)
class Writing:
    """How a file is written."""

    name: str
    """Its final name in lower case, whose ending may choose a variant of the format."""

    format: str
    note: str
    quality: int


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: Any
    """A NumPy array, or a `LazyArray` for a large image. Values are physical: nothing is rescaled by type."""

    axes: str
    """A letter an axis: Y and X; S for the samples of a pixel; C for separate channels; any other counts planes."""

    samples: str = "L"
    """A letter for each place along S: RGB, A for alpha, L for a grey level, or CMYK."""

    orientation: int = 1
    """How a viewer turns the pixels, as in EXIF."""

    icc: bytes | None = None
    exif: bytes | None = None
    xmp: bytes | None = None
    dpi: tuple[float, float] | None = None

    spacing: Mapping[str, float] = field(default_factory=dict)
    """The step along X, Y and Z in micrometres, and along T in seconds."""

    channel_names: tuple[str, ...] = ()

    levels: tuple[tuple[int, ...], ...] = ()
    """The shapes of the smaller copies in a pyramid. Writers make them anew from the pixels."""

    is_derived: bool = False
    """The pixels are a residual or a map, to which the source's display settings do not apply."""

    native: Mapping[str, Any] = field(default_factory=dict)
    """Under a format's name, whatever else its reader keeps for its writer."""

    @classmethod
    def of(cls, pixels: Any, channel_axis: ChannelAxis = "auto", **metadata: Any) -> "Picture":
        """A bare array, with its axes taken as `denoise` takes them."""
        layout = Layout.of(pixels.shape, channel_axis)
        axes = list("Q" * (pixels.ndim - 2 - (layout.channel_axis is not None)) + "YX")
        if layout.channel_axis is None:
            return cls(pixels, "".join(axes), **metadata)
        colour = layout.roles.startswith("RGB")
        axes.insert(layout.channel_axis, "S" if colour else "C")
        return cls(pixels, "".join(axes), layout.roles if colour else "L", **metadata)

    @property
    def layout(self) -> Layout:
        """Pass it as `channel_axis`, so that the file decides what is colour, alpha, a channel or a plane."""
        if "S" in self.axes:
            return Layout(self.axes.index("S"), self.samples)
        axis = self.axes.find("C") if self.axes[-1] in "YX" else len(self.axes) - 1
        return Layout(axis, "L" * self.pixels.shape[axis]) if axis >= 0 else Layout(None, "L")

    @property
    def named_axes(self) -> str:
        """For OME, which knows no unnamed axis: planes count as Z, T and C, from the innermost."""
        free = (axis for axis in "ZTC" if axis not in self.axes)
        return "".join(axis if axis in "TZCYXS" else next(free, axis) for axis in self.axes[::-1])[::-1]

    def length(self, axis: str) -> int:
        return self.pixels.shape[self.axes.index(axis)] if axis in self.axes else 1

    def with_pixels(self, pixels: Any) -> "Picture":
        """The same metadata on other pixels. A new last axis is RGB, as after demosaicing."""
        if pixels.shape == self.pixels.shape:
            return replace(self, pixels=pixels)
        axes = self.axes + "S" if pixels.ndim > len(self.axes) else self.axes.replace("C", "S")
        native = {name: facts for name, facts in self.native.items() if name != "OME"}  # it describes each channel
        return replace(
            self, pixels=pixels, axes=axes, samples="RGB", icc=None, channel_names=(), levels=(), native=native
        )

    def derived(self, pixels: Any) -> "Picture":
        return replace(self, pixels=pixels, is_derived=True, icc=None, levels=())

    def upright(self) -> "Picture":
        """With the pixels turned as a viewer shows them."""
        if self.orientation not in _TURNS:
            return self
        pixels = _turned(np.asanyarray(self.pixels), self.orientation, self.axes.index("Y"), self.axes.index("X"))
        dpi = self.dpi[::-1] if self.dpi and _TURNS[self.orientation][0] else self.dpi
        return replace(self, pixels=pixels, orientation=1, dpi=dpi, levels=())

    def as_stored(self, upright: Array) -> Array:
        """Turn (..., rows, columns), such as a PSF, from the way that a viewer shows this picture to its own."""
        return _turned(upright, {6: 8, 8: 6}.get(self.orientation, self.orientation), -2, -1)


def _turned(pixels: Array, orientation: int, rows: int, columns: int) -> Array:
    swap, *steps = _TURNS.get(orientation, (0, 1, 1))
    pixels = pixels.swapaxes(rows, columns) if swap else pixels
    return np.flip(pixels, tuple(axis for axis, step in zip((rows, columns), steps, strict=True) if step < 0))
