"""The denoising features of Dong, Frosio and Kautz: local variance, entropy and gradient entropy."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pixtune.core.boxes import box_mean, gradients, local_variance
from pixtune.core.frame import Frame
from pixtune.core.jit import kernel
from pixtune.core.types import Array, Map
from pixtune.features.base import Feature, WindowSide, brightness
from pixtune.patches.averaging import PatchAverage

_SMOOTHING_PATCH, _SMOOTHING_STRENGTH, _SMOOTHING_WINDOW = 9, 0.4, 21


@kernel
def _entropy(bins: Array, window: int, gains: Array, counts: Array, out: Array) -> None:
    """Slide a histogram along each row. gains[n] is what n·log₂n grows by from n to n + 1."""
    area = window * window
    for y in range(out.shape[0]):
        summed = 0.0
        for x in range(bins.shape[1] + window):
            if x >= window:
                if x <= bins.shape[1]:
                    out[y, x - window] = np.log2(area) - summed / area
                for down in range(window):
                    counts[bins[y + down, x - window]] -= 1
                    summed -= gains[counts[bins[y + down, x - window]]]
            if x < bins.shape[1]:
                for down in range(window):
                    summed += gains[counts[bins[y + down, x]]]
                    counts[bins[y + down, x]] += 1


def local_entropy(plane: Map, window: int, bin_width: float) -> Map:
    """The entropy, in bits, of the histogram of each window × window square, with mirrored borders."""
    # Bins wrap at 65536, far beyond what one window spans.
    bins = np.floor(np.pad(plane, window // 2, "reflect") / bin_width).astype(np.int64).astype(np.uint16)
    sizes = np.arange(window * window + 1)
    out = np.empty(plane.shape, np.float32)
    _entropy(bins, window, np.diff(sizes * np.log2(np.maximum(sizes, 1))), np.zeros(1 << 16, np.uint16), out)
    return out


@dataclass(frozen=True)
class _Statistic(Feature):
    window: WindowSide = 3
    source: int = 0
    smoothing: Literal["none", "box", "nlm"] = "none"
    """"nlm" averages the map with the neighbours and weights of the noisy input; "box" over 5×5."""

    @abstractmethod
    def _of(self, plane: Map, window: int) -> Map: ...

    @property
    def reach(self) -> int:
        further = {"none": 0, "box": 2, "nlm": _SMOOTHING_WINDOW // 2 + _SMOOTHING_PATCH}
        return self.window // 2 + 1 + further[self.smoothing]

    def compute(self, frame: Frame) -> Map:
        values = self._of(brightness(frame, self.source), self.window | 1)
        if self.smoothing != "nlm":
            return box_mean(values, 5 if self.smoothing == "box" else 1)

        def find() -> PatchAverage:
            maps = (np.full(frame.shape, value, np.float32) for value in (_SMOOTHING_PATCH, _SMOOTHING_STRENGTH))
            return PatchAverage.find(frame, next(maps), next(maps), window=_SMOOTHING_WINDOW, step=1)

        return frame.shared("feature smoothing", find)(values[None])[0]


@dataclass(frozen=True)
class Variance(_Statistic):
    """The logarithm of the local variance."""

    name = "variance"

    def _of(self, plane: Map, window: int) -> Map:
        return np.log(local_variance(plane, window) + np.float32(0.01))


@dataclass(frozen=True)
class Entropy(_Statistic):
    """The local entropy of brightness, in bins of 0.8 working units."""

    name = "entropy"

    def _of(self, plane: Map, window: int) -> Map:
        return local_entropy(plane, window, 0.8)


@dataclass(frozen=True)
class GradientEntropy(_Statistic):
    """The local entropy of the gradient's size, in bins of 0.4 working units."""

    name = "gradient-entropy"

    def _of(self, plane: Map, window: int) -> Map:
        return local_entropy(np.hypot(*gradients(plane)), window, 0.4)
