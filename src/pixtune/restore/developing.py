"""From a camera's mosaic to a picture: levels, white balance, demosaicing, colour and shape."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from pixtune.core.arrays import cast
from pixtune.core.context import Context, Known
from pixtune.core.types import Array, Maps, Planes
from pixtune.io.raw import Sensor
from pixtune.tiling.restorer import Restorer

_FULL = 65535
_BELOW_BLACK = 0.02  # of white


def srgb_curve(linear: Array) -> Array:
    """The sRGB encoding of values, which are first limited to 0..1."""
    linear = linear.clip(0, 1)
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def inverse_srgb_curve(encoded: Array) -> Array:
    return np.where(encoded <= 0.04045, encoded / 12.92, ((np.maximum(encoded, 0) + 0.055) / 1.055) ** 2.4)


def _root_curve(linear: Array) -> Array:
    return np.sqrt(((linear + _BELOW_BLACK) / (1 + _BELOW_BLACK)).clip(0, 1))


def _inverse_root_curve(encoded: Array) -> Array:
    return np.square(np.maximum(encoded, 0)) * (1 + _BELOW_BLACK) - _BELOW_BLACK


class Curve(NamedTuple):
    """A tone curve from linear light, with white at 1, onto 0..1, and its inverse."""

    encode: Callable[[Array], Array]
    decode: Callable[[Array], Array]


SRGB = Curve(srgb_curve, inverse_srgb_curve)

ROOT = Curve(_root_curve, _inverse_root_curve)
"""For denoising: it evens out photon noise, and keeps the noise below black so that shadows average to no tint."""


def balanced(mosaic: Array, sensor: Sensor, curve: Curve) -> Array:
    """A camera's mosaic as the demosaicers like it: white-balanced, under a tone curve, from 0 to 65535.

    Every colour is clipped where the first one is, so that blown highlights come out white.
    """
    result = np.empty_like(mosaic)
    for (row, column), black in np.ndenumerate(sensor.black):
        linear = (np.arange(_FULL + 1) - black) * sensor.balance[row, column] / sensor.span
        result[row::2, column::2] = cast(_FULL * curve.encode(linear), np.uint16)[mosaic[row::2, column::2]]
    return result


@dataclass(frozen=True)
class Developer(Restorer):
    """Demosaics a `balanced` mosaic into sRGB, or linear camera RGB. White is an integer type's top, or 1.0."""

    demosaicer: Restorer
    sensor: Sensor
    curve: Curve
    linear: bool

    def measure(self, sample: Array, known: Known) -> Context:
        return self.demosaicer.measure(sample, known)

    def reach(self, context: Context) -> int | None:
        return self.demosaicer.reach(context)

    def align(self, context: Context) -> int:
        return self.demosaicer.align(context)

    def output_channels(self, channels: int) -> int:
        return 3

    def restore(self, planes: Planes, context: Context, workers: int | None) -> tuple[Planes, Maps]:
        return self.demosaicer.restore(planes, context, workers)

    def restore_block(
        self, block: Array, context: Context | None, dtype: Any, workers: int | None
    ) -> tuple[Array, Maps]:
        encoded, maps = super().restore_block(block, context, np.float32, workers)
        colours = self.curve.decode(encoded / _FULL)
        if not self.linear:
            colours = srgb_curve(np.einsum("ij,jyx->iyx", self.sensor.to_srgb.astype(np.float32), colours))
        return cast(colours * (np.iinfo(dtype).max if np.dtype(dtype).kind in "iu" else 1), dtype), maps


def with_square_pixels(image: Array, pixel_aspect: float) -> Array:
    """Stretch (height, width, 3) along the side on which its pixels are too long."""
    height, width = image.shape[:2]
    size = round(width * max(pixel_aspect, 1)), round(height / min(pixel_aspect, 1))
    if size == (width, height):
        return image
    planes = (Image.fromarray(plane) for plane in np.moveaxis(np.asarray(image), -1, 0).astype(np.float32))
    return np.dstack([cast(np.asarray(plane.resize(size, Image.Resampling.BICUBIC)), image.dtype) for plane in planes])
