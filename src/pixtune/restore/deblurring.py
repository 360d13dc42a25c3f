"""`deblur`."""

from typing import Any

from numpy.typing import ArrayLike

from pixtune.core.arrays import ChannelAxis
from pixtune.core.types import Array
from pixtune.optics.psf import load_psf
from pixtune.restore.shipped import GreyOrColour, checked_method
from pixtune.tiling.restorer import Restorer

METHODS = ("auto", "tv", "epll")


def deblurrer(method: str) -> Restorer:
    return GreyOrColour(f"deblur-{checked_method(method, METHODS)}")


def deblur(
    image: ArrayLike,
    psf: Any,
    *,
    method: str = "auto",
    psf_oversampling: int = 1,
    gain: float | None = None,
    offset: float | None = None,
    sigma: float | None = None,
    channel_axis: ChannelAxis = "auto",
    dtype: Any = None,
    data_range: float | None = None,
    workers: int | None = None,
) -> Array:
    """Undo a known blur in an image or a stack. The result is in the image's own units.

    The noise is measured, so there is no weight or number of iterations to choose. Counts are kept, the scene is
    taken to go on past the frame, and an image without negative values gains none.

    Parameters
    ----------
    image
        (height, width) or (height, width, 3 or 4). Further leading axes are planes, deblurred one by one.
    psf
        The point spread function: an array, a file or "gaussian:SIGMA". It is convolved, not correlated, and
        its centre is index `size // 2`. See `load_psf`.
    method
        "auto" is the best, "tv" the quickest; "epll" lies between them.
    psf_oversampling
        How many of the PSF's pixels span one of the image's.
    gain
        The image's units for one photon: the inverse of a gain in electrons per ADU. None measures it.
    offset
        The value of a pixel that caught no light. The result stays above it.
    sigma
        The size of white Gaussian noise: all of the noise, or with `gain`, the read noise.
    channel_axis, dtype, data_range, workers
        As in `denoise`.
    """
    known = {"gain": gain, "offset": offset, "sigma": sigma, "data_range": data_range}
    return deblurrer(method).apply(
        image, psf=load_psf(psf, psf_oversampling), channel_axis=channel_axis, dtype=dtype, workers=workers, **known
    )
