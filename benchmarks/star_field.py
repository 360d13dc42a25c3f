"""Photometry and astrometry on a simulated star field under the Spitzer IRAC point spread functions."""

import numpy as np
from common import parser, print_table
from scipy.ndimage import distance_transform_edt, maximum_filter
from scipy.signal import fftconvolve
from skimage.restoration import richardson_lucy

import pixtune
from pixtune.optics.simulation import star_field

SIDE, SPACING = 384, 48
SKY, READ_NOISE = 100, 5
NOISE = np.sqrt(SKY + READ_NOISE**2)
BRIGHT = 1e5
APERTURE, CORE = 7, 4


def simulate(psf, seed=0):
    """Stars of 1,000 to 3,000,000 counts, anywhere within their pixels. The sky is subtracted."""
    rng = np.random.default_rng(seed)
    places = np.mgrid[24:SIDE:SPACING, 24:SIDE:SPACING].reshape(2, -1).T
    places = places + rng.uniform(-8, 8, places.shape)
    fluxes = rng.permutation(np.geomspace(1e3, 3e6, len(places)))
    light = fftconvolve(star_field((SIDE, SIDE), places, fluxes), psf.kernels[0], "same") + SKY
    return rng.poisson(light.clip(0)) + rng.normal(-SKY, READ_NOISE, light.shape), places, fluxes


def measures(result, places, fluxes):
    """The worst over the bright stars of flux, position and ring; the median sharpness; peaks on blank sky."""
    stars = []
    for place, flux in zip(places[fluxes >= BRIGHT], fluxes[fluxes >= BRIGHT], strict=True):
        offsets = np.indices(result.shape) - place[:, None, None]
        radii = np.hypot(*offsets)
        core = radii <= CORE
        shift = np.hypot(*(offsets[:, core] @ result[core])) / result[core].sum()
        ring = min(result[np.rint(radii) == radius].mean() for radius in range(2, 15))
        stars.append((abs(result[radii <= APERTURE].sum() / flux - 1), shift, -ring, result[radii <= 1.5].sum() / flux))
    flux, shift, ring, _ = np.max(stars, axis=0)
    blank = distance_transform_edt(star_field(result.shape, places, fluxes) == 0) > 12
    peaks = blank & (result == maximum_filter(result, 5)) & (result > 2 * NOISE)
    return (
        f"{flux:.2%}",
        f"{shift:.3f}",
        f"{ring / NOISE:.1f}",
        f"{np.median(stars, axis=0)[3]:.0%}",
        peaks.sum(),
        f"{result[blank].max() / NOISE:.1f}",
    )


def rows(folder):
    for path in sorted(folder.glob("irac_*.fits")):
        psf = pixtune.load_psf(path, oversampling=4)
        image, *truth = simulate(psf)
        rival = richardson_lucy(np.pad(image + SKY, 32, "symmetric"), psf.kernels[0].clip(0), clip=False)
        yield path.stem, "input", *measures(image, *truth)
        yield path.stem, "Richardson–Lucy, 50", *measures(rival[32:-32, 32:-32] - SKY, *truth)
        for method in ("tv", "epll", "auto"):
            yield path.stem, method, *measures(pixtune.deblur(image, psf, method=method), *truth)


if __name__ == "__main__":
    header = "Flux error", "Shift, pixels", "Ring depth, σ", "Light in 1.5 pixels", "False stars", "Highest sky, σ"
    print_table(("PSF", "Method", *header), rows(parser(__doc__).parse_args().data / "psf"))
