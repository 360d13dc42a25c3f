"""Poisson deconvolution by accelerated proximal gradient steps.

It minimises data(Hu, y) + penalty(u) over u ≥ floor. The data term has the slope (Hu − y) / variance(Hu),
which for photon counts is that of Σ Hu − y·log Hu. The penalty is total variation, or a pull towards an image.

The variances are held for a few steps at a time (Fisher scoring). That leaves weighted least squares, whose
curvature is at most Hᵀ(1 / variance) at each pixel: so every pixel has its own safe step, and a bright star
converges beside a dark sky.

The acceleration is Tseng's: a *scout* takes ever longer steps, and the scene is a running average of where it
has been. FISTA's extrapolation is as quick, but diverges unless each TV step is solved almost exactly.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pixtune.core.jit import kernel
from pixtune.core.types import Array, Map
from pixtune.filters.deblur.penalties import Penalty, Pull
from pixtune.optics.convolution import Convolution

_STEPS_A_VARIANCE = 16
_LONGEST_STRIDE = 24  # longer ones slow the dual field more than they speed the scout
_LEAST_CURVATURE = 0.1  # the frame hardly sees the rim of the scene, where steps would otherwise be huge


@kernel
def _weigh(blurred: Array, data: Array, precision: Array) -> None:
    for i in range(len(blurred)):
        blurred[i] = (blurred[i] - data[i]) * precision[i]


@kernel
def _descend(scout: Array, step: Array, stride: np.float32, slope: Array) -> None:
    """The slope becomes the point that one step down it reaches."""
    for i in range(len(slope)):
        slope[i] = scout[i] - stride * step[i] * slope[i]


@kernel
def _average(scout: Array, share: np.float32, next_share: np.float32, scene: Array, probe: Array) -> None:
    """Move the scene towards the scout, and place the next probe of the slope between the two."""
    for i in range(len(scene)):
        moved = scene[i] + share * (scout[i] - scene[i])
        scene[i], probe[i] = moved, moved + next_share * (scout[i] - moved)


class Step(NamedTuple):
    """What one step of the solver was taken with."""

    precision: Array
    size: Array
    stride: np.float32
    next_stride: np.float32


class Deconvolution:
    """One plane's problem and the scene found so far, which goes on past the frame."""

    def __init__(self, psf: Array, data: Map, variance: Callable[[Array], Array], floor: Map, start: Map) -> None:
        self.grid = grid = Convolution(psf, data.shape)
        self.floor, self._variance = floor, variance
        self._data, self._floor = grid.framed(data), grid.extended(floor)
        self._scene = grid.extended(start)
        np.maximum(self._scene, self._floor, out=self._scene)

    @property
    def scene(self) -> Map:
        """A view of the part within the frame."""
        return self.grid.inside(self._scene)

    def move_to(self, plane: Map) -> None:
        """Replace the scene within the frame, as far as the floor allows."""
        np.maximum(plane, self.floor, out=self.scene)

    def residual(self) -> Map:
        """What the scene leaves unexplained in the data."""
        blurred = self.grid.blur(self._scene, self.grid.zeros())
        return self.grid.inside(np.subtract(self._data, blurred, out=blurred))

    def follow(self, anchor: Map, pull: Map, steps: int) -> None:
        """Minimise with a pull towards the anchor, from the anchor. Past the frame, the scene is its own anchor."""
        self.move_to(anchor)
        self.minimise(Pull(self._scene.copy(), self.grid.extended(pull)), steps)

    def _precision_and_size(self, blurred: Map) -> tuple[Array, Array]:
        grid, inverse = self.grid, 1 / self._variance(blurred)
        precision = grid.framed(inverse)
        inverse *= _LEAST_CURVATURE
        curvature = grid.spread(precision, grid.zeros())
        np.maximum(curvature, grid.extended(inverse), out=curvature)
        # Negative values in a PSF add to the curvature as positive ones do.
        return precision, np.divide(float(np.abs(grid.psf).sum()) ** -2, curvature, out=curvature)

    def minimise(self, penalty: Penalty, steps: int, record: list[Step] | None = None) -> None:
        grid = self.grid
        scout, probe, residual, slope = (grid.zeros() for _ in range(4))
        scout[:] = probe[:] = self._scene
        strides = np.minimum(1 + np.arange(steps + 1, dtype=np.float32) / 2, _LONGEST_STRIDE)
        for number, (stride, next_stride) in enumerate(pairwise(strides)):
            grid.blur(probe, residual)
            if number % _STEPS_A_VARIANCE == 0:
                precision, size = self._precision_and_size(grid.inside(residual))
                penalty.use(size)
            _weigh(residual, self._data, precision)
            _descend(scout, size, stride, grid.spread(residual, slope))
            penalty(slope, stride, self._floor, scout)
            _average(scout, 1 / stride, 1 / next_stride, self._scene, probe)
            if record is not None:
                record.append(Step(precision, size, stride, next_stride))
