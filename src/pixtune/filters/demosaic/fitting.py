"""The guided filter of residual interpolation: one colour as a locally affine function of another."""

from dataclasses import dataclass, replace

import numpy as np

from pixtune.core.jit import kernel
from pixtune.core.types import Array
from pixtune.filters.demosaic.stencils import box

_PLAIN_FLOOR = np.float32(0.65025)
_LEAST_MISFIT = np.float32(1e-6)
_TINY = np.float32(1e-10)
_ROUNDING = np.float32(2e-7)  # of a mean square: float32 cannot tell a smaller variance from none


@kernel
def _lines(sums: tuple[Array, ...], rise: Array, run: Array, by_values: bool, weighted: bool, out: Array) -> None:
    """Each window's weight, and its slope and offset times that weight."""
    count, guides, targets, guide_squares, target_squares, products = sums
    weights, slopes, offsets = out[0], out[1], out[2]
    one = np.float32(1)
    for at in range(len(count)):
        share = one / max(count[at], one)
        guide, target = guides[at] * share, targets[at] * share
        guide_square, target_square = guide_squares[at] * share, target_squares[at] * share
        variance = max(guide_square - guide * guide, np.float32(0))
        covariance = products[at] * share - guide * target
        above, below = rise[at] * share, run[at] * share
        above, below = (covariance, variance) if by_values else (above, below)
        slope = above / (below + _ROUNDING * guide_square + _TINY if weighted else max(below, _PLAIN_FLOOR))
        misfit = slope * (slope * variance - covariance - covariance) + target_square - target * target
        floor = _ROUNDING * (target_square + slope * slope * guide_square) + _LEAST_MISFIT
        weight = one / np.sqrt(max(misfit, floor)) if weighted else one
        weights[at], slopes[at], offsets[at] = weight, weight * slope, weight * (target - slope * guide)


@dataclass(frozen=True, eq=False)
class LocalFit:
    """The sums that fit a line to the samples of a guide and a target, in a window around every pixel."""

    guide: Array
    target: Array
    window: dict[int, int]
    sums: tuple[Array, ...]

    @classmethod
    def of(cls, guide: Array, target: Array, samples: Array, window: dict[int, int]) -> "LocalFit":
        """`samples` is 1 at the pixels that count. `window` gives a radius for each step."""
        guides, targets = guide * samples, target * samples
        terms = samples, guides, targets, guides * guide, targets * target, guides * target
        return cls(guide, target, window, tuple(box(term, window) for term in terms))

    def reversed(self) -> "LocalFit":
        """The fit of the guide to the target, from the same sums."""
        sums = tuple(self.sums[number] for number in (0, 2, 1, 4, 3, 5))
        return replace(self, guide=self.target, target=self.guide, sums=sums)

    def predict(self, laplacians: tuple[Array, Array] | None = None, weighted: bool = True) -> Array:
        """The target everywhere, as the mean of the lines of all windows that cover a pixel.

        Given the Laplacians of the guide (zero where they do not count) and the target, the slope fits those
        in place of the values. If `weighted`, a window counts in inverse proportion to its misfit.
        """
        rise = run = self.guide
        if laplacians is not None:
            rise, run = (box(laplacians[0] * second, self.window) for second in reversed(laplacians))
        lines = np.empty((3, len(self.guide)), np.float32)
        _lines(self.sums, rise, run, laplacians is None, weighted, lines)
        weights, slopes, offsets = (box(plane, self.window) for plane in lines)
        return (slopes * self.guide + offsets) / weights
