"""Denoising with nothing given: real cameras and microscopes, white noise, clean photographs and photon counts."""

import time
from itertools import product

import common
import imagecodecs
import numpy as np
from scipy.ndimage import gaussian_filter

import pixtune
from pixtune import metrics
from pixtune.noise.description import measure_noise


def pairs(folder, noisy, truth):
    paths = sorted(folder.glob(f"*{noisy}.*"))
    return [
        [imagecodecs.imread(path.with_name(path.name.replace(noisy, end))) for path in paths] for end in (noisy, truth)
    ]


def real_rows(data, method):
    for name, noisy, truth in (("polyu", "_real", "_mean"), ("fmd", "_noisy", "_gt")):
        images, truths = pairs(data / name, noisy, truth)
        results = (pixtune.denoise(image, method=method) for image in images)
        yield name, len(images), f"{common.mean_score(truths, images):.2f}", f"{common.mean_score(truths, results):.2f}"


def white_rows(clean):
    """The two are run in turn and timed by the processor, so that other load weighs on both alike."""
    for name, images in (("colour", clean), ("grey", [common.grey(image) for image in clean])):
        for sigma in (10, 20, 50):
            results, seconds = {sigma: [], None: []}, {sigma: 0, None: 0}
            noisy = common.with_noise(images, sigma)
            pixtune.denoise(noisy[0], method="fast")
            for image in noisy:
                for given in results:
                    start = time.process_time()
                    results[given].append(pixtune.denoise(image, sigma=given, method="fast", workers=1))
                    seconds[given] += time.process_time() - start
            scores = (f"{common.mean_score(images, made):.2f}" for made in results.values())
            yield name, sigma, *scores, f"{seconds[None] / seconds[sigma] - 1:+.0%}"


def clean_rows(data, method):
    sets = {name: common.read_set(data / name) for name in ("kodak", "mcmaster", "set12")}
    chosen = {
        "Kodak, even": sets["kodak"][1::2],
        "Kodak 13": sets["kodak"][12:13],
        "McMaster 10-18": sets["mcmaster"][9:],
    }
    for name, images in (chosen | {"Set12": sets["set12"]}).items():
        scores = [metrics.psnr(image, pixtune.denoise(image, method=method), data_range=255) for image in images]
        yield name, f"{np.mean(scores):.1f}", f"{min(scores):.1f}"


def photon_rows(clean):
    """Gain 2. The scene is a photograph in linear light, with its own grain or through a lens that hides it."""
    rng = np.random.default_rng(0)
    for blur, (peak, read) in product((0, 1), ((10, 2.0), (50, 3.0), (200, 6.0), (1000, 16.0))):
        errors = []
        for image in clean:
            photons = peak * gaussian_filter((common.grey(image) / 255) ** 2.2, blur)
            (noise,) = measure_noise(2 * rng.poisson(photons) + read * rng.standard_normal(photons.shape))
            errors.append(np.abs([noise.gain / 2 - 1, noise.read_noise() / read - 1]))
        yield blur, peak, read, *(f"{np.median(column):.1%}, {column.max():.1%}" for column in np.transpose(errors))


def mean_rows(method):
    rng, levels = np.random.default_rng(0), np.array([[2, 5], [20, 100]])
    for read in (0, 1, 3):
        image = rng.poisson(np.kron(levels, np.ones((256, 256)))) + read * rng.standard_normal((512, 512))
        before, after = (
            values.reshape(2, 256, 2, 256)[:, 8:-8, :, 8:-8].mean(axis=(1, 3))
            for values in (image, pixtune.denoise(image, method=method))
        )
        yield read, *(f"{change:+.2%}" for change in (after / before - 1).ravel())


def pure_noise_rows(method):
    rng = np.random.default_rng(0)
    kinds = {
        "white, grey": rng.standard_normal((256, 256)),
        "white, colour": rng.standard_normal((256, 256, 3)),
        "2 photons": rng.poisson(2, (256, 256)),
        "blurred by 1 pixel": gaussian_filter(rng.standard_normal((256, 256)), 1, mode="wrap"),
    }
    for name, image in kinds.items():
        left = (pixtune.denoise(image, method=method) - image.mean()) / image.std()
        yield name, f"{left.std():.3f}", f"{np.abs(left).max():.2f}"


if __name__ == "__main__":
    parser = common.parser(__doc__)
    parser.add_argument("--method", default="auto")
    parser.add_argument("--only", choices=("real", "white", "clean", "photons", "means", "pure"), nargs="+")
    options = parser.parse_args()
    data, method, kodak = options.data, options.method, common.kodak(options.data)[1]
    tables = {
        "real": (("Set", "Images", "Input", "Result"), real_rows(data, method)),
        "white": (("Kodak, even", "σ", "σ given", "Measured", "Extra time"), white_rows(kodak)),
        "clean": (("Clean images", "Mean PSNR", "Lowest"), clean_rows(data, method)),
        "photons": (("Blur", "Peak", "Read noise", "Error in gain", "Error in read noise"), photon_rows(kodak)),
        "means": (("Read noise, in photons", "2 photons", "5", "20", "100"), mean_rows(method)),
        "pure": (("Pure noise", "Standard deviation left", "Largest value left"), pure_noise_rows(method)),
    }
    print(common.machine())
    for name in options.only or tables:
        common.print_table(*tables[name])
