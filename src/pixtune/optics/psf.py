"""Point spread functions: from a name, a file or an untidy array to kernels that sum to 1."""

import logging
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pixtune import io
from pixtune.core.boxes import gaussian_taps
from pixtune.core.errors import PixtuneError
from pixtune.core.types import Array

log = logging.getLogger("pixtune")

MAX_SIDE = 2049
_NEGLIGIBLE = 1e-6


@dataclass(frozen=True, eq=False)
class Psf:
    """What `load_psf` returns. It serves wherever a PSF is asked for."""

    kernels: Array
    """(1 or 3, rows, columns), with odd sides. Each sums to 1 and is centred on its middle pixel."""

    size: tuple[int, int]
    """Its rows and columns as the user gave it, in the image's pixels."""

    def for_channels(self, channels: int) -> Array:
        if len(self.kernels) not in (1, channels):
            raise PixtuneError("the PSF has three colours but the image is not RGB; give each channel its own PSF")
        return np.broadcast_to(self.kernels, (channels, *self.kernels.shape[1:]))

    def turned(self, turn: Callable[[Array], Array]) -> "Psf":
        """For an image that is stored flipped or on its side. `turn` does the same to an array's last two axes."""
        rows, columns = turn(np.broadcast_to(0, self.size)).shape
        return Psf(np.ascontiguousarray(turn(self.kernels)), (rows, columns))

    def check_fits(self, height: int, width: int) -> None:
        if self.size[0] > height or self.size[1] > width:
            raise PixtuneError(f"the PSF ({self.size[0]}×{self.size[1]}) is larger than the image ({height}×{width})")

    @cached_property
    def extent(self) -> int:
        """The half side of the square that holds 98% of the light."""
        rows, columns = np.abs(_offsets(self.kernels.shape[1:]))
        rings = np.bincount(np.maximum(rows, columns).ravel(), self.kernels.mean(axis=0).ravel())
        return int(np.argmax(np.cumsum(rings) >= 0.98))

    @cached_property
    def area(self) -> float:
        """The number of pixels over which it averages noise: 4πσ² for a Gaussian."""
        return float(len(self.kernels) / np.square(self.kernels).sum())

    @cached_property
    def fine_response(self) -> float:
        """The root mean square of its response to periods under 4 pixels: high for a streak, nil for a Gaussian."""
        sides = [max(64, side) for side in self.kernels.shape[1:]]
        fine = np.hypot(np.fft.fftfreq(sides[0])[:, None], np.fft.rfftfreq(sides[1])) > 0.25
        return float(np.sqrt(np.square(np.abs(np.fft.rfft2(self.kernels, sides)))[:, fine].mean()))


def load_psf(source: Any, oversampling: int = 1) -> Psf:
    """Read and tidy a point spread function. Its centre is index `size // 2` on each axis.

    Parameters
    ----------
    source
        "gaussian:SIGMA" or "gaussian:SIGMA:SIDE" in pixels, an image file, or an array: (rows, columns), or
        with a first or last axis of 3 for a PSF a colour. It is scaled to sum 1. A flat background around a
        measured PSF is taken off.
    oversampling
        How many of the PSF's pixels span one of the image's.
    """
    if oversampling < 1 or oversampling % 1:
        raise PixtuneError(f"the PSF's oversampling must be a whole number, 1 or more, not {oversampling}")
    if isinstance(source, Psf) and oversampling == 1:
        return source
    planes = _without_background(_as_planes(_values(source)))
    _note_if_off_centre(planes.sum(axis=0), oversampling)
    size = planes.shape[1:]
    planes = np.pad(planes, ((0, 0), (0, 1 - size[0] % 2), (0, 1 - size[1] % 2)))
    if oversampling > 1:
        planes = _binning(planes.shape[1], oversampling) @ planes @ _binning(planes.shape[2], oversampling).T
        size = planes.shape[1:]
    planes = _trimmed(planes)
    return Psf((planes / planes.sum(axis=(1, 2), keepdims=True)).astype(np.float32), (size[0], size[1]))


def _values(source: Any) -> Array:
    if source is None:
        raise PixtuneError("deblurring needs a PSF, such as gaussian:2 or a file")
    if isinstance(source, Psf):
        return source.kernels
    if isinstance(source, str) and source.strip().lower().startswith("gaussian:"):
        return _gaussian(source)
    if isinstance(source, str | os.PathLike):
        return np.asarray(io.read(source).pixels)
    try:
        return np.ma.filled(np.ma.asarray(source, np.float64), 0)
    except (TypeError, ValueError):
        raise PixtuneError("a PSF is an array of numbers, a file or gaussian:SIGMA") from None


def _gaussian(text: str) -> Array:
    sigma_text, _, side_text = text.partition(":")[2].partition(":")
    try:
        sigma = float(sigma_text)
        side = int(side_text) if side_text else 2 * int(4 * sigma + 0.5) + 1
    except (ValueError, OverflowError):
        sigma = side = 0
    if not (sigma > 0 and 0 < side <= MAX_SIDE and side % 2):
        raise PixtuneError(
            f"{text!r} is not a PSF: write gaussian:SIGMA with a sigma above 0 and up to {MAX_SIDE // 8} pixels, "
            "or gaussian:SIGMA:SIDE with an odd side"
        )
    taps = gaussian_taps(sigma, side // 2)
    return np.outer(taps, taps)


def _as_planes(values: Array) -> Array:
    shape = values.shape
    if values.size == 0:
        raise PixtuneError("the PSF is empty")
    while values.ndim > 2 and len(values) == 1:
        values = values[0]
    if values.ndim == 3 and values.shape[-1] <= 4:
        values = np.moveaxis(values, -1, 0)[: 3 if values.shape[-1] > 2 else 1]  # without alpha
    elif values.ndim == 2:
        values = values[None]
    if values.ndim != 3 or len(values) not in (1, 3):
        raise PixtuneError(f"a PSF is one plane, or one for each of three colours, but this has the shape {shape}")
    if max(values.shape) > MAX_SIDE:
        raise PixtuneError(f"a PSF may be up to {MAX_SIDE} pixels a side, but this has the shape {shape}")
    planes = np.array(values, np.float64)
    if not np.isfinite(planes).all():
        raise PixtuneError("the PSF has values that are not finite")
    if (planes.sum(axis=(1, 2)) <= _NEGLIGIBLE * np.abs(planes).sum(axis=(1, 2))).any():
        raise PixtuneError("the PSF is empty: its values must sum to more than zero")
    return planes[:1] if (planes == planes[0]).all() else planes


def _without_background(planes: Array) -> Array:
    """A picture of a bead or a star sits on the camera's offset or the sky, which is no part of the blur.

    That shows as a rim no darker than the ring inside it, where the wings of a true PSF would still fall.
    """
    rows, columns = (np.minimum(np.arange(side), np.arange(side)[::-1]) for side in planes.shape[1:])
    depth = np.minimum.outer(rows, columns)
    if depth.max() < 4:
        return planes
    for plane in planes:
        rim, inside = (float(np.median(plane[depth == ring])) for ring in (0, depth.max() // 4))
        outskirts = plane[depth <= depth.max() // 4]
        level = float(np.median(outskirts))
        stands_out = plane.max() - level > max(0.1 * level, 15 * outskirts.std())
        if stands_out and inside - rim < 0.05 * level and 0.02 < level * plane.size / plane.sum() < 1:
            log.warning("the PSF sits on a flat background of %.4g, which was taken off", level)
            plane -= level
    return planes


def _offsets(shape: tuple[int, ...]) -> Array:
    """Each pixel's rows and columns from the centre."""
    return np.indices(shape) - np.array(shape)[:, None, None] // 2


def _note_if_off_centre(plane: Array, oversampling: int) -> None:
    offsets = _offsets(plane.shape)
    peak = offsets.reshape(2, -1)[:, plane.argmax()]
    middle = (offsets * plane).sum(axis=(1, 2)) / plane.sum()
    if plane[plane.shape[0] // 2, plane.shape[1] // 2] < (1 - _NEGLIGIBLE) * plane.max() and np.abs(middle).max() > 0.6:
        log.warning(
            "the PSF peaks off centre, by %+d rows and %+d columns; the result moves by %+.2f rows and %+.2f columns",
            *peak,
            *(-middle / oversampling),
        )


def _binning(side: int, oversampling: int) -> Array:
    """How much of each fine pixel falls in each coarse one, when their centres coincide."""
    radius = -(-(side - oversampling) // (2 * oversampling))
    distances = np.arange(-radius, radius + 1)[:, None] * oversampling - (np.arange(side) - side // 2)
    return np.clip((oversampling + 1) / 2 - np.abs(distances), 0, 1)


def _trimmed(planes: Array) -> Array:
    """Without the outer rows and columns that hold nothing, equally on both sides."""
    light = np.abs(planes).sum(axis=0)
    spans = []
    for profile in (light.sum(axis=1), light.sum(axis=0)):
        empty = int(np.argmax(np.cumsum(profile + profile[::-1]) > _NEGLIGIBLE * light.sum()))
        spans.append(slice(empty, len(profile) - empty))
    return planes[:, *spans]
