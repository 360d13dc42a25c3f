"""Poisson deconvolution by accelerated proximal gradient steps (FISTA).

It minimises data(Hu, y) + penalty(u) over u ≥ floor. The data term has the slope (Hu − y) / variance(Hu),
which for photon counts is that of Σ Hu − y·log Hu. The penalty is total variation, or a pull towards an image.

The variances are held for a few steps at a time (Fisher scoring). That leaves weighted least squares, whose
curvature is at most Hᵀ(1 / variance) at each pixel: so every pixel has its own safe step, and a bright star
converges beside a dark sky.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from pixtune.core.jit import kernel
from pixtune.core.lanes import aligned_zeros
from pixtune.core.types import Array, Map
from pixtune.optics.convolution import Convolution

_STEPS_A_VARIANCE = 12
_SWEEPS = 2
_MOST_MOMENTUM = 0.95  # the TV step is inexact, and more would keep its errors alive
_LEAST_CURVATURE = 0.1  # the frame hardly sees the rim of the scene, where steps would otherwise be huge
_ONE, _TINY = np.float32(1), np.float32(1e-20)


@kernel
def _weigh(blurred: Array, data: Array, precision: Array) -> None:
    for i in range(len(blurred)):
        blurred[i] = (blurred[i] - data[i]) * precision[i]


@kernel
def _descend(ahead: Array, step: Array, slope: Array) -> None:
    """The slope becomes the point that one step down it reaches."""
    for i in range(len(slope)):
        slope[i] = ahead[i] - step[i] * slope[i]


@kernel
def _primal(goal: Array, step: Array, floor: Array, down: Array, across: Array, width: int, out: Array) -> None:
    """The scene that a dual field implies. `down` and `across` start one row earlier than the rest."""
    above, below, left, right = down, down[width:], across[width - 1 :], across[width:]
    for i in range(len(out)):
        out[i] = max(goal[i] + step[i] * (below[i] - above[i] + right[i] - left[i]), floor[i])


@kernel
def _dual(scene: Array, rate: Array, weight: Array, width: int, down: Array, across: Array) -> None:
    """Move the dual field up the scene's gradient, and keep its length within the weight."""
    below, right = scene[width:], scene[1:]
    for i in range(len(down)):
        vertical = down[i] + rate[i] * (below[i] - scene[i])
        horizontal = across[i] + rate[i] * (right[i] - scene[i])
        share = min(weight[i] / np.sqrt(vertical * vertical + horizontal * horizontal + _TINY), _ONE)
        down[i], across[i] = vertical * share, horizontal * share


@kernel
def _sweep(
    goal: Array, step: Array, floor: Array, rate: Array, weight: Array, dual: Array, width: int, out: Array
) -> None:
    """One ascent of the dual of the TV step, a few rows at a time so that they stay in cache."""
    down, across, rows = dual[0], dual[1], max(1024 // width, 1) * width
    for start in range(0, len(out), rows):
        stop, done = min(start + rows, len(out)), max(start - width, 0)
        _primal(goal[start:], step[start:], floor[start:], down[start:], across[start:], width, out[start:stop])
        _dual(out[done:], rate[done:], weight[done:], width, down[done + width : stop], across[done + width : stop])


@kernel
def _extrapolate(scene: Array, momentum: float, before: Array) -> None:
    for i in range(len(scene)):
        before[i] = scene[i] + np.float32(momentum) * (scene[i] - before[i])


@kernel
def _approach(goal: Array, anchor: Array, share: Array, floor: Array, out: Array) -> None:
    for i in range(len(out)):
        out[i] = max(goal[i] + share[i] * (anchor[i] - goal[i]), floor[i])


class _Penalty(Protocol):
    def use(self, step: Array) -> None:
        """Take note of each pixel's step size."""

    def __call__(self, goal: Array, floor: Array, out: Array) -> None:
        """The proximal step: minimise the penalty + ½ Σ (u − goal)² / step over u ≥ floor."""


class _TotalVariation:
    """Σ weight·|∇u|. The dual field carries over from call to call, so a few sweeps are enough."""

    def __init__(self, grid: Convolution, weight: Map) -> None:
        self._width, self._weight, self._rate = grid.shape[1], grid.in_scene(weight), grid.zeros()
        self._dual = aligned_zeros((2, len(self._weight) + self._width))

    def use(self, step: Array) -> None:
        self._step, width = step, self._width
        self._rate[:-width] = 0.25 / (step[:-width] + np.maximum(step[width:], step[1 : 1 - width]))

    def __call__(self, goal: Array, floor: Array, out: Array) -> None:
        for _ in range(_SWEEPS):
            _sweep(goal, self._step, floor, self._rate, self._weight, self._dual, self._width, out)
        _primal(goal, self._step, floor, self._dual[0], self._dual[1], self._width, out)


class _Pull:
    """½ Σ pull·(u − anchor)²"""

    def __init__(self, anchor: Array, pull: Array) -> None:
        self._anchor, self._pull = anchor, pull

    def use(self, step: Array) -> None:
        self._share = 1 - 1 / (1 + step * self._pull)

    def __call__(self, goal: Array, floor: Array, out: Array) -> None:
        _approach(goal, self._anchor, self._share, floor, out)


class Deconvolution:
    """One plane's problem and the scene found so far, which goes on past the frame."""

    def __init__(self, psf: Array, data: Map, variance: Callable[[Array], Array], floor: Map, start: Map) -> None:
        self._grid = grid = Convolution(psf, data.shape)
        self._variance, self._data, self._floor = variance, grid.framed(data), grid.extended(floor)
        self._scene = grid.extended(np.maximum(start, floor))

    @property
    def scene(self) -> Map:
        """A view of the part within the frame."""
        return self._grid.inside(self._scene)

    def residual(self) -> Map:
        """What the scene leaves unexplained in the data."""
        return self._grid.inside(self._data - self._grid.blur(self._scene, self._grid.zeros()))

    def flatten(self, weight: Map, steps: int) -> None:
        """Minimise with total variation of this weight."""
        self._minimise(_TotalVariation(self._grid, weight), steps)

    def follow(self, anchor: Map, pull: Map, steps: int) -> None:
        """Minimise with a pull towards the anchor, from the anchor. Past the frame, the scene is its own anchor."""
        self.scene[:] = anchor
        self._minimise(_Pull(self._scene.copy(), self._grid.extended(pull)), steps)

    def _precision_and_step(self, blurred: Map) -> tuple[Array, Array]:
        grid, inverse = self._grid, 1 / self._variance(blurred)
        precision = grid.framed(inverse)
        step = grid.spread(precision, grid.zeros())
        np.maximum(step, _LEAST_CURVATURE * grid.extended(inverse), out=step)
        # Negative values in a PSF add to the curvature as positive ones do.
        return precision, np.divide(float(np.abs(grid.psf).sum()) ** -2, step, out=step)

    def _minimise(self, penalty: _Penalty, steps: int) -> None:
        grid, scene = self._grid, self._scene
        ahead, residual, slope = grid.zeros(), grid.zeros(), grid.zeros()
        ahead[:] = scene
        for number in range(steps):
            grid.blur(ahead, residual)
            if number % _STEPS_A_VARIANCE == 0:
                precision, step = self._precision_and_step(grid.inside(residual))
                penalty.use(step)
            _weigh(residual, self._data, precision)
            _descend(ahead, step, grid.spread(residual, slope))
            penalty(slope, self._floor, ahead)
            _extrapolate(ahead, min(number / (number + 3), _MOST_MOMENTUM), scene)
            scene, ahead = ahead, scene
        self._scene = scene
