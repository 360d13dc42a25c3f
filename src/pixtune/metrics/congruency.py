"""Phase congruency (Kovesi, 1999) with the constants of FSIM, and its gradient."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy import fft

from pixtune.core.types import Array, Map

_WAVELENGTHS = np.array([6, 12, 24, 48])
_ORIENTATIONS = 4
_BANDWIDTH = math.log(0.55)
_ANGULAR_WIDTH = math.pi / _ORIENTATIONS / 1.2
_NOISE_DEVIATIONS, _NOISE_OVERESTIMATE = 2.0, 1.7
_TINY = np.float32(1e-4)


@lru_cache(maxsize=8)
def _bank(height: int, width: int) -> tuple[Array, Array]:
    """Log-Gabor filters (orientations, scales, height, width), and each orientation's noise threshold as a
    multiple of the median amplitude at its finest scale."""
    down, across = (fft.fftfreq(length) * length / (length - length % 2) for length in (height, width))
    radius, angle = np.hypot(down[:, None], across), np.arctan2(-down[:, None], across)
    radius[0, 0] = 1
    radial = np.exp(-0.5 * (np.log(radius * _WAVELENGTHS[:, None, None]) / _BANDWIDTH) ** 2) / (
        1 + (radius / 0.45) ** 30
    )
    radial[:, 0, 0] = 0
    turned = angle - math.pi / _ORIENTATIONS * np.arange(_ORIENTATIONS)[:, None, None]
    angular = np.exp(-0.5 * (((turned + math.pi) % (2 * math.pi) - math.pi) / _ANGULAR_WIDTH) ** 2)
    bank = angular[:, None] * radial
    # Noise gives the summed response a Rayleigh distribution, whose scale follows from that median.
    passed = np.square(fft.ifft2(bank.sum(axis=1), norm="ortho").real).sum(axis=(1, 2))
    rayleigh = np.sqrt(passed / np.square(bank[:, 0]).sum(axis=(1, 2)) / math.log(2))
    limit = (math.sqrt(math.pi / 2) + _NOISE_DEVIATIONS * math.sqrt(2 - math.pi / 2)) / _NOISE_OVERESTIMATE
    return bank.astype(np.float32), (limit * rayleigh).astype(np.float32)[:, None, None]


def phase_congruency(plane: Map) -> tuple[Map, Callable[[Map], Map]]:
    """The map, for a plane on the scale 0 to 255, and the function from a slope in it to the slope in the plane."""
    bank, thresholds = _bank(*plane.shape)
    responses = fft.ifft2(fft.fft2(plane - plane.mean()) * bank, overwrite_x=True)
    amplitudes, summed = np.abs(responses), responses.sum(axis=1, keepdims=True)
    inverse_length = 1 / (np.abs(summed) + _TINY)
    phase = summed * inverse_length
    aligned = responses * phase.conj()
    finest = amplitudes[:, 0]
    under, median, over = np.quantile(finest, np.array([0.47, 0.5, 0.53], np.float32), axis=(1, 2), keepdims=True)
    energies = np.maximum((aligned.real - np.abs(aligned.imag)).sum(axis=1) - thresholds * median, 0)
    total = amplitudes.sum(axis=(0, 1)) + np.float32(1e-12)
    congruency = energies.sum(axis=0) / total

    def pull_back(slope: Map) -> Map:
        by_energy = (slope / total * (energies > 0))[:, None]
        by_aligned = by_energy * (1 - np.complex64(1j) * np.sign(aligned.imag))
        by_phase = (by_aligned.conj() * responses).sum(axis=1, keepdims=True)
        by_summed = (by_phase - phase * (by_phase * phase.conj()).real) * inverse_length
        by_amplitude = np.broadcast_to(-slope * congruency / total, amplitudes.shape).copy()
        # The median's slope is shared among the values near it: one pixel alone would give a wild estimate.
        near = (finest >= under) & (finest <= over)
        by_median = thresholds * by_energy[:, 0].sum(axis=(1, 2), keepdims=True)
        by_amplitude[:, 0] -= near * (by_median / np.maximum(near.sum(axis=(1, 2), keepdims=True, dtype=np.float32), 1))
        by_response = by_aligned * phase + by_summed + responses * (by_amplitude / (amplitudes + _TINY))
        return fft.ifft2((fft.fft2(by_response, overwrite_x=True) * bank).sum(axis=(0, 1))).real

    return congruency, pull_back
