"""Making training inputs from clean images: `noise:20`, `blur:2,photons:1024`, `mosaic:RGGB`."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from pixtune.core.arrays import Layout, as_floats, as_image, fill_gaps, float_type, white_level
from pixtune.core.bayer import checked_pattern, mosaic_of
from pixtune.core.context import Known
from pixtune.core.errors import PixtuneError
from pixtune.core.types import Array
from pixtune.metrics.base import known_white
from pixtune.optics.convolution import blurred
from pixtune.optics.psf import load_psf

_MOST_PHOTONS = 1e12

Step = Callable[[Array, str, Known, np.random.Generator], tuple[Array, Known]]
"""Takes floats laid out as the user's image, and the text after the colon. Returns what is now known too."""


def _positive_number(step: str, text: str) -> float:
    try:
        if 0 < float(text) < np.inf:
            return float(text)
    except ValueError:
        pass
    raise PixtuneError(f"{step} needs a number above zero after its colon, not {text!r}")


def _noise(image: Array, text: str, known: Known, rng: np.random.Generator) -> tuple[Array, Known]:
    sigma = _positive_number("noise", text)
    noisy = image + sigma * rng.standard_normal(image.shape, np.float32)
    # Beside photon noise, one sigma no longer describes the whole.
    return noisy, replace(known, sigma=None if known.gain else float(np.hypot(sigma, known.sigma or 0)))


def _blur(image: Array, text: str, known: Known, rng: np.random.Generator) -> tuple[Array, Known]:
    """`blur:SIGMA`, `blur:SIGMA:SIDE` or `blur:FILE`, with mirrored borders."""
    if known.psf is not None or not text:
        raise PixtuneError("give blur once, with a sigma or a file after its colon")
    psf = load_psf(text if text.strip("+-.:0123456789") else f"gaussian:{text}")
    layout = Layout.of(image.shape)
    psf.check_fits(*layout.to_planar(image).shape[-2:])
    result = image.copy()
    planar, kernels = layout.to_planar(result), psf.for_channels(layout.channels)
    for place in np.ndindex(planar.shape[:-2]):
        sharp = fill_gaps(as_floats(planar[place][None]))[0]
        np.copyto(planar[place], blurred(sharp, kernels[place[-1]]), where=np.isfinite(planar[place]))
    # Earlier noise is blurred too, so it has to be measured.
    return result, replace(known, psf=psf, sigma=None, gain=None, offset=None)


def _photons(image: Array, text: str, known: Known, rng: np.random.Generator) -> tuple[Array, Known]:
    """`photons:PEAK`: Poisson noise, where white is PEAK photons. The image keeps its units."""
    peak = _positive_number("photons", text)
    if peak > _MOST_PHOTONS:
        raise PixtuneError(f"photons takes a peak of up to {_MOST_PHOTONS:g}, not {text}")
    finite = np.isfinite(image)
    gain = white_level(image[finite], image.dtype, known.data_range) / peak
    counts = rng.poisson(np.where(finite, image, 0).clip(0) / gain)
    return np.where(finite, counts * gain, image).astype(image.dtype), replace(known, sigma=None, gain=gain, offset=0.0)


def _mosaic(image: Array, text: str, known: Known, rng: np.random.Generator) -> tuple[Array, Known]:
    pattern = checked_pattern(text or None)
    if image.ndim < 3 or image.shape[-1] != 3:
        raise PixtuneError(f"mosaic needs a colour image, not one of shape {image.shape}")
    return mosaic_of(image, pattern), replace(known, pattern=pattern)


STEPS: dict[str, Step] = {"noise": _noise, "blur": _blur, "photons": _photons, "mosaic": _mosaic}


def degrade(
    clean: ArrayLike, chain: str, rng: np.random.Generator, data_range: float | None = None
) -> tuple[Array, Array, Known]:
    """The degraded floats (not rounded or clipped), their target (without alpha), and what is known of them."""
    target = as_image(clean)
    if Layout.of(target.shape).channels == 4:
        target = target[..., :3]
    image, known = (
        target.astype(float_type(target.dtype)),
        Known(data_range=data_range or known_white(target)),
    )
    for link in chain.split(","):
        name, _, text = link.strip().partition(":")
        if name.lower() not in STEPS:
            raise PixtuneError(f"there is no degradation {name!r}; choose from: {', '.join(STEPS)}")
        image, known = STEPS[name.lower()](image, text.strip(), known, rng)
    return image, target, known
