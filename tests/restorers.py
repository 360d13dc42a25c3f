"""Restorers that cost nothing, for testing what surrounds them."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter

from pixtune.core.context import Context, LinearUnits
from pixtune.tiling.restorer import Restorer


@dataclass(frozen=True)
class Box(Restorer):
    """A local mean. Its one map is each pixel's row in the whole image."""

    side: int = 3

    def measure(self, sample, known):
        finite = sample[np.isfinite(sample)]
        return Context(
            units=LinearUnits(float(np.median(finite)), float(np.ptp(finite)) or 1) if finite.size else LinearUnits()
        )

    def reach(self, context):
        return self.side // 2

    def align(self, context):
        return 1

    def restore(self, planes, context, workers):
        rows = np.indices(planes.shape[1:], np.float32)[0] + context.origin[0]
        return uniform_filter(planes, (1, self.side, self.side), mode="mirror"), {"row": rows}
