"""Deblurring on the even Kodak images in grey: quality and time beside scikit-image."""

import numpy as np
from common import best_time, grey, kodak, machine, mean_score, paper_scores, parser, print_table
from scipy.signal import fftconvolve
from skimage.restoration import richardson_lucy, wiener

import pixtune
from pixtune.optics.simulation import camera_shake

METHODS = ("tv", "epll", "auto")
PAPER_PSF = pixtune.load_psf("gaussian:2:7").kernels[0]
PADDING = 32


def exposed(clean, psfs, peak, seed=1):
    """Blurred with mirrored borders, with Poisson noise, on the scale of 0 to 255."""
    rng = np.random.default_rng(seed)
    padded = (np.pad(image, len(psf) // 2, "symmetric") for image, psf in zip(clean, psfs, strict=True))
    light = (fftconvolve(image, psf, "valid").clip(0) for image, psf in zip(padded, psfs, strict=True))
    return [(rng.poisson(image * peak / 255) * 255 / peak).astype(np.float32) for image in light]


def best_rival(rival, settings, clean, images, psfs):
    """The setting with the best mean PSNR on these very images, and its results. It stops at the first fall."""
    best = (-np.inf, None, None)
    for setting in settings:
        results = [
            255
            * rival(np.pad(image / 255, PADDING, "symmetric"), psf, setting, clip=False)[
                (slice(PADDING, -PADDING),) * 2
            ]
            for image, psf in zip(images, psfs, strict=True)
        ]
        if (score := mean_score(clean, results)) < best[0]:
            break
        best = score, setting, results
    return best[1:]


def results(clean, psfs, peak):
    """(name, setting, results) for the input, the rivals and each method."""
    psfs = [psf.astype(np.float32) for psf in psfs]
    images = exposed(clean, psfs, peak)
    yield "Input", "", images
    yield "Richardson–Lucy", *best_rival(richardson_lucy, (1, 2, 4, 8, 12, 16, 24, 48, 96, 192), clean, images, psfs)
    yield "Wiener", *best_rival(wiener, 30 / 2.0 ** np.arange(20), clean, images, psfs)
    for method in METHODS:
        yield method, "", [pixtune.deblur(*pair, method=method) for pair in zip(images, psfs, strict=True)]


def shakes(count):
    rng = np.random.default_rng(2017)
    return [camera_shake(side, rng) for side in np.resize(np.arange(13, 28, 2), count)]


def sweep_rows(clean):
    crops = [image[128:384, 128:384] for image in clean[::2]]
    for name in ("gaussian:1", "gaussian:5", "shake"):
        psfs = shakes(len(crops)) if name == "shake" else [pixtune.load_psf(name).kernels[0]] * len(crops)
        for peak in (30, 60_000):
            yield name, peak, *(f"{mean_score(crops, made):.2f}" for _, _, made in results(crops, psfs, peak))


def time_rows(clean):
    for name, psf in (("Gaussian 7×7", PAPER_PSF), ("Shake 19×19", shakes(4)[3].astype(np.float32))):
        (image,) = exposed(clean[:1], [psf], 1024)
        rival = best_time(richardson_lucy, image / 255, psf)
        for method in METHODS:
            one, every = (
                best_time(lambda *pair, m=method, w=workers: pixtune.deblur(*pair, method=m, workers=w), image, psf)
                for workers in (1, None)
            )
            yield name, method, f"{rival:.3f}", f"{one:.3f}", f"{rival / one:.2f}", f"{every:.3f}"


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--tables", nargs="+", default=["paper", "shake", "sweep", "time"])
    options = arguments.parse_args()
    clean = [grey(image) for image in kodak(options.data)[1]]
    print(machine())
    for table, psfs in (("paper", [PAPER_PSF] * len(clean)), ("shake", shakes(len(clean)))):
        if table in options.tables:
            rows = ((name, setting, *paper_scores(clean, made)) for name, setting, made in results(clean, psfs, 1024))
            print_table((f"{table}, 1024 photons", "Setting", "PSNR", "SSIM", "MS-SSIM"), rows)
    if "sweep" in options.tables:
        print_table(("PSF", "Photons", "Input", "Richardson–Lucy", "Wiener", *METHODS), sweep_rows(clean))
    if "time" in options.tables:
        header = "PSF", "Method", "Richardson–Lucy 50, s", "One thread, s", "Speed-up", "All threads, s"
        print_table(header, time_rows(clean))
