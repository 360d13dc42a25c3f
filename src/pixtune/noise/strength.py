"""From the measured noise to the units and strengths that a denoiser works with."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import cast

import numpy as np

from pixtune.core.context import Known, LinearUnits
from pixtune.core.types import Array
from pixtune.noise.description import Noise, describe
from pixtune.noise.pyramid import NoiseContext
from pixtune.noise.stabilise import StabilisingUnits

SHIPPED = Path(__file__).with_name("strengths.json")

PYRAMID_LEVELS = 2  # a third gained nothing in simulations, and doubles the reach

_LEAST_NOISE = 1e-5  # of the contrast: float32 could not tell less from none


@cache
def shipped_weights() -> dict[str, Array]:
    """For "grey" and "colour", what each measured variance adds to each variance that the pyramid removes.

    Rows and columns run from fine to coarse; in colour, luminance and chrominance take turns. The first half of
    the columns is for a busy scene and the second for a flat one, where there is less to lose.
    """
    return {name: np.array(rows) for name, rows in json.loads(SHIPPED.read_bytes()).items()}


def contributions(noise: Noise, weights: Array) -> Array:
    """The weights times the variances that they apply to."""
    variances = np.square(noise.scales[:, : len(weights) // PYRAMID_LEVELS])
    return weights * np.outer([1 - noise.flat_share**2, noise.flat_share**2], variances).ravel()


def pyramid_sigmas(noise: Noise, weights: Array) -> Array:
    """(PYRAMID_LEVELS, 2) white noise to remove from luminance and chrominance, over the σ of a pixel."""
    sigmas = np.sqrt(contributions(noise, weights).sum(axis=1))
    return np.broadcast_to(sigmas.reshape(PYRAMID_LEVELS, -1), (PYRAMID_LEVELS, 2))


def noise_context(sample: Array, known: Known, strength: float = 1.0) -> NoiseContext:
    """The context in which a denoiser sees white noise of 1, where the noise is taken `strength` times as large."""
    noise = describe(sample, known)
    span = noise.contrast or float(np.max(np.abs(sample - noise.middle), initial=0, where=~np.isnan(sample)))
    least = _LEAST_NOISE * span or noise.sigma or 1.0
    if noise.white:
        strength *= float(noise.scales[0, 0])  # grey that is saved as colour has all its noise in the luminance
    if noise.sigma <= least or (noise.white and not noise.gain and len(set(noise.lines)) == 1):
        sigma = max(strength * noise.sigma, least)
        return NoiseContext(units=LinearUnits(noise.middle, sigma), contrast=noise.contrast / sigma, noise=noise)
    strength = max(strength, least / noise.sigma)
    units = replace(StabilisingUnits.fitted(sample, noise.lines, noise.middle), removed=min(strength, 1) ** 2)
    ends = units.encode(np.tile([noise.dark, noise.bright], (len(noise.lines), 1, 1)))
    context = NoiseContext(units=units, contrast=float(np.diff(ends).mean()), noise=noise)
    if noise.white:
        return rescaled(context, strength)
    weights = shipped_weights()["colour" if len(noise.lines) == 3 and noise.scales[:, 1].any() else "grey"]
    return with_pyramid(context, strength * pyramid_sigmas(noise, weights))


def rescaled(context: NoiseContext, size: float) -> NoiseContext:
    """The context in which `size` working units are 1."""
    units = cast(StabilisingUnits, context.units)
    return replace(context, units=replace(units, unit=size * units.unit), contrast=context.contrast / size)


def with_pyramid(context: NoiseContext, sigmas: Array) -> NoiseContext:
    size = float(np.sqrt(np.square(sigmas).mean()))  # what suits a filter that runs at one scale only
    relative = tuple((luminance, chrominance) for luminance, chrominance in (sigmas / size).tolist())
    return replace(rescaled(context, size), sigmas=relative)
