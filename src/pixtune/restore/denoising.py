"""`denoise`."""

from typing import Any

from numpy.typing import ArrayLike

from pixtune.core.arrays import ChannelAxis
from pixtune.core.types import Array
from pixtune.restore.shipped import GreyOrColour, checked_method
from pixtune.tiling.restorer import Restorer

METHODS = ("auto", "fast", "nlm", "epll")


def denoiser(method: str) -> Restorer:
    return GreyOrColour(f"denoise-{checked_method(method, METHODS)}")


def denoise(
    image: ArrayLike,
    *,
    sigma: float | None = None,
    method: str = "auto",
    channel_axis: ChannelAxis = "auto",
    dtype: Any = None,
    data_range: float | None = None,
    workers: int | None = None,
) -> Array:
    """Remove noise from an image or a stack. The result is in the image's own units.

    Parameters
    ----------
    image
        (height, width) or (height, width, 3 or 4). Further leading axes are planes of a stack.
    sigma
        None measures the noise. A number means white Gaussian noise of that size, in the image's units.
    method
        "auto" is the best, "fast" the quickest; "nlm" and "epll" are the two papers' filters.
    channel_axis
        The axis that holds colours. "auto" takes a last axis of 3 or 4; None means there is none.
    dtype
        The result's type, float32 by default (float64 for float64). Integers are rounded and saturated.
    data_range
        The value of white, if you know it.
    workers
        The number of threads, by default one a core. It does not change the result.
    """
    return denoiser(method).apply(
        image, sigma=sigma, data_range=data_range, channel_axis=channel_axis, dtype=dtype, workers=workers
    )
