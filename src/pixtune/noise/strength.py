"""From the measured noise to the units and strengths that a denoiser works with."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from pixtune.core.context import Context, Known, LinearUnits, Units
from pixtune.core.types import Array
from pixtune.noise.description import Noise, describe
from pixtune.noise.pyramid import NoiseContext
from pixtune.noise.stabilise import StabilisingUnits

SHIPPED = Path(__file__).with_name("strengths.json")

_LEAST_NOISE = 1e-5  # of the contrast: float32 could not tell less from none


@cache
def shipped_weights() -> dict[str, Array]:
    """For "grey" and "colour", what each measured variance adds to each variance that the pyramid removes.

    Rows and columns run from fine to coarse; in colour, luminance and chrominance take turns.
    """
    return {name: np.array(rows) for name, rows in json.loads(SHIPPED.read_bytes()).items()}


def pyramid_sigmas(scales: Array, weights: Array) -> Array:
    """(levels, 2) white noise to remove, from `Noise.scales`."""
    kinds = weights.shape[1] // len(scales)
    sigmas = np.sqrt(weights @ np.square(scales[:, :kinds]).ravel()).reshape(-1, kinds)
    return np.broadcast_to(sigmas, (len(sigmas), 2))


def noise_context(sample: Array, known: Known, strength: float = 1.0) -> Context:
    """The context in which a denoiser sees white noise of 1, where the noise is taken `strength` times as large."""
    noise = describe(sample, known)
    span = noise.contrast or float(np.max(np.abs(sample - noise.middle), initial=0, where=~np.isnan(sample)))
    least = _LEAST_NOISE * span or noise.sigma or 1.0
    if noise.sigma <= least or (noise.white and not noise.gain and len(set(noise.lines)) == 1):
        sigma = max(strength * noise.sigma, least)
        units = LinearUnits(noise.middle, sigma)
        return NoiseContext(units=units, contrast=noise.contrast / sigma, noise=noise)
    strength = max(strength, least / noise.sigma)
    if noise.white:
        return stabilised_context(noise, strength)
    weights = shipped_weights()["colour" if len(noise.lines) == 3 and noise.scales[:, 1].any() else "grey"]
    return pyramid_context(noise, strength, pyramid_sigmas(noise.scales, weights))


def stabilised_context(noise: Noise, strength: float, size: float = 1.0) -> NoiseContext:
    units: Units = StabilisingUnits(noise.lines, noise.middle, strength * size, removed=min(strength, 1) ** 2)
    ends = units.encode(np.tile([noise.dark, noise.bright], (len(noise.lines), 1, 1)))
    return NoiseContext(units=units, contrast=float(np.diff(ends).mean()), noise=noise)


def pyramid_context(noise: Noise, strength: float, sigmas: Array) -> NoiseContext:
    # A filter that runs at one scale only does best with about the noise of the two finest levels.
    size = float(np.sqrt(np.square(sigmas[:2]).mean()))
    relative = tuple((luminance, chrominance) for luminance, chrominance in (sigmas / size).tolist())
    return replace(stabilised_context(noise, strength, size), sigmas=relative)
