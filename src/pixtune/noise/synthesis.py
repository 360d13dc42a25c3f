"""Making noise that has a given strength at each scale."""

import numpy as np

from pixtune.core.colour import from_opponent
from pixtune.core.types import Array

_GRID = 64
_ROUNDS = 12


def _spectrum(logs: Array, down: Array, across: Array) -> Array:
    """The power at these frequencies, from its logarithm at one frequency an octave."""
    octaves = -np.log2(np.hypot(down[:, None], across) + 1e-9)
    return np.exp(np.interp(octaves, 1 + np.arange(len(logs)), logs))


def _matching(variances: Array) -> Array:
    """The logs of a spectrum with these variances in its levels of detail, each of which also sees its neighbours."""
    frequencies = np.fft.fftfreq(_GRID)
    passed = (np.sinc(frequencies * 2**level) / np.sinc(frequencies) for level in range(len(variances) + 1))
    details = -np.diff([np.outer(gains, gains) ** 2 for gains in passed], axis=0)
    logs = np.log(variances)
    for _ in range(_ROUNDS):
        seen = (details * _spectrum(logs, frequencies, frequencies)).sum(axis=(1, 2)) / details.sum(axis=(1, 2))
        logs += np.log(variances / seen)
    return logs


def with_scales(white: Array, scales: Array) -> Array:
    """Filter (channels, height, width) white noise into noise of the same variance that has `Noise.scales`."""
    channels, height, width = white.shape
    down, across = np.fft.fftfreq(height), np.fft.fftfreq(width)
    kinds = [_spectrum(_matching(sigmas**2 + 1e-12), down, across) for sigmas in scales.T[:channels]]
    powers = np.array([kinds[min(channel, 1)] for channel in range(channels)])
    noise = np.fft.ifft2(np.fft.fft2(white) * np.sqrt(powers / powers.mean())).real
    return from_opponent(noise.astype(np.float32))
