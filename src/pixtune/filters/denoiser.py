"""What every denoising filter has in common: it works in units of the noise."""

from dataclasses import dataclass

import numpy as np

from pixtune.core.context import Context, Known, LinearUnits
from pixtune.core.types import Array
from pixtune.filters.base import Filter
from pixtune.noise.levels import middle_and_contrast
from pixtune.noise.white import white_sigma

_LEAST_NOISE = 1e-5  # of the contrast: float32 could not tell less from none


def noise_context(sample: Array, known: Known, strength: float = 1.0) -> Context:
    middle, contrast = middle_and_contrast(sample)
    sigma = white_sigma(sample) if known.sigma is None else known.sigma
    span = contrast or float(np.nanmax(np.abs(sample - middle), initial=0))
    sigma = max(strength * sigma, _LEAST_NOISE * span) or 1.0
    return Context(units=LinearUnits(middle, sigma), contrast=contrast / sigma)


@dataclass(frozen=True)
class Denoiser(Filter):
    """A filter that sees white noise of standard deviation 1."""

    @property
    def features(self) -> tuple[str, ...]:
        return (
            "variance:3",
            "variance:7",
            "variance:15",
            "detail:1",
            "detail:2",
            "coherence:1",
            "noise-level",
        )

    def measure(self, sample: Array, known: Known) -> Context:
        return noise_context(sample, known)
