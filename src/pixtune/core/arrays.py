"""The boundary between users' arrays and planes: axes, alpha, types, NaN and masks."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from pixtune.core.errors import PixtuneError
from pixtune.core.gaps import fill_plane
from pixtune.core.lazy import LazyArray, is_dask, moveaxis, with_channel_axis
from pixtune.core.types import Array


def float_type(dtype: Any) -> type[np.floating]:
    """The type of a result: float64 stays float64."""
    dtype = np.dtype(dtype)
    return np.float64 if dtype.kind == "f" and dtype.itemsize >= 8 else np.float32


def as_image(image: Any, lazy: bool = False) -> Array:
    """Check that this is an image, without copying it. With `lazy`, Dask and on-disk arrays stay as they are."""
    array: Any = image
    if not (lazy and (is_dask(image) or isinstance(image, LazyArray))):
        try:
            array = np.asanyarray(image)
        except ValueError:
            raise PixtuneError("an image is an array, but these rows or planes differ in size") from None
        array = array if np.ma.isMaskedArray(array) else np.asarray(array)  # a subclass may carry units
    if array.dtype.kind not in "iuf":
        raise PixtuneError(f"an image holds integers or floats, not {array.dtype}")
    if array.ndim < 2 or not array.size > 0:
        raise PixtuneError(f"an image needs two or more axes and some pixels, not the shape {array.shape}")
    return array


def as_floats(values: Array) -> Array:
    """A C-contiguous float copy that loses no digits, with NaN wherever a value is masked or not finite."""
    wide = values.dtype.itemsize > (4 if values.dtype.kind == "f" else 2)
    floats = np.array(np.ma.getdata(values), np.float64 if wide else np.float32, order="C")
    if values.dtype.kind == "f":
        floats[np.isinf(floats)] = np.nan
    if np.ma.is_masked(values):
        floats[np.ma.getmaskarray(values)] = np.nan
    return floats


def fill_gaps(floats: Array, period: int = 1) -> Array:
    """Make up a value for each NaN in (channels, height, width) floats, in place.

    Values come only from pixels a multiple of `period` away, which in a mosaic have the same colour.
    """
    for plane in floats if np.isnan(floats).any() else ():
        for row, column in np.ndindex(period, period):
            fill_plane(plane[row::period, column::period])
    return floats


def result_type(dtype: Any) -> np.dtype[Any]:
    """Check a `dtype=` argument."""
    with suppress(TypeError):
        if np.dtype(dtype).kind in "iuf":
            return np.dtype(dtype)
    raise PixtuneError(f"dtype must be an integer or float type, not {dtype!r}")


def finish(result: Array, source: Array, dtype: Any = None) -> Array:
    """Give a float result the source's gaps and limits, then the type that was asked for."""
    dtype, values = np.dtype(dtype or float_type(source.dtype)), np.ma.getdata(source)
    if source.dtype.kind in "iu":
        np.clip(result, *_limits(source.dtype, result.dtype), out=result)
    elif (gaps := ~np.isfinite(values)).any():
        np.copyto(result, values, where=gaps)
    if np.ma.is_masked(source):
        np.copyto(result, values if dtype.kind == "f" else np.nan_to_num(values), where=np.ma.getmask(source))
    return cast(result, dtype)


def _limits(integer: Any, floating: Any) -> tuple[Any, Any]:
    """The least and greatest floats that an integer type holds. Its own maximum may round up as a float."""
    limits = np.iinfo(integer)
    least, greatest = np.array([limits.min, limits.max], floating)
    return least, greatest if int(greatest) <= limits.max else np.nextafter(greatest, least)


def cast(values: Array, dtype: Any) -> Array:
    """Change type, rounding and saturating on the way to integers."""
    dtype = np.dtype(dtype)
    if dtype.kind in "iu" and values.dtype != dtype:
        values = np.rint(values, dtype=np.result_type(values, np.float32))
        if np.isnan(values).any():
            raise PixtuneError(f"the image has NaN pixels, which {dtype.name} cannot hold; float32 can")
        np.clip(values, *_limits(dtype, values.dtype), out=values)
    return values.astype(dtype, copy=False)


def white_level(sample: Array, dtype: Any, data_range: float | None) -> float:
    """The value of white: as given, 255 for uint8, else the brightest value."""
    if data_range is not None:
        return float(data_range)
    if np.dtype(dtype) == np.uint8:
        return 255.0
    return float(np.nanmax(np.abs(sample), initial=0)) or 1.0


@dataclass(frozen=True)
class Layout:
    """Where an array keeps its channels, and what they are. Every other axis but the last two counts planes."""

    channel_axis: int | None

    roles: str
    """A letter a channel. RGB is restored as one, A (alpha) passes through, any other is restored alone."""

    @classmethod
    def of(cls, shape: tuple[int, ...], channel_axis: "ChannelAxis" = "auto") -> "Layout":
        if isinstance(channel_axis, Layout):
            return channel_axis
        if channel_axis == "auto":
            channel_axis = -1 if len(shape) > 2 and shape[-1] <= 4 else None
        if channel_axis is None:
            return cls(None, "L")
        if isinstance(channel_axis, str) or len(shape) < 3 or not -len(shape) <= channel_axis < len(shape):
            raise PixtuneError(f"channel_axis={channel_axis!r} does not fit an image of shape {shape}")
        axis, count = channel_axis % len(shape), shape[channel_axis]
        # Four channels elsewhere than last are a microscope's, and none of them may be left as alpha.
        colour = count == 3 or (count == 4 and axis == len(shape) - 1)
        return cls(axis, "RGBA"[:count] if colour else "L" * count)

    @property
    def channels(self) -> int:
        return len(self.roles)

    @property
    def groups(self) -> list[slice]:
        """The channels restored together. Alpha is in no group."""
        return [slice(*match.span()) for match in re.finditer("RGB|[^A]", self.roles)]

    def resized(self, shape: tuple[int, ...], channels: int) -> tuple["Layout", tuple[int, ...]]:
        """The layout and shape of an array like this one with another number of channels. A new axis goes last."""
        if channels == self.channels:
            return self, shape
        axis = len(shape) if self.channel_axis is None else self.channel_axis
        return Layout(axis, "RGB" if channels == 3 else "L" * channels), (*shape[:axis], channels, *shape[axis + 1 :])

    def to_planar(self, array: Any) -> Any:
        """A view with the axes (planes..., channels, height, width)."""
        if self.channel_axis is not None:
            return moveaxis(array, self.channel_axis, -3)
        return with_channel_axis(array)

    def from_planar(self, planar: Array) -> Array:
        """The way back. Channels that the input lacked, as after demosaicing, go last."""
        if self.channel_axis is None:
            return planar[..., 0, :, :] if planar.shape[-3] == 1 else np.moveaxis(planar, -3, -1)
        return np.moveaxis(planar, -3, self.channel_axis)


ChannelAxis = int | Literal["auto"] | Layout | None
