"""What is true of a whole blurred image: its PSF, its noise and its level of no light."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pixtune.core.context import Context, Known, LinearUnits
from pixtune.core.errors import PixtuneError
from pixtune.core.types import Array, Planes
from pixtune.noise.description import Noise, describe
from pixtune.noise.line import Line
from pixtune.optics.psf import Psf, load_psf

_LEAST_PHOTONS = 0.5  # a pixel that expects none would otherwise have infinite weight


@dataclass(frozen=True)
class _Units(LinearUnits):
    """Linear, but rounding never takes the level of no light a hair below itself."""

    black: float = -math.inf

    def decode(self, planes: Planes, dtype: Any = np.float32) -> Array:
        values = super().decode(planes, dtype)
        if self.black > -math.inf:
            hair = 1e-5 * (abs(self.zero) + self.unit)
            np.maximum(values, self.black, out=values, where=values > self.black - hair)
        return values


@dataclass(frozen=True, kw_only=True)
class BlurContext(Context):
    """Working units are linear, since blur is: 0 is the image's mean, and 1 the noise at that brightness."""

    psf: Psf
    lines: tuple[Line, ...]
    """Each channel's noise, in working units."""

    least_variance: float
    black: float
    """The level of no light, below which no result goes. It is −∞ if the data have negative values."""

    dark: float
    """The darkest value seen."""

    def __post_init__(self) -> None:
        if self.shape[1]:
            self.psf.check_fits(*self.shape[1:])

    @property
    def effort(self) -> float:
        """How many times the usual steps this image needs: clean data and wide PSFs hold more to recover."""
        return float(np.clip((self.contrast / 45) ** 0.6 * (self.psf.area / 50) ** 0.25, 1, 3))

    def variance(self, channel: int, mean: Array) -> Array:
        return np.maximum(self.lines[channel](mean), self.least_variance, dtype=np.float32)

    def mean_variance(self, mean: Array) -> Array:
        """The variance at this brightness, averaged over the channels."""
        return np.mean([self.variance(channel, mean) for channel in range(len(self.lines))], axis=0)


def blur_context(context: Context) -> BlurContext:
    if not isinstance(context, BlurContext):
        raise PixtuneError("deblurring filters and features need a model whose first stage deblurs")
    return context


def _as_told(line: Line, known: Known) -> Line:
    """With a gain, sigma is the read noise; and with an offset too, a measured read noise cannot be negative."""
    if known.gain is None or (known.sigma is None and known.offset is None):
        return line
    photons_only = -known.gain * (known.offset or 0)
    constant = max(line.constant, photons_only) if known.sigma is None else photons_only + known.sigma**2
    return replace(line, gain=known.gain, constant=constant)


def _strength_in_band(noise: Noise, psf: Psf) -> float:
    """Correlated noise counts as white noise of the variance that it has in the detail being recovered."""
    octave = math.log2(math.sqrt(psf.area) / 3)
    return float(np.interp(octave, np.arange(len(noise.scales)), noise.scales.max(axis=1))) ** 2


def _least_noise(noise: Noise, span: float) -> float:
    """No PSF is known well enough to trust data past a thousandth of the contrast; but a dark sky needs no PSF."""
    contrast = noise.contrast or span
    return float(np.clip(2.5e-3 * (noise.middle - noise.dark), 1e-4 * contrast, 1e-3 * contrast))


def measure_blurred(sample: Array, known: Known) -> BlurContext:
    """See `Filter.measure`."""
    psf = load_psf(known.psf)
    psf.for_channels(sample.shape[1])
    if known.offset is not None and not math.isfinite(known.offset):
        raise PixtuneError(f"offset must be a finite number, not {known.offset}")
    values = sample[np.isfinite(sample)]
    lowest, highest = (float(values.min()), float(values.max())) if values.size else (0.0, 0.0)
    mean = float(values.mean(dtype=np.float64)) if lowest < highest else lowest
    noise = describe(sample, known)
    lines = tuple(_as_told(line, known).times(_strength_in_band(noise, psf)) for line in noise.lines)
    least = max(_least_noise(noise, highest - lowest) ** 2, _LEAST_PHOTONS * lines[0].gain ** 2)
    unit = math.sqrt(max(float(np.mean([line(mean) for line in lines])), least)) or 1.0
    black = known.offset if known.offset is not None else 0.0 if lowest >= 0 else -math.inf
    return BlurContext(
        units=_Units(mean, unit, black),
        contrast=noise.contrast / unit,
        psf=psf,
        lines=tuple(line.converted(-mean / unit, 1 / unit) for line in lines),
        least_variance=max(least / unit**2, 1e-4),
        black=(black - mean) / unit,
        dark=(lowest - mean) / unit,
    )
