"""One description of an image's noise: how it follows brightness, and its size by scale and colour."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from pixtune.core.arrays import ChannelAxis, Layout, as_image
from pixtune.core.context import Known
from pixtune.core.types import Array
from pixtune.noise.levels import dark_middle_bright
from pixtune.noise.line import LEAST_PATCHES, Line, fit_line
from pixtune.noise.network import LEVELS, shipped_network
from pixtune.noise.spectra import HIGHEST, SIDE
from pixtune.noise.survey import LEAST_SIDE, Survey
from pixtune.noise.synthesis import with_scales
from pixtune.noise.white import white_sigma
from pixtune.tiling.sampling import sample_planes
from pixtune.tiling.threads import serial_blas

_CHANNELS_DIFFER = 1.35  # in variance
_NEARLY_WHITE = 1.25
_FARTHEST = 1e9  # contrasts from the middle: fill values beyond this would overflow when squared

# A level's detail is three quarters of its pixels; the last level stands for all coarser ones too.
_LEVEL_SHARES = -np.diff(0.25 ** np.arange(LEVELS), append=0)


@dataclass(frozen=True, eq=False)
class Noise:
    """The noise of a grey or colour image, in the image's own units."""

    lines: tuple[Line, ...]
    """For each channel, the variance of a pixel as a function of its true value."""

    dark: float
    middle: float
    bright: float
    """The scene's robust range and median."""

    white: bool = True
    """Whether the noise is equally strong at every scale, and in luminance and chrominance unless the image is grey."""

    scales: Array = field(default_factory=lambda: np.ones((LEVELS, 2)))
    """For detail 1, 2, 4 and 8 pixels wide, in luminance and chrominance: the σ of the white noise that would be
    as strong there, over the σ of a pixel."""

    flat_share: float = 0.0
    """Where the noise is not white, the share of the image that holds little else."""

    @property
    def gain(self) -> float:
        """variance = gain·value + constant. For photon noise, this is the value that one photon adds."""
        return float(np.mean([line.gain for line in self.lines]))

    @property
    def constant(self) -> float:
        return float(np.mean([line.constant for line in self.lines]))

    @property
    def contrast(self) -> float:
        return self.bright - self.dark

    @property
    def sigma(self) -> float:
        """The standard deviation of a pixel of median brightness."""
        return float(np.sqrt(self.variance(self.middle)))

    @property
    def unevenness(self) -> float:
        """The strongest σ over the weakest, in detail up to 4 pixels wide. It is 1 for white noise."""
        sigmas = self.scales[:3][self.scales[:3] > 0]
        return float(sigmas.max() / sigmas.min())

    def variance(self, mean: Array | float) -> Array:
        """The variance of pixels with these true values, averaged over the channels."""
        return np.mean([line(mean) for line in self.lines], axis=0)

    def read_noise(self, offset: float = 0.0) -> float:
        """The standard deviation with no light, where `offset` is the value of black. 0 if none is found."""
        return float(np.sqrt(max(self.gain * offset + self.constant, 0)))

    def by_scale(self) -> dict[str, list[float]]:
        """`scales` in the image's units, at its median brightness."""
        names = ("luminance", "chrominance")[: len(self.lines)]
        return dict(zip(names, (self.sigma * self.scales.T).tolist(), strict=False))

    def draw(self, planes: Array, rng: np.random.Generator) -> Array:
        """Fresh Gaussian noise of this kind for (channels, height, width) values, which may themselves be noisy."""
        noise = rng.standard_normal(planes.shape, np.float32)
        if (self.scales != 1).any():
            noise = with_scales(noise, self.scales)
        variances = [line.gain * plane + line.constant for line, plane in zip(self.lines, planes, strict=True)]
        return noise * np.sqrt(np.maximum(variances, 0))


def measure_noise(image: ArrayLike, *, channel_axis: ChannelAxis = "auto") -> list[Noise]:
    """The noise that `denoise` would find: one description for a grey or colour image, else one a channel.

    The planes of a stack share their description. A large input is measured from two million of its pixels.
    """
    with serial_blas():
        return [describe(sample, Known()) for sample in channel_samples(image, channel_axis)]


def channel_samples(image: ArrayLike, channel_axis: ChannelAxis) -> Iterator[Array]:
    """A sample of each group of channels that is restored together."""
    array = as_image(image, lazy=True)
    layout = Layout.of(array.shape, channel_axis)
    return (sample_planes(layout.to_planar(array), group) for group in layout.groups)


def describe(sample: Array, known: Known) -> Noise:
    """Measure (pieces, channels, rows, columns) floats with NaN gaps. A known sigma or gain means white noise."""
    channels = sample.shape[1]
    if known.sigma is None and channels > 1 and is_grey(sample):
        grey = describe(sample[:, :1], known)
        return replace(grey, lines=grey.lines * channels, scales=grey.scales * [np.sqrt(channels), 0])
    levels, sigma = dark_middle_bright(sample), known.sigma
    if sigma is None and min(sample.shape[2:]) >= SIDE:
        survey, unit = surveyed(sample, *levels)
        if len(survey.spectra) >= LEAST_PATCHES:
            noise = _measured(survey, known.gain and known.gain / unit, levels)
            return replace(noise, lines=tuple(line.converted(noise.middle, unit) for line in noise.lines))
        if survey.used_share < 0.5:  # a mark or two on a blank ground
            sigma = 0.0
    variance = (white_sigma(sample) if sigma is None else sigma) ** 2
    return Noise((Line(0.0, variance, variance),) * channels, *levels)


def is_grey(sample: Array) -> bool:
    """Whether this is one channel saved as three. A few rows settle most cases."""
    return all(np.array_equal(rows[:, 1:], rows[:, :-1], equal_nan=True) for rows in (sample[:, :, ::64], sample))


def surveyed(sample: Array, dark: float, middle: float, bright: float) -> tuple[Survey, float]:
    """The survey of (sample − middle) / unit, and that unit. Its sign makes a negative measure like its positive."""
    centred = sample - middle
    unit = bright - dark or float(np.max(np.abs(centred), initial=0, where=~np.isnan(centred))) or 1.0
    unit *= 1 if bright - middle >= middle - dark else -1
    with np.errstate(over="ignore"):
        centred /= unit
    return Survey(centred.clip(-_FARTHEST, _FARTHEST, out=centred).astype(np.float32, copy=False)), unit


def _measured(survey: Survey, gain: float | None, levels: tuple[float, float, float]) -> Noise:
    """The description, with lines that are still in the survey's units."""
    _, channels, *size = survey.sample.shape
    if gain is not None or min(size) < LEAST_SIDE or (reading := shipped_network()(survey.features())).white:
        return Noise(_white_lines(survey, gain), *levels)
    variances = reading.variances if channels > 1 else reading.variances[:, [0, 0]]
    total = float(_LEVEL_SHARES @ variances @ [1 / 3, 2 / 3])
    line = survey.line.flattened(survey.typical_variance, reading.slope)
    flat_share = survey.flat_share(line.times(variances[1, 0]))
    noise = Noise((line.times(total),) * channels, *levels, False, np.sqrt(variances / total), flat_share)
    if noise.unevenness < _NEARLY_WHITE:
        # White noise in a scene with no flat place. If there is next to none, the white lines are all texture.
        white = Noise(_white_lines(survey, None), *levels)
        return white if white.variance(0) < 4 * noise.variance(0) else noise
    return noise


def _white_lines(survey: Survey, gain: float | None) -> tuple[Line, ...]:
    """One line for all channels, unless they differ, as those of a fluorescence image do."""
    spectra = survey.spectra
    shared = fit_line(spectra, survey.limits, white=True, gain=gain)
    shares = np.median(spectra.energies[..., HIGHEST] / shared(spectra.means), axis=1)
    if shares.max() <= _CHANNELS_DIFFER * shares.min():
        return (shared,) * len(shares)
    channels = (spectra.channel(number).without_blanks() for number in range(len(shares)))
    return tuple(
        fit_line(channel, survey.limits, white=True, gain=gain) if len(channel) >= LEAST_PATCHES else shared
        for channel in channels
    )
