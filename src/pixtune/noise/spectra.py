"""The energy of small patches in bands of frequency, from which all noise is measured."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pixtune.core.types import Array

SIDE = 8
LOW, MIDDLE, HIGH = range(3)

_MOST_PATCHES, _ENOUGH_PATCHES = 5000, 300

_AXIS = np.arange(SIDE)
_COSINES = np.cos(np.pi / SIDE * np.outer(_AXIS + 0.5, _AXIS)) * np.sqrt((2 - (_AXIS == 0)) / SIDE)
_DCT = np.kron(_COSINES, _COSINES).astype(np.float32)
_IN_BAND = np.digitize(np.add.outer(_AXIS, _AXIS).ravel(), [1, 4, 8])[:, None] == [1, 2, 3]
_BAND_MEANS = (_IN_BAND / _IN_BAND.sum(axis=0)).astype(np.float32)

OPPONENT = (np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])).astype(np.float32)
"""Luminance and two chrominances. The rows are orthonormal, so white noise keeps its size."""


def mixed(matrix: Array, planes: Array) -> Array:
    """Apply a colour matrix along the first axis. Grey passes through."""
    return planes if len(planes) == 1 else (matrix @ planes.reshape(3, -1)).reshape(planes.shape)


@dataclass(frozen=True)
class Spectra:
    """Patches without gaps, spread evenly over a sample."""

    coefficients: Array
    """(channels, patches, 64) of the orthonormal cosine transform."""

    independent: float
    """What a patch is worth in a count of independent ones: under 1 where they overlap."""

    @classmethod
    def of(cls, sample: Array) -> "Spectra":
        """From (pieces, channels, rows, columns) float32."""
        if min(sample.shape[2:]) < SIDE:
            return cls(np.empty((sample.shape[1], 0, SIDE**2), np.float32), 1.0)
        windows = sliding_window_view(sample, (SIDE, SIDE), axis=(2, 3)).swapaxes(0, 1)
        places = math.prod(windows.shape[1:4])
        # An odd stride meets JPEG blocks and Bayer cells in every phase, so cropping changes nothing.
        stride = int(math.sqrt(places / np.clip(places / 49, _ENOUGH_PATCHES, _MOST_PATCHES))) | 1
        patches = windows[:, :, ::stride, ::stride].reshape(sample.shape[1], -1, SIDE**2)
        coefficients = (patches - patches[..., :1]) @ _DCT  # a blank patch gives exact zeros
        coefficients[..., 0] += SIDE * patches[..., 0]
        whole = np.isfinite(coefficients[..., 0]).all(axis=0)
        return cls(coefficients if whole.all() else coefficients[:, whole], min(stride / SIDE, 1) ** 2)

    @property
    def means(self) -> Array:
        """(channels, patches)"""
        return self.coefficients[..., 0] / SIDE

    def energies(self, opponent: bool = False) -> Array:
        """(channels, patches, 3) mean squares in the LOW, MIDDLE and HIGH bands. White noise gives its variance."""
        return np.square(mixed(OPPONENT, self.coefficients) if opponent else self.coefficients) @ _BAND_MEANS
