"""The TV solver run backwards, for the slope of its result in the weight map. Only training needs it.

Pushing the weights at random would not do: edges slip through the weakened pixels, which biases the slope.
"""

import numpy as np

from pixtune.core.types import Array, Map
from pixtune.filters.deblur.penalties import SWEEPS, TotalVariation, implied_scene
from pixtune.filters.deblur.solver import Deconvolution, Step
from pixtune.optics.convolution import Convolution


class _Recorded(TotalVariation):
    """Total variation that can undo its sweeps, last first."""

    def __init__(self, grid: Convolution, weight: Map) -> None:
        super().__init__(grid, weight)
        self._sweeps: list[tuple[Array, Array, Array, Array]] = []
        self._by_dual = np.zeros((2, len(self.weight)), np.float32)
        self.by_weight = grid.zeros()

    def sweep(self, goal: Array, stride: np.float32, floor: Array, out: Array) -> None:
        implied_scene(goal, self.step, stride, floor, self.dual, 0, out)
        free_before, rate = out > floor, self.rate / stride
        unlimited = self.dual[:, self.width :] + rate * self._gradient(out)
        super().sweep(goal, stride, floor, out)
        self._sweeps.append((free_before, rate, unlimited, out > floor))

    def _gradient(self, values: Array) -> Array:
        field = np.zeros((2, len(values)), np.float32)
        for part, shift in zip(field, (self.width, 1), strict=True):
            np.subtract(values[shift:], values[:-shift], out=part[:-shift])
        return field

    def _divergence(self, field: Array) -> Array:
        values = field[0] + field[1]
        for part, shift in zip(field, (self.width, 1), strict=True):
            values[shift:] -= part[:-shift]
        return values

    def undo(self, by_result: Array, step: Array) -> Array:
        """From the slope in a proximal step's result, the slope in its goal."""
        by_scene = by_result * self._sweeps[-1][3]
        by_goal, by_dual = by_scene.copy(), self._by_dual
        for _ in range(SWEEPS):
            free, rate, unlimited, _free_after = self._sweeps.pop()
            by_dual -= self._gradient(step * by_scene)
            length = np.sqrt(unlimited[0] ** 2 + unlimited[1] ** 2 + np.float32(1e-20))
            direction = unlimited * ((length > self.weight) / length)
            along = by_dual[0] * direction[0] + by_dual[1] * direction[1]
            self.by_weight += along
            by_dual -= along * direction
            by_dual *= np.minimum(self.weight / length, 1)
            by_scene = -self._divergence(rate * by_dual) * free
            by_goal += by_scene
        by_dual -= self._gradient(step * by_scene)
        return by_goal


def weight_slope(problem: Deconvolution, weight: Map, steps: int, gradient: Map) -> Map:
    """The slope of Σ gradient·scene in each weight, with the variances held as the solver found them."""
    grid, penalty = problem.grid, _Recorded(problem.grid, weight)
    taken: list[Step] = []
    problem.minimise(penalty, steps, taken)
    by_scene, by_scout, by_probe, blurred = grid.framed(gradient), grid.zeros(), grid.zeros(), grid.zeros()
    for precision, size, stride, next_stride in reversed(taken):
        by_scene += by_probe * (1 - 1 / next_stride)
        by_scout += by_probe / next_stride + by_scene / stride
        by_scene *= 1 - 1 / stride
        by_scout = penalty.undo(by_scout, stride * size)
        grid.spread(precision * grid.blur(-stride * size * by_scout, blurred), by_probe)
    return grid.inside(penalty.by_weight)
