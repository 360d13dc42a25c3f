"""Making a noisy image noisier, which is all that it takes to train and to score without a clean one.

If y has the noise v, and y′ adds α²·v of fresh noise, then y′ and y − (y′ − y)/α² have independent noise.
So the second can be the target of the first.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pixtune.core.context import Known
from pixtune.core.types import Array
from pixtune.noise.description import Noise, describe
from pixtune.noise.line import Line

TRAINING_SHARE = 0.35**2
"""α². Less would leave the input more like the user's, but the target noisier."""


def _are_counts(values: Array) -> bool:
    values = values[~np.isnan(values)]
    return bool(
        values.size
        and values.min() > -0.01
        and 0 < values.max() < 1e5
        and np.allclose(values, np.rint(values), 0, 0.02)
    )


@dataclass(frozen=True, eq=False)
class Recorruption:
    noise: Noise
    photon: tuple[float, float] | None
    """The gain and the offset, if every value is a whole number of photons."""

    @classmethod
    def of(cls, sample: Array, known: Known) -> Self:
        noise, gain, offset = describe(sample, known), known.gain or 1.0, known.offset or 0.0
        # Whole numbers are counts only if they vary as counts do: read noise hides among integers too.
        level = (noise.middle + noise.bright) / 2
        alike = (
            known.sigma is None
            and noise.white
            and noise.gain
            and 0.8 * noise.variance(level) < gain * (level - offset) < 1.25 * noise.variance(level)
        )
        if not (alike and _are_counts((sample - offset) / gain)):
            return cls(noise, None)
        return cls(replace(noise, lines=(Line(gain, -gain * offset, 0.0),) * len(noise.lines)), (gain, offset))

    def variance(self, planes: Array) -> Array:
        """At each value of (channels, height, width), without bias although the values are noisy."""
        return np.maximum(
            [line.gain * plane + line.constant for line, plane in zip(self.noise.lines, planes, strict=True)], 0
        )

    def noisier(self, planes: Array, share: float, rng: np.random.Generator) -> Array:
        """The planes with `share` times their noise's variance added. Gaps stay."""
        if self.photon is None:
            return planes + share**0.5 * self.noise.draw(planes, rng).astype(planes.dtype)
        gain, offset = self.photon
        counts = np.rint(np.nan_to_num((planes - offset) / gain)).clip(0).astype(np.int64)
        return planes + gain * ((1 + share) * rng.binomial(counts, 1 / (1 + share)) - counts).astype(planes.dtype)

    def split(self, planes: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """An input and its target. Both are dimmed until the input is only as noisy as `planes`, because a
        parameter in the user's units would otherwise be learned for more noise than it will meet."""
        image = self.noisier(planes, TRAINING_SHARE, rng)
        target = planes - (image - planes) / TRAINING_SHARE
        black, power = (self.noise.dark, -0.5) if self.photon is None else (self.photon[1], -1)
        dimming = (1 + TRAINING_SHARE) ** power
        return black + dimming * (image - black), black + dimming * (target - black)
