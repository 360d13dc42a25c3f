"""Blurring a scene that goes on past the frame, and the adjoint of that."""

from functools import cached_property

import numpy as np

from pixtune.core.jit import kernel
from pixtune.core.lanes import LANES, aligned_zeros, load, splat, spread, store, whole_lanes
from pixtune.core.types import Array, Map

_RUN = 4 * LANES
_MOST_TAPS = 192  # beyond this, a pair of FFTs is quicker


@kernel
def _sum_shifted(source: Array, shifts: Array, weights: Array, out: Array) -> None:
    """out[i] = Σ weights[t] · source[i + shifts[t]] on flat arrays. Runs that would overhang are left out."""
    last = len(out) - _RUN
    for start in range(0, len(out), _RUN):
        at = min(start, last)
        first = second = third = fourth = splat(0.0)
        for tap in range(len(shifts)):
            there = at + shifts[tap]
            if 0 <= there <= last:
                weight = spread(weights, tap)
                first += weight * load(source, there)
                second += weight * load(source, there + LANES)
                third += weight * load(source, there + 2 * LANES)
                fourth += weight * load(source, there + 3 * LANES)
        store(out, at, first)
        store(out, at + LANES, second)
        store(out, at + 2 * LANES, third)
        store(out, at + 3 * LANES, fourth)


def _factors(psf: Array) -> list[Array]:
    """A column and a row if the PSF is their product, else the PSF."""
    column, row = psf.sum(axis=1, keepdims=True), psf.sum(axis=0, keepdims=True) / psf.sum()
    return [column, row] if np.abs(column * row - psf).sum() < 1e-5 else [psf]


class Convolution:
    """A PSF with odd sides, on a flat grid that holds the frame, the scene around it and some spare cells.

    `blur` is exact within the frame. `spread`, its adjoint, needs zeros outside the frame.
    """

    def __init__(self, psf: Array, frame_shape: tuple[int, ...]) -> None:
        self.psf = psf
        rows, columns = (length + side - 1 for length, side in zip(frame_shape, psf.shape, strict=True))
        self._factors = _factors(psf)
        self._direct = sum(map(np.count_nonzero, self._factors)) <= _MOST_TAPS
        # The spare first and last rows take the runs that overhang.
        self.shape = rows + 2, max(whole_lanes(columns + 1), _RUN)
        if not self._direct:
            from scipy.fft import next_fast_len

            self.shape = next_fast_len(rows + 2, real=True), next_fast_len(columns + 1, real=True)
        self._between = self.zeros()
        self._scene = slice(1, rows + 1), slice(0, columns)
        top, left = 1 + psf.shape[0] // 2, psf.shape[1] // 2
        self._frame = slice(top, top + frame_shape[0]), slice(left, left + frame_shape[1])

    def zeros(self) -> Array:
        return aligned_zeros((self.shape[0] * self.shape[1],))

    def framed(self, plane: Array) -> Array:
        """A grid with this in the frame and zeros elsewhere."""
        grid = self.zeros()
        self.inside(grid)[:] = plane
        return grid

    def extended(self, plane: Array) -> Array:
        """A grid with this in the frame, mirrored into all the rest."""
        grid = self.framed(plane)
        cells = grid.reshape(self.shape)
        (rows, mirrored_rows), (columns, mirrored_columns) = self._mirrors
        cells[:, columns] = cells[:, mirrored_columns]
        cells[rows] = cells[mirrored_rows]
        return grid

    def in_scene(self, plane: Array) -> Array:
        """As `extended`, but zero in the spare cells, whose light never reaches the frame."""
        grid = self.extended(plane)
        cells, (rows, columns) = grid.reshape(self.shape), self._scene
        cells[: rows.start] = cells[rows.stop :] = cells[:, columns.stop :] = 0
        return grid

    def inside(self, grid: Array) -> Array:
        """A view of the frame."""
        return grid.reshape(self.shape)[self._frame]

    def blur(self, grid: Array, out: Array) -> Array:
        return self._apply(grid, out, adjoint=False)

    def spread(self, grid: Array, out: Array) -> Array:
        return self._apply(grid, out, adjoint=True)

    @cached_property
    def _mirrors(self) -> list[tuple[Array, Array]]:
        """For each axis, the places outside the frame, and those within it that they mirror."""
        mirrors = []
        for span, length in zip(self._frame, self.shape, strict=True):
            sources = np.pad(np.r_[span], (span.start, length - span.stop), "symmetric")
            outside = np.r_[: span.start, span.stop : length]
            mirrors.append((outside, sources[outside]))
        return mirrors

    @cached_property
    def _taps(self) -> list[tuple[Array, Array]]:
        taps = []
        for factor in self._factors:
            rows, columns = np.nonzero(factor)
            shifts = (rows - factor.shape[0] // 2) * self.shape[1] + columns - factor.shape[1] // 2
            taps.append((shifts, factor[rows, columns].astype(np.float32)))
        return taps

    @cached_property
    def _spectra(self) -> tuple[Array, Array]:
        from scipy.fft import rfft2

        grid = np.zeros(self.shape, np.float32)
        grid[: self.psf.shape[0], : self.psf.shape[1]] = self.psf
        spectrum = rfft2(np.roll(grid, [-(side // 2) for side in self.psf.shape], (0, 1)))
        return spectrum, spectrum.conj()

    def _apply(self, grid: Array, out: Array, adjoint: bool) -> Array:
        if self._direct:
            for (shifts, weights), result in zip(self._taps, (self._between, out)[-len(self._taps) :], strict=True):
                _sum_shifted(grid, shifts if adjoint else -shifts, weights, result)
                grid = result
            return out
        from scipy.fft import irfft2, rfft2

        spectrum = rfft2(grid.reshape(self.shape))
        spectrum *= self._spectra[adjoint]
        out[:] = irfft2(spectrum, self.shape, overwrite_x=True).ravel()
        return out


def blurred(plane: Array, psf: Array) -> Map:
    """The plane under a PSF with odd sides, with mirrored borders."""
    convolution = Convolution(psf, plane.shape)
    return convolution.inside(convolution.blur(convolution.extended(plane), convolution.zeros()))
