"""`demosaic`."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pixtune.core.arrays import as_image, cast
from pixtune.core.types import Array
from pixtune.filters.fixed import FixedParameters
from pixtune.filters.table import FILTERS
from pixtune.restore.shipped import checked_method, shipped_model
from pixtune.tiling.restorer import Restorer

METHODS = ("auto", "fast", "ari", "ecc", "cs")


def demosaicer(method: str) -> Restorer:
    method = checked_method(method, METHODS)
    if method == "auto":
        return shipped_model("demosaic-auto")
    return FixedParameters(FILTERS["directional" if method == "fast" else method](), {}, {})


def demosaic(
    mosaic: ArrayLike,
    pattern: str | None = None,
    *,
    method: str = "auto",
    dtype: Any = None,
    data_range: float | None = None,
    workers: int | None = None,
) -> Array:
    """Turn a Bayer mosaic into a colour image, (height, width, 3), in the mosaic's own units.

    Measured samples are kept, and borders are mirrored. The time is linear in the number of pixels.

    Parameters
    ----------
    mosaic
        (height, width), at least 2×2. Further leading axes are planes of a stack.
    pattern
        "RGGB", "BGGR", "GRBG" or "GBRG": the top-left 2×2, row by row, in any letter case. It is required.
    method
        "auto" is the best, "fast" the quickest; "ari", "ecc" and "cs" are the published algorithms.
    dtype
        The result's type, float32 by default (float64 for float64). Integers are rounded and saturated.
    data_range
        The value of white, such as 4095 for 12 bits. The result for an integer mosaic does not overshoot it.
    workers
        The number of threads, by default one a core. It does not change the result.
    """
    samples = as_image(mosaic, lazy=True)
    result = demosaicer(method).apply(samples, pattern=pattern, data_range=data_range, dtype=dtype, workers=workers)
    if data_range is None or samples.dtype.kind == "f":
        return result
    return np.minimum(result, cast(np.array([data_range]), result.dtype))
