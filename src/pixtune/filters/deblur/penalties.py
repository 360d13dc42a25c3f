"""What the solver adds to the data term, each with its proximal step on a convolution's flat grid."""

from typing import Protocol

import numpy as np

from pixtune.core.jit import kernel
from pixtune.core.lanes import aligned_zeros
from pixtune.core.types import Array, Map
from pixtune.optics.convolution import Convolution

SWEEPS = 2  # with one, 30 photons lose 0.3 dB
_ONE, _TINY = np.float32(1), np.float32(1e-20)


@kernel
def implied_scene(
    goal: Array, step: Array, stride: np.float32, floor: Array, dual: Array, start: int, out: Array
) -> None:
    """From `start` on, the scene that a dual field implies. The field has an extra first row of zeros."""
    width = dual.shape[1] - len(goal)
    goal, step, floor = goal[start:], step[start:], floor[start:]
    above, below = dual[0, start:], dual[0, start + width :]
    left, right = dual[1, start + width - 1 :], dual[1, start + width :]
    for i in range(len(out)):
        out[i] = max(goal[i] + stride * step[i] * (below[i] - above[i] + right[i] - left[i]), floor[i])


@kernel
def _dual(scene: Array, rate: Array, stride: np.float32, weight: Array, width: int, down: Array, across: Array) -> None:
    """Move the dual field up the scene's gradient, and keep its length within the weight."""
    below, right, slowing = scene[width:], scene[1:], _ONE / stride
    for i in range(len(down)):
        vertical = down[i] + slowing * rate[i] * (below[i] - scene[i])
        horizontal = across[i] + slowing * rate[i] * (right[i] - scene[i])
        share = min(weight[i] / np.sqrt(vertical * vertical + horizontal * horizontal + _TINY), _ONE)
        down[i], across[i] = vertical * share, horizontal * share


@kernel
def _sweep(
    goal: Array, step: Array, stride: np.float32, floor: Array, rate: Array, weight: Array, dual: Array, out: Array
) -> None:
    """One ascent of the dual of the TV step, then the scene again. The three follow each other down the rows."""
    width = dual.shape[1] - len(goal)
    for start in range(0, len(out), width):
        implied_scene(goal, step, stride, floor, dual, start, out[start : start + width])
        if start:
            done, row = start - width, slice(start, start + width)
            _dual(out[done:], rate[done:], stride, weight[done:], width, dual[0, row], dual[1, row])
            implied_scene(goal, step, stride, floor, dual, done, out[done:start])


@kernel
def _approach(
    goal: Array, step: Array, stride: np.float32, floor: Array, anchor: Array, pull: Array, out: Array
) -> None:
    for i in range(len(out)):
        out[i] = max(anchor[i] + (goal[i] - anchor[i]) / (_ONE + stride * step[i] * pull[i]), floor[i])


class Penalty(Protocol):
    def use(self, step: Array) -> None:
        """Take note of each pixel's step size."""

    def __call__(self, goal: Array, stride: np.float32, floor: Array, out: Array) -> None:
        """The proximal step: minimise the penalty + ½ Σ (u − goal)² / (stride·step) over u ≥ floor."""


class TotalVariation:
    """Σ weight·|∇u|. The dual field carries over from call to call, so few sweeps are needed."""

    def __init__(self, grid: Convolution, weight: Map) -> None:
        self.width, self.weight = grid.shape[1], grid.in_scene(weight)
        self.dual = aligned_zeros((2, len(self.weight) + self.width))

    def use(self, step: Array) -> None:
        self.step, self.rate, width = step, aligned_zeros(step.shape), self.width
        rate = np.maximum(step[width:], step[1 : 1 - width], out=self.rate[:-width])
        rate += step[:-width]
        np.divide(0.25, rate, out=rate)

    def __call__(self, goal: Array, stride: np.float32, floor: Array, out: Array) -> None:
        for _ in range(SWEEPS):
            self.sweep(goal, stride, floor, out)

    def sweep(self, goal: Array, stride: np.float32, floor: Array, out: Array) -> None:
        _sweep(goal, self.step, stride, floor, self.rate, self.weight, self.dual, out)


class Pull:
    """½ Σ pull·(u − anchor)²"""

    def __init__(self, anchor: Array, pull: Array) -> None:
        self._anchor, self._pull = anchor, pull

    def use(self, step: Array) -> None:
        self._step = step

    def __call__(self, goal: Array, stride: np.float32, floor: Array, out: Array) -> None:
        _approach(goal, self._step, stride, floor, self._anchor, self._pull, out)
