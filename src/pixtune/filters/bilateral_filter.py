"""The bilateral filter with both sigmas as maps (Frosio, Egiazarian and Pulli).

It uses only what `pixtune` exports, as a filter of your own would.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from numpy.typing import ArrayLike

from pixtune.core.arrays import ChannelAxis
from pixtune.core.context import Context
from pixtune.core.frame import Frame
from pixtune.core.jit import kernel
from pixtune.core.ranges import Range
from pixtune.core.types import Array, Map, Maps, Planes
from pixtune.filters.denoiser import Denoiser
from pixtune.filters.fixed import FixedParameters

_SQUARINGS = 7  # exp(−x) is taken as a parabola in x/128, squared this often: unlike exp, that vectorises


@kernel
def _bilateral(padded: Planes, radius: int, by_distance: Map, by_difference: Map, out: Planes) -> None:
    """A neighbour weighs exp(−by_distance·distance² − by_difference·difference²). `out` starts at zero."""
    channels, height, width = out.shape
    weights, total = np.empty(width, np.float32), np.empty(width, np.float32)
    for y in range(height):
        total[:] = 0
        for down in range(2 * radius + 1):
            for right in range(2 * radius + 1):
                distance = np.float32((down - radius) ** 2 + (right - radius) ** 2)
                weights[:] = 0
                for channel in range(channels):
                    centre, other = padded[channel, y + radius, radius:], padded[channel, y + down, right:]
                    for x in range(width):
                        weights[x] += (other[x] - centre[x]) * (other[x] - centre[x])
                near, alike = by_distance[y], by_difference[y]
                for x in range(width):
                    exponent = min(near[x] * distance + alike[x] * weights[x], np.float32(30))  # no subnormals
                    small = exponent * np.float32(0.5**_SQUARINGS)
                    weight = np.float32(1) - small + np.float32(0.5) * small * small
                    for _ in range(_SQUARINGS):
                        weight *= weight
                    weights[x] = weight
                    total[x] += weight
                for channel in range(channels):
                    result, other = out[channel, y], padded[channel, y + down, right:]
                    for x in range(width):
                        result[x] += weights[x] * other[x]
        for channel in range(channels):
            for x in range(width):
                out[channel, y, x] /= total[x]


@dataclass(frozen=True)
class Bilateral(Denoiser):
    """Averages the neighbours that are both near and alike."""

    name = "bilateral"
    radius: Annotated[int, Meta(ge=1, le=32)] = 6

    @property
    def parameters(self) -> Mapping[str, Range]:
        return {"spatial_sigma": Range(0.4, 8, log=True), "range_sigma": Range(0.5, 12, log=True)}

    def reach(self, context: Context) -> int:
        return self.radius

    def influence(self, context: Context) -> int:
        return 0  # a pixel's sigmas change that pixel alone

    def run(self, frame: Frame, maps: Maps) -> Planes:
        margin, out = (self.radius, self.radius), np.zeros_like(frame.image)
        by_distance, by_difference = 0.5 / maps["spatial_sigma"] ** 2, 0.5 / len(out) / maps["range_sigma"] ** 2
        _bilateral(
            np.pad(frame.image, ((0, 0), margin, margin), "reflect"), self.radius, by_distance, by_difference, out
        )
        return out


def bilateral(
    image: ArrayLike,
    *,
    sigma: float | None = None,
    spatial_sigma: ArrayLike = 1.8,
    range_sigma: ArrayLike = 2.0,
    radius: int = 6,
    channel_axis: ChannelAxis = "auto",
    dtype: Any = None,
    workers: int | None = None,
) -> Array:
    """The bilateral filter with parameters of your choice, each a number or a (height, width) map.

    A neighbour r pixels away weighs exp(−r² / (2·spatial_sigma²) − d² / (2·(range_sigma·σ)²)), where d² is its
    mean squared difference over the channels. Borders are mirrored. The time grows with radius².

    Parameters
    ----------
    sigma
        The standard deviation σ of white noise, in the image's units. None measures it.
    radius
        Half the side of the square window, 1 to 32.
    """
    values = {"spatial_sigma": spatial_sigma, "range_sigma": range_sigma}
    fixed = FixedParameters(
        Bilateral.from_settings({"radius": radius}), values, dict.fromkeys(values, Range(1e-3, 1e6))
    )
    return fixed.apply(image, sigma=sigma, channel_axis=channel_axis, dtype=dtype, workers=workers)
