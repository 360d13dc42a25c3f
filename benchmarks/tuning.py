"""Tuning other people's functions, beside scikit-image's calibrate_denoiser. Other parts train NLM and time SSIM.

Training uses the odd Kodak images and testing the even ones, with noise of sigma 20.
"""

import time
from functools import partial

import cv2
import numpy as np
from common import best_time, grey, kodak, machine, mean_score, parser, print_table, with_noise
from scipy.ndimage import gaussian_filter
from skimage.metrics import structural_similarity
from skimage.restoration import calibrate_denoiser, denoise_invariant, denoise_tv_chambolle

import pixtune
from pixtune import Range, metrics

SIGMA = 20


def blur(image, sigma):
    return gaussian_filter(image, sigma, axes=(0, 1))


def two_way_blur(image, down=1.0, across=1.0):
    return gaussian_filter(image, (down, across), axes=(0, 1))


def total_variation(image, weight):
    return 255 * denoise_tv_chambolle(image / 255, weight, channel_axis=-1 if image.ndim == 3 else None)


def opencv_nlm(image, h):
    return cv2.fastNlMeansDenoising(np.rint(image).clip(0, 255).astype(np.uint8), None, h).astype(np.float32)


FUNCTIONS = {
    "blur": (blur, "sigma", Range(0.2, 6, log=True)),
    "tv": (total_variation, "weight", Range(0.01, 0.5, log=True)),
    "opencv": (opencv_nlm, "h", Range(5, 50, log=True)),
}


class Metered:
    """A function that counts the processor time that it takes."""

    def __init__(self, function):
        self.function, self.seconds = function, 0.0

    def __call__(self, image, **setting):
        start = time.process_time()
        result = self.function(image, **setting)
        self.seconds += time.process_time() - start
        return result


class Protocol:
    def __init__(self, data, in_grey):
        self.training, self.clean = ([grey(image) if in_grey else image for image in half] for half in kodak(data))
        self.inputs, self.noisy = with_noise(self.training, SIGMA, seed=2), with_noise(self.clean, SIGMA)

    def train(self, filter, paired=True, **options):
        """The model, and the processor seconds that it took."""
        start, targets = time.process_time(), self.training if paired else None
        model = pixtune.train(filter, self.inputs, targets, data_range=255, workers=1, progress=False, **options)
        return model, time.process_time() - start

    def score(self, restore, metric=metrics.psnr):
        return mean_score(self.clean, [restore(image) for image in self.noisy], metric)

    def test(self, model):
        return self.score(partial(model.apply, workers=1))

    def estimate_and_truth(self, model):
        """On the held-out images, which are the first two of the seed's shuffle."""
        held = np.random.default_rng(0).permutation(len(self.inputs))[:2]
        results = [model.apply(self.inputs[number], workers=1) for number in held]
        truth = np.mean(
            [metrics.psnr(self.training[n], result, data_range=255) for n, result in zip(held, results, strict=True)]
        )
        return f"{model.training.held_out.adaptive:.2f}, {truth:.2f}"


def wrapped(protocol, name):
    function, parameter, limits = FUNCTIONS[name]
    metered = Metered(function)
    filter = pixtune.wrap(metered, **{parameter: limits})
    model, seconds = protocol.train(filter)
    yield "Best global setting", f"{protocol.score(partial(function, **model.training.global_setting)):.2f}", "", ""
    spent = f"{seconds:.0f}, of which ours {seconds - metered.seconds:.1f}"
    yield "Learned from pairs", f"{protocol.test(model):.2f}", spent, ""
    if name == "blur":
        model, seconds = protocol.train(filter, metric=own_psnr)
        yield "Learned from pairs, with PSNR as a plain function", f"{protocol.test(model):.2f}", f"{seconds:.0f}", ""
    model, seconds = protocol.train(filter, paired=False)
    yield (
        "Learned from noisy images",
        f"{protocol.test(model):.2f}",
        f"{seconds:.0f}",
        protocol.estimate_and_truth(model),
    )

    start, grid = time.process_time(), {parameter: limits.at(np.linspace(0, 1, 8)).tolist()}
    found = [calibrate_denoiser(image, function, grid, extra_output=True)[1] for image in protocol.noisy]
    seconds, settings = time.process_time() - start, [tested[np.argmin(losses)] for tested, losses in found]
    results = [function(image, **setting) for image, setting in zip(protocol.noisy, settings, strict=True)]
    yield (
        "calibrate_denoiser's setting for each image",
        f"{mean_score(protocol.clean, results):.2f}",
        f"{seconds:.0f}",
        "",
    )
    if name == "blur":  # it calls the function 16 times an image, or 64 in colour
        results = [
            denoise_invariant(i, function, denoiser_kwargs=s) for i, s in zip(protocol.noisy, settings, strict=True)
        ]
        yield "calibrate_denoiser's own function", f"{mean_score(protocol.clean, results):.2f}", "", ""


def two_parameters(protocol):
    limits = {"down": Range(0.2, 6, log=True), "across": Range(0.2, 6, log=True)}
    both, _ = protocol.train(pixtune.wrap(two_way_blur, **limits))
    best = both.training.global_setting
    yield "Best global setting", f"{protocol.score(partial(two_way_blur, **best)):.2f}"
    for name in limits:
        alone, _ = protocol.train(pixtune.wrap(two_way_blur, **best | {name: limits[name]}))
        yield f"Only {name} learned", f"{protocol.test(alone):.2f}"
    yield "Both learned", f"{protocol.test(both):.2f}"


def own_psnr(reference, image):
    return -10 * np.log10(np.mean(np.square(reference - image)))


def own_filter(protocol, name, ways):
    choices = {
        "pairs": {},
        "noisy": {"paired": False},
        "fsim": {"metric": "fsim"},
        "function": {"metric": own_psnr},
        "global": {"features": ()},
    }
    for way in ways:
        model, seconds = protocol.train(name, **choices[way])
        results = [model.apply(image, workers=1) for image in protocol.noisy]
        psnr, fsim = (mean_score(protocol.clean, results, metric) for metric in (metrics.psnr, metrics.fsim))
        yield (
            way,
            f"{psnr:.2f}",
            f"{fsim:.4f}",
            f"{seconds:.0f}",
            protocol.estimate_and_truth(model) if way == "noisy" else "",
        )


def ssim_speed(protocol):
    pair = protocol.clean[0].astype(np.float32), protocol.noisy[0]
    theirs = partial(
        structural_similarity,
        data_range=255,
        gaussian_weights=True,
        use_sample_covariance=False,
        channel_axis=-1 if pair[0].ndim == 3 else None,
    )
    for name, function in (("pixtune", partial(metrics.ssim, data_range=255)), ("scikit-image", theirs)):
        yield name, f"{function(*pair):.5f}", f"{1000 * best_time(function, *pair):.1f}"


def main():
    arguments = parser(__doc__)
    arguments.add_argument("parts", nargs="+", choices=[*FUNCTIONS, "two", "nlm", "bilateral", "ssim"])
    arguments.add_argument(
        "--grey", action="store_true", help="turn the images grey, which is about three times as quick"
    )
    arguments.add_argument(
        "--ways", nargs="+", default=["pairs", "noisy", "fsim"], help="for nlm and bilateral; also: function, global"
    )
    options = arguments.parse_args()
    cv2.setNumThreads(1)
    print(machine(), "- everything runs on one thread")
    protocol = Protocol(options.data, options.grey)
    for part in options.parts:
        if part in FUNCTIONS:
            print_table((part, "Test PSNR", "Processor seconds", "Held out: estimated, true"), wrapped(protocol, part))
        elif part == "two":
            print_table(("Blur with two sigmas", "Test PSNR"), two_parameters(protocol))
        elif part == "ssim":
            print_table(("SSIM", "Score", "ms"), ssim_speed(protocol))
        else:
            header = (part, "Test PSNR", "Test FSIM", "Processor seconds", "Held out: estimated, true")
            print_table(header, own_filter(protocol, part, options.ways))


if __name__ == "__main__":
    main()
