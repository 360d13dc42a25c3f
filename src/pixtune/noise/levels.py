"""A scene's robust middle and contrast, which follow any change of units."""

import numpy as np

from pixtune.core.boxes import block_means
from pixtune.core.types import Array


def dark_middle_bright(sample: Array) -> tuple[float, float, float]:
    """The median and the ends of the central 99% of 4×4 means, in which little noise is left."""
    for size in (4, 1):
        means = block_means(sample, size)
        means = means[np.isfinite(means)]
        if means.size:
            dark, middle, bright = np.quantile(means, [0.005, 0.5, 0.995], method="nearest")
            return float(dark), float(middle), float(bright)
    return 0.0, 0.0, 0.0


def middle_and_contrast(sample: Array) -> tuple[float, float]:
    dark, middle, bright = dark_middle_bright(sample)
    return middle, bright - dark
