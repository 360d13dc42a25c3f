"""Approximate non-local means (Dong, Frosio and Kautz, Eq. 4–5)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from msgspec import Meta
from numpy.typing import ArrayLike

from pixtune.core.arrays import ChannelAxis
from pixtune.core.context import Context
from pixtune.core.frame import Frame
from pixtune.core.ranges import Range
from pixtune.core.types import Array, Maps, Planes
from pixtune.filters.denoiser import Denoiser
from pixtune.filters.fixed import FixedParameters
from pixtune.patches.averaging import PatchAverage
from pixtune.patches.search import MAX_WINDOW

_LARGEST_PATCH = 21


@dataclass(frozen=True)
class Nlm(Denoiser):
    """Non-local means: each patch becomes a weighted average of the 16 most similar patches near it."""

    name = "nlm"
    window: Annotated[int, Meta(ge=5, le=MAX_WINDOW)] = 21
    step: Annotated[int, Meta(ge=1, le=5)] = 1

    @property
    def parameters(self) -> Mapping[str, Range]:
        return {"patch_size": Range(3, _LARGEST_PATCH, integer=True, step=2), "strength": Range(0.1, 1.2)}

    @property
    def start(self) -> Mapping[str, float]:
        return {"patch_size": 9, "strength": 0.5}

    def reach(self, context: Context) -> int:
        return self.window // 2 + _LARGEST_PATCH

    def run(self, frame: Frame, maps: Maps) -> Planes:
        average = PatchAverage.find(frame, maps["patch_size"], maps["strength"], window=self.window | 1, step=self.step)
        return average(frame.image)


def nlm(
    image: ArrayLike,
    *,
    sigma: float | None = None,
    patch_size: ArrayLike = 9,
    strength: ArrayLike = 0.5,
    channel_axis: ChannelAxis = "auto",
    dtype: Any = None,
    workers: int | None = None,
) -> Array:
    """Non-local means with parameters of your choice, each a number or a (height, width) map.

    At every pixel, the 16 nearest patches in a 21×21 window are averaged with the weights
    exp(−max(d² − 2σ², 0) / (3·(strength·σ)²)), where d² is the mean squared difference of two patches.
    Borders are mirrored. The time is linear in the number of pixels.

    Parameters
    ----------
    sigma
        The standard deviation of white noise, in the image's units. None measures it.
    patch_size
        The side of a patch, 1 to 21. An even size is raised to the next odd one.
    strength
        Higher values let less similar patches in. 0.4 to 0.6 suits most images.
    """
    values = {"patch_size": patch_size, "strength": strength}
    limits = {"patch_size": Range(1, _LARGEST_PATCH), "strength": Range(1e-3, 1e3)}
    fixed = FixedParameters(Nlm(), values, limits)
    return fixed.apply(image, sigma=sigma, channel_axis=channel_axis, dtype=dtype, workers=workers)
