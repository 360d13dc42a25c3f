"""What can be read off an image about its noise, in numbers that no change of units affects."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from pixtune.core.boxes import block_means
from pixtune.core.types import Array
from pixtune.noise.line import Limits, Line, fit_line, unclipped
from pixtune.noise.spectra import ACROSS, BANDS, HIGH, LOW, SIDE, Spectra

_VALUES = 30_000
_LEAST_PILE = 0.001
_NEAR_LIMIT = 0.02  # of the contrast
_RANKS = (0, 0.1, 0.4, 1)  # patches are grouped as the flattest tenth, the next three tenths and the rest
_COARSE_LEVELS = 2

LEAST_SIDE = SIDE << _COARSE_LEVELS
"""A smaller image has no features."""


def _halved(sample: Array) -> Array:
    """2×2 means of the values that are there, so that scattered gaps do not spread."""
    means = block_means(sample, 2)
    if not np.isnan(means).any():
        return means
    with np.errstate(invalid="ignore"):
        return block_means(np.nan_to_num(sample), 2) / block_means(np.isfinite(sample).astype(np.float32), 2)


@dataclass(frozen=True)
class Survey:
    """Measurements of (pieces, channels, rows, columns) float32 whose contrast is 1."""

    sample: Array

    @cached_property
    def _spectra(self) -> Spectra:
        return Spectra.of(self.sample)

    @cached_property
    def spectra(self) -> Spectra:
        return self._spectra.without_blanks()

    @property
    def used_share(self) -> float:
        """The share of the patches that are not blank."""
        return len(self.spectra) / len(self._spectra) if len(self._spectra) else 1.0

    @cached_property
    def _values(self) -> Array:
        values = self.sample.reshape(-1)
        values = values[np.random.default_rng(0).integers(len(values), size=_VALUES)]
        return np.sort(values[np.isfinite(values)])

    @cached_property
    def limits(self) -> Limits:
        """Clipping piles values up at an extreme."""
        values, pile = self._values, max(int(_LEAST_PILE * _VALUES), 3 * _VALUES // self.sample.size)
        if len(values) <= pile:
            return -np.inf, np.inf
        return (
            float(values[0]) if values[pile] == values[0] else -np.inf,
            float(values[-1]) if values[-1 - pile] == values[-1] else np.inf,
        )

    @cached_property
    def step(self) -> float:
        """The distance between neighbouring values: one count in quantised data, else next to nothing."""
        gaps = np.diff(self._values)
        return float(np.median(gaps[gaps > 0])) if gaps.any() else 0.0

    @cached_property
    def line(self) -> Line:
        """How the noise follows brightness, whatever its spectrum. Energies are counted in units of this."""
        return fit_line(self.spectra, self.limits, white=False)

    @cached_property
    def _log_variances(self) -> Array:
        return np.log(self.line(self.spectra.brightness))

    @property
    def typical_variance(self) -> float:
        return float(np.exp(self._log_variances.mean()))

    def _profile(self, spectra: Spectra, area: int, bands: int) -> Array:
        """Mean log energies by rank, their rise from dark to bright, and the share that is not clipped."""
        count, spectra = len(spectra), unclipped(spectra, spectra.brightness[None], self.limits, _NEAR_LIMIT)
        energies = np.stack([spectra.luminance, spectra.chrominance], axis=1)[..., :bands]
        logs = np.log(energies * (area / self.line(spectra.brightness)).astype(np.float32)[:, None, None] + 0.003)
        ranks, last = np.argsort(np.argsort(logs[..., :HIGH].mean(axis=(1, 2)))), len(logs) - 1
        groups = ((ranks >= int(low * last)) & (ranks <= high * last) for low, high in pairwise(_RANKS))
        means = [logs[group].mean(axis=0).ravel() for group in groups]
        by_brightness, third = np.argsort(spectra.brightness), last // 3 + 1
        darkest, brightest = (
            logs[part[np.argsort(ranks[part])[: third // 4 + 1]], :, LOW:ACROSS].mean(axis=(0, 1))
            for part in (by_brightness[:third], by_brightness[-third:])
        )
        return np.concatenate([*means, brightest - darkest, [len(spectra) / count]])

    def flat_share(self, line: Line) -> float:
        """The share of the patches that hold little more than noise, which has this line in their LOW band."""
        ratios = self.spectra.luminance[:, LOW] / line(self.spectra.brightness)
        return float(np.mean(1 / (1 + np.square(np.minimum(ratios, 1e6) / 3))))

    def features(self) -> Array:
        """Noise shows as a floor that many patches share, at a ratio between scales that scenes seldom have."""
        whole = (
            self.sample.shape[1] > 1,
            np.log(self.typical_variance),
            self._log_variances.std(),
            self._log_variances.std() * np.sign(self.line.gain),
            np.log(self.step**2 / self.typical_variance + 1e-3),
            self.used_share,
            np.log(min(len(self.spectra) * self.spectra.independent, 1000)),
        )
        sample, spectra, area = self.sample, self.spectra, 1
        profiles = [self._profile(spectra, area, BANDS)]
        for level in range(1, _COARSE_LEVELS + 1):
            sample = _halved(sample)
            if len(coarser := Spectra.of(sample).without_blanks()):
                spectra, area = coarser, 4**level
            profiles.append(self._profile(spectra, area, HIGH))  # the finer level has seen the higher bands
        return np.concatenate([whole, *profiles])
