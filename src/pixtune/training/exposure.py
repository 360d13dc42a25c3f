"""The degradations that optics and light cause: `blur:` and `photons:`."""

from dataclasses import replace

import numpy as np

from pixtune.core.arrays import Layout, as_floats, fill_gaps, white_level
from pixtune.core.context import Known
from pixtune.core.errors import PixtuneError
from pixtune.core.types import Array
from pixtune.optics.convolution import blurred
from pixtune.optics.psf import load_psf
from pixtune.training.degrade import positive_number

_MOST_PHOTONS = 1e12


def blur(image: Array, text: str, known: Known, rng: np.random.Generator) -> tuple[Array, Known]:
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


def photons(image: Array, text: str, known: Known, rng: np.random.Generator) -> tuple[Array, Known]:
    """`photons:PEAK`: Poisson noise, where white is PEAK photons. The image keeps its units."""
    peak = positive_number("photons", text)
    if peak > _MOST_PHOTONS:
        raise PixtuneError(f"photons takes a peak of up to {_MOST_PHOTONS:g}, not {text}")
    finite = np.isfinite(image)
    gain = white_level(image[finite], image.dtype, known.data_range) / peak
    counts = rng.poisson(np.where(finite, image, 0).clip(0) / gain)
    return np.where(finite, counts * gain, image).astype(image.dtype), replace(known, sigma=None, gain=gain, offset=0.0)
