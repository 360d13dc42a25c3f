"""variance = gain·mean + constant, fitted to the flat patches of an image."""

from dataclasses import dataclass

import numpy as np

from pixtune.core.types import Array

_BIN_EDGES = np.array([0, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.93, 0.98, 1])
_LEAST_BIN = 12
_ROUNDS = 5
_CLIPPING_REACH = 1.7  # standard deviations: further from a limit, clipping takes under 8% of the variance
_LEAST_UNCLIPPED = 60
_LEAST_CHANGE = 0.2  # of the variance, from the darkest patch to the brightest
_LEAST_SIGNIFICANCE = 4.0


@dataclass(frozen=True)
class Line:
    """The variance of the noise as a function of the true value."""

    gain: float
    constant: float
    least: float
    """The lowest variance seen. The line is not trusted far below it."""

    def __call__(self, mean: Array | float) -> Array:
        return np.maximum(self.gain * np.asarray(mean) + self.constant, self.least / 4)

    def times(self, factor: float) -> "Line":
        """The line of this many times the variance."""
        return Line(self.gain * factor, self.constant * factor, self.least * factor)

    def converted(self, zero: float, unit: float) -> "Line":
        """The line of zero + unit·value."""
        return Line(self.gain * unit, self.constant * unit**2 - self.gain * unit * zero, self.least * unit**2)


@dataclass(frozen=True)
class Patches:
    """For each patch, its mean, its energy in the band that is measured, and that in the band below.

    Texture shows first in the lower band. Choosing patches by it leaves the noise in the upper band unbiased.
    """

    means: Array
    energies: Array
    textures: Array
    independent: float

    def __getitem__(self, chosen: Array) -> "Patches":
        return Patches(self.means[chosen], self.energies[chosen], self.textures[chosen], self.independent)


def _lower_envelope(patches: Patches) -> Array:
    """A first variance for each patch, from the quieter patches of like brightness."""
    order = np.argsort(patches.means, kind="stable")
    cuts = np.unique((_BIN_EDGES * (len(order) // _LEAST_BIN)).astype(int))[1:-1] * _LEAST_BIN
    bins = np.split(order, cuts)
    quartiles = [np.sort(patches.energies[members])[len(members) // 4] for members in bins]
    return 1.2 * np.interp(patches.means, [patches.means[members[len(members) // 2]] for members in bins], quartiles)


def _flatness(patches: Patches, variances: Array) -> Array:
    """Near 1 for the patches that hold only noise of these variances, near 0 for the others."""
    texture = patches.textures / variances
    limit = 1.6 * np.partition(texture, len(texture) // 7)[len(texture) // 7] + 1e-6
    excess = np.minimum(np.maximum(texture / limit, patches.energies / variances / 3), 100)
    return 1 / (1 + np.square(np.square(np.square(excess))))


def _fit(patches: Patches, gain: float | None) -> tuple[Line, bool]:
    """The line, with this gain if one is given, and whether its slope is both real and large enough to matter."""
    means, energies = patches.means, patches.energies
    variances = _lower_envelope(patches)
    least = float(variances.min())
    for _ in range(_ROUNDS):
        flatness = _flatness(patches, variances)
        weights = flatness / np.square(variances)
        centre, level = (float(weights @ values / weights.sum()) for values in (means, energies))
        levers = weights * (means - centre)
        spread = float(levers @ (means - centre)) or np.inf
        slope = float(levers @ energies) / spread if gain is None else gain
        line = Line(slope, level - slope * centre, min(least, level))
        variances = line(means)
    error = np.linalg.norm(levers * (energies - variances)) / spread / np.sqrt(patches.independent)
    dark, bright = np.quantile(variances, [0.005, 0.995])
    enough = flatness.sum() * patches.independent >= _LEAST_BIN
    return line, enough and abs(slope) > _LEAST_SIGNIFICANCE * error and bright > (1 + _LEAST_CHANGE) * dark


def _simplest(patches: Patches, gain: float | None) -> Line:
    line, slopes = _fit(patches, gain)
    return line if slopes or gain is not None else _fit(patches, 0.0)[0]


def fit_line(patches: Patches, limits: tuple[float, float], gain: float | None = None) -> Line:
    """Fit patches that are not blank. Values pile up at `limits`, which are infinite where they do not."""
    patches = Patches(*np.array([patches.means, patches.energies, patches.textures], np.float64), patches.independent)
    if np.isinf(limits).all():
        return _simplest(patches, gain)
    margins = _CLIPPING_REACH * np.sqrt(_lower_envelope(patches))
    below_top, above_bottom = patches.means < limits[1] - margins, patches.means > limits[0] + margins
    if (below_top & above_bottom).sum() * patches.independent >= _LEAST_UNCLIPPED:
        line = _simplest(patches[below_top & above_bottom], gain)
        if line.gain <= 0 or np.isinf(limits[0]) or line.gain * limits[0] + line.constant > line.gain**2:
            return line
    # The pile at the bottom is pixels that caught no photon, which is not clipping.
    return _simplest(patches[below_top] if below_top.sum() >= _LEAST_BIN else patches, gain)
