"""The degradation `mosaic:PATTERN`."""

from dataclasses import replace

import numpy as np

from pixtune.core.bayer import checked_pattern, mosaic_of
from pixtune.core.context import Known
from pixtune.core.errors import PixtuneError
from pixtune.core.types import Array


def mosaic(image: Array, text: str, known: Known, rng: np.random.Generator) -> tuple[Array, Known]:
    pattern = checked_pattern(text or None)
    if image.ndim < 3 or image.shape[-1] != 3:
        raise PixtuneError(f"mosaic needs a colour image, not one of shape {image.shape}")
    return mosaic_of(image, pattern), replace(known, pattern=pattern)
