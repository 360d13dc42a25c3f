"""The energy of small patches in bands of frequency, from which all noise is measured."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pixtune.core.types import Array

SIDE = 8
BANDS = 7
LOWEST, LOW, MIDDLE, HIGH, HIGHEST, ACROSS, DOWN = range(BANDS)
"""Five rings of frequency, then the two axes, where JPEG blocks, row noise and drawn lines show."""

_MOST_PATCHES, _ENOUGH_PATCHES = 5000, 300

_AXIS = np.arange(SIDE)
_COSINES = np.cos(np.pi / SIDE * np.outer(_AXIS + 0.5, _AXIS)) * np.sqrt((2 - (_AXIS == 0)) / SIDE)
_DCT = np.kron(_COSINES, _COSINES).astype(np.float32)
_DOWN, _ACROSS = np.divmod(np.arange(SIDE**2), SIDE)
_RINGS = np.digitize(_DOWN + _ACROSS, [1, 3, 5, 8, 11])[:, None] == np.arange(1, 6)
_IN_BAND = np.column_stack([_RINGS, (_DOWN == 0) & (_ACROSS > 2), (_ACROSS == 0) & (_DOWN > 2)])
_BAND_MEANS = (_IN_BAND / _IN_BAND.sum(axis=0)).astype(np.float32)


@dataclass(frozen=True)
class Spectra:
    """Patches without gaps, spread evenly over a sample. White noise has its variance as the energy of every band."""

    means: Array
    """(channels, patches)"""

    energies: Array
    """(channels, patches, bands)"""

    luminance: Array
    """(patches, bands)"""

    independent: float
    """What a patch is worth in a count of independent ones: under 1 where they overlap."""

    @classmethod
    def of(cls, sample: Array) -> "Spectra":
        """From (pieces, channels, rows, columns) float32, at least SIDE a side."""
        windows = sliding_window_view(sample, (SIDE, SIDE), axis=(2, 3)).swapaxes(0, 1)
        places = math.prod(windows.shape[1:4])
        # An odd stride meets JPEG blocks and Bayer cells in every phase, so cropping changes nothing.
        stride = int(math.sqrt(places / np.clip(places / 49, _ENOUGH_PATCHES, _MOST_PATCHES))) | 1
        patches = windows[:, :, ::stride, ::stride].reshape(sample.shape[1], -1, SIDE**2)
        coefficients = (patches - patches[..., :1]) @ _DCT  # a blank patch gives exact zeros
        spectra = cls(
            patches[..., 0] + coefficients[..., 0] / SIDE,
            np.square(coefficients) @ _BAND_MEANS,
            np.square(coefficients.sum(axis=0)) @ _BAND_MEANS / len(patches),
            min(stride / SIDE, 1) ** 2,
        )
        return spectra[np.isfinite(spectra.means.sum(axis=0))]

    def __len__(self) -> int:
        return self.means.shape[1]

    def __getitem__(self, chosen: Array) -> "Spectra":
        if chosen.all():
            return self
        return Spectra(self.means[:, chosen], self.energies[:, chosen], self.luminance[chosen], self.independent)

    def channel(self, number: int) -> "Spectra":
        return replace(
            self, means=self.means[number, None], energies=self.energies[number, None], luminance=self.energies[number]
        )

    def without_blanks(self) -> "Spectra":
        """Borders, masks and burnt-out areas hold no noise to measure."""
        return self[self.energies[..., MIDDLE].max(axis=0) > 0]

    @property
    def brightness(self) -> Array:
        return self.means.mean(axis=0, dtype=np.float64)

    @property
    def chrominance(self) -> Array:
        """(patches, bands), the mean of the two chrominances. A grey image gives its only channel."""
        if len(self.means) == 1:
            return self.luminance
        # Below a millionth of the luminance, the difference is rounding.
        return np.maximum((self.energies.sum(axis=0) - self.luminance) / 2, 1e-6 * self.luminance)
