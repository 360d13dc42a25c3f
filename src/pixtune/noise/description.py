"""One description of an image's noise."""

from dataclasses import dataclass

import numpy as np

from pixtune.core.context import Known
from pixtune.core.types import Array
from pixtune.noise.levels import middle_and_contrast
from pixtune.noise.line import Line, Patches, fit_line
from pixtune.noise.spectra import HIGH, MIDDLE, Spectra
from pixtune.noise.white import white_sigma


@dataclass(frozen=True)
class Noise:
    """The noise of a grey or colour image, in the image's own units."""

    lines: tuple[Line, ...]
    middle: float
    contrast: float
    white: bool = True

    @property
    def gain(self) -> float:
        return float(np.mean([line.gain for line in self.lines]))

    @property
    def constant(self) -> float:
        return float(np.mean([line.constant for line in self.lines]))

    def variance(self, mean: Array | float) -> Array:
        return np.mean([line(mean) for line in self.lines], axis=0)

    @property
    def sigma(self) -> float:
        return float(np.sqrt(self.variance(self.middle)))


def describe(sample: Array, known: Known) -> Noise:
    middle, contrast = middle_and_contrast(sample)
    unit = contrast or 1.0
    spectra = Spectra.of(((sample - middle) / unit).astype(np.float32))
    energies = spectra.energies().reshape(-1, 3)
    patches = Patches(spectra.means.ravel(), energies[:, HIGH], energies[:, MIDDLE], spectra.independent)
    patches = patches[patches.energies > 1e-12]
    if known.sigma is not None or len(patches.means) < 30:
        variance = (white_sigma(sample) if known.sigma is None else known.sigma) ** 2
        line = Line(0.0, variance, variance)
    else:
        line = fit_line(patches, (-np.inf, np.inf), known.gain and known.gain / unit).converted(middle, unit)
    return Noise((line,) * sample.shape[1], middle, contrast)
