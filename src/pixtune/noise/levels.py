"""A scene's robust middle and contrast, which follow any change of units."""

import numpy as np

from pixtune.core.boxes import block_means
from pixtune.core.types import Array


def middle_and_contrast(sample: Array) -> tuple[float, float]:
    """The median, and the span of the central 99%, of 4×4 means, in which little noise is left."""
    for size in (4, 1):
        means = block_means(sample, size)
        means = means[np.isfinite(means)]
        if means.size:
            dark, middle, bright = np.quantile(means, [0.005, 0.5, 0.995], method="nearest")
            return float(middle), float(bright - dark)
    return 0.0, 0.0
