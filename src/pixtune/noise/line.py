"""variance = gain·mean + constant, fitted to the flat patches of an image."""

from dataclasses import dataclass

import numpy as np

from pixtune.core.types import Array
from pixtune.noise.spectra import HIGH, HIGHEST, LOW, MIDDLE, Spectra

LEAST_PATCHES = 12

_BIN_EDGES = np.array([0, 0.03, 0.1, 0.25, 0.45, 0.65, 0.82, 0.92, 0.98, 1])
_ROUNDS = 5
_CLIPPING_REACH = 1.7  # standard deviations: further from a limit, clipping takes under 8% of the variance
_LEAST_UNCLIPPED = 60
_AGREEMENT = 0.3  # in the logarithm of the variance
_LEAST_DARK = 0.02  # of the patches
_LEAST_CHANGE = 0.2  # of the variance, from the darkest patch to the brightest
_LEAST_SIGNIFICANCE = 4.0

Limits = tuple[float, float]
"""The values at which an image is clipped; infinite where it is not."""


@dataclass(frozen=True)
class Line:
    """The variance of the noise as a function of the true value."""

    gain: float
    constant: float
    floor: float
    """The least variance. The line is not trusted far below what the image showed."""

    def __call__(self, mean: Array | float) -> Array:
        return np.maximum(self.gain * np.asarray(mean) + self.constant, self.floor)

    def times(self, factor: float) -> "Line":
        """The line of this many times the variance."""
        return Line(self.gain * factor, self.constant * factor, self.floor * factor)

    def flattened(self, variance: float, kept: float) -> "Line":
        """The line with only a share of its slope kept, turned about where it has this variance."""
        rest = (1 - kept) * variance
        return Line(self.gain * kept, self.constant * kept + rest, self.floor * kept + rest)

    def converted(self, zero: float, unit: float) -> "Line":
        """The line of zero + unit·value."""
        return Line(self.gain * unit, self.constant * unit**2 - self.gain * unit * zero, self.floor * unit**2)


@dataclass(frozen=True)
class _Points:
    """For each patch, its mean, its energy in the band that is measured, and that in the band below.

    Texture shows first in the lower band. Choosing patches by it leaves the noise in the upper band unbiased.
    """

    means: Array
    energies: Array
    textures: Array
    independent: float

    @classmethod
    def of(cls, spectra: Spectra, white: bool) -> "_Points":
        if white:  # Scenes have least to add to the finest chrominance.
            bands = spectra.chrominance.astype(np.float64)
            energies, textures = bands[:, HIGHEST], (bands[:, MIDDLE] + bands[:, HIGH]) / 2
        else:
            bands = spectra.energies.mean(axis=0, dtype=np.float64)
            energies, textures = bands[:, MIDDLE], bands[:, LOW]
        return cls(spectra.brightness, energies + 1e-9 * textures + 1e-30, textures, spectra.independent)

    def lower_envelope(self) -> Array:
        """A first variance for each patch, from the quieter patches of like brightness."""
        order = np.argsort(self.means)
        cuts = np.unique((_BIN_EDGES * (len(order) // LEAST_PATCHES)).astype(int))[1:-1] * LEAST_PATCHES
        bins = np.split(order, cuts)
        quartiles = [np.sort(self.energies[members])[len(members) // 4] for members in bins]
        return 1.4 * np.interp(self.means, [self.means[members[len(members) // 2]] for members in bins], quartiles)

    def flatness(self, variances: Array) -> Array:
        """Near 1 for the patches that hold only noise of these variances, near 0 for texture and hot pixels."""
        texture = self.textures / variances
        limit = 1.6 * np.partition(texture, len(texture) // 7)[len(texture) // 7] + 1e-6
        excess = np.minimum(np.maximum(texture / limit, self.energies / variances / 4), 100)
        return 1 / (1 + np.square(np.square(np.square(excess))))

    def fit(self, gain: float | None) -> Line:
        """With no gain given, it is 0 unless the slope is both real and large enough to matter."""
        variances = self.lower_envelope()
        least = float(variances.min())
        for _ in range(_ROUNDS):
            flatness = self.flatness(variances)
            weights = flatness / np.square(variances)
            centre, level = (float(weights @ values / weights.sum()) for values in (self.means, self.energies))
            levers = weights * (self.means - centre)
            spread = float(levers @ (self.means - centre)) or np.inf
            slope = float(levers @ (self.energies - level)) / spread if gain is None else gain
            line = Line(slope, level - slope * centre, min(least, level) / 4)
            variances = line(self.means)
        error = np.linalg.norm(levers * (self.energies - variances)) / spread / np.sqrt(self.independent)
        real = flatness.sum() * self.independent >= LEAST_PATCHES and abs(slope) > _LEAST_SIGNIFICANCE * error
        matters = variances.max() > (1 + _LEAST_CHANGE) * variances.min()
        return line if gain is not None or (real and matters) else self.fit(0.0)


def fit_line(spectra: Spectra, limits: Limits, *, white: bool, gain: float | None = None) -> Line:
    """The variance of white noise; for any other, its energy in the MIDDLE band. No patch may be blank."""

    def fit(patches: Spectra) -> Line:
        return _Points.of(patches, white).fit(gain)

    if np.isinf(limits).all():
        return fit(spectra)
    margins = _CLIPPING_REACH * np.sqrt(_Points.of(spectra, white).lower_envelope())
    clear = unclipped(spectra, spectra.means if white else spectra.brightness[None], limits, margins)
    line = fit(clear)
    # A pile of pixels that caught no photon is not clipping: one line leads from it to the other patches.
    for pile, side, others in ((limits[0], 1, (-np.inf, limits[1])), (limits[1], -1, (limits[0], np.inf))):
        if np.isfinite(pile) and np.mean(abs(spectra.means - pile) < margins) > _LEAST_DARK:
            whole = fit(unclipped(spectra, spectra.means, others, margins))
            ends = np.quantile(clear.brightness, [0.1, 0.9])
            agrees = abs(np.log(whole(ends) / line(ends))).max() < _AGREEMENT
            if agrees and side * whole.gain > 0 and whole.gain * pile + whole.constant < whole.gain**2:
                return whole
    return line


def unclipped(spectra: Spectra, means: Array, limits: Limits, margins: Array | float) -> Spectra:
    """The patches whose means are clear of both limits. If those are too few, the more crowded limit is ignored."""
    above, below = means.min(axis=0) > limits[0] + margins, means.max(axis=0) < limits[1] - margins
    for chosen in (above & below, max(above, below, key=np.count_nonzero)):
        if chosen.sum() >= max(LEAST_PATCHES, min(_LEAST_UNCLIPPED / spectra.independent, len(chosen) / 3)):
            return spectra[chosen]
    return spectra
