"""Train the shipped deblurring models: python scripts/train_deblurring.py DATA [--kind grey] [--first epll]

The three methods are one chain, each adding to the one before. Every image gets its own PSF and photon count,
and its noise is measured as a user's would be.
"""

import argparse
from pathlib import Path

import numpy as np
from free_images import free_images, grey
from scipy.ndimage import gaussian_filter

import pixtune
from pixtune.filters.deblur.touch_up import DeblurTouchUp
from pixtune.metrics.squared_error import Psnr
from pixtune.optics.convolution import blurred
from pixtune.optics.simulation import camera_shake, star_field
from pixtune.restore.shipped import MODELS

METHODS = ("tv", "epll", "auto")
SIDE = 288
WHOLE_IMAGE = ("noise-level", "psf-area", "psf-detail")
OF_INPUT = ("detail:1", "detail:2:window=13", "coherence:1", "local-noise", *WHOLE_IMAGE)
OF_LATEST = (
    "detail:0:window=3:source=-1",
    "detail:0:window=11:source=-1",
    "coherence:0:window=7:source=-1",
    "detail:1:window=3",
    "local-noise",
    *WHOLE_IMAGE,
)
FEW = ("detail:0:window=7:source=-1", "local-noise", *WHOLE_IMAGE)


def stages(method, colour):
    """What a method adds: each stage's filter, features, optimiser and runs."""
    latest = (*OF_LATEST, "colour-detail:1:source=-1") if colour else OF_LATEST
    if method == "tv":
        return [
            ("tv-deblur:steps=12", OF_INPUT, "adam", 120 if colour else 200),
            ("tv-deblur:steps=24", latest, "adam", 260 if colour else 440),
        ]
    if method == "epll":
        return [("epll-deblur:passes=4:fall=1.8", FEW, "perturbation", 60 if colour else 160)]
    touch_up = DeblurTouchUp(((2, 0.0), (2, 1.5), (3, 0.0), (-1, 0.8), (-1, 2.0)), colour)
    return [
        ("epll-deblur:passes=5:fall=1.3", FEW, "perturbation", 40 if colour else 120),
        (touch_up, (*latest, "change:5:against=2"), "l-bfgs", 40 if colour else 80),
        ("deblur-keep-counts", (), "auto", None),
    ]


class CompressedError(Psnr):
    """The root mean square error, on a logarithmic scale above white.

    On a linear scale a star's core would outweigh the specks around it, and in decibels the flattest crops would
    outweigh all others.
    """

    name = "compressed-error"
    higher_is_better = False

    @staticmethod
    def errors(reference, image, white):
        truth, found = (np.minimum(v, white) + white * np.log(np.maximum(v / white, 1)) for v in (reference, image))
        return found - truth

    def score(self, reference, image, data_range):
        return float(np.sqrt(np.mean(np.square(self.errors(reference, image, data_range)))))

    def gradient(self, reference, image, data_range, mse):
        size = (self.score(reference, image, data_range) + 1e-3) * image.size
        return self.errors(reference, image, data_range) / np.maximum(image / data_range, 1) / size


def log_uniform(low, high, rng):
    return np.exp(rng.uniform(np.log(low), np.log(high)))


def random_psf(rng):
    kind = rng.choice(["gaussian", "winged", "disc", "shake"], p=[0.4, 0.2, 0.1, 0.3])
    if kind == "shake":
        return camera_shake(2 * rng.integers(4, 14) + 1, rng)
    sigma = log_uniform(0.7, 5, rng)
    if kind == "gaussian":
        return f"gaussian:{sigma:.3f}:{2 * round(sigma * rng.choice([1.6, 3.5, 3.5])) + 1}"
    radius = min(round(4 * sigma) + 2, 14)
    distances = np.hypot(*np.mgrid[-radius : radius + 1, -radius : radius + 1])
    return np.clip(1.6 * sigma + 0.5 - distances, 0, 1) if kind == "disc" else (1 + (distances / sigma) ** 2) ** -2.5


def sparse_scene(channels, rng):
    """Stars or beads, and sometimes threads, on a sky that is flat or cloudy."""
    count = int(log_uniform(20, 250, rng))
    fluxes = 300 * np.exp(rng.uniform(0, rng.uniform(2, 9), count))
    points = star_field((SIDE, SIDE), rng.uniform(0, SIDE, (count, 2)), fluxes)
    for _ in range(rng.choice([0, 12])):
        path = 4 * gaussian_filter(rng.standard_normal((900, 2)), (60, 0)).cumsum(axis=0) + rng.uniform(0, SIDE, 2)
        points += star_field((SIDE, SIDE), path, np.full(len(path), rng.uniform(10, 80)))
    clouds = gaussian_filter(rng.standard_normal((SIDE, SIDE)), 12)
    sky = rng.uniform(2, 60) * np.exp(rng.choice([0, 0.7]) * clouds / clouds.std())
    return (points + sky)[..., None] * rng.uniform(0.5, 1, channels)


def exposed(scene, psf, peak, rng):
    """The inner part of a blurred scene, whose border holds light from beyond it, and the truth there."""
    light = np.dstack([blurred(plane, psf.kernels[0]) for plane in np.moveaxis(scene, -1, 0)]).clip(0)
    gain = 255 / peak
    if rng.random() < 0.2:
        noisy = rng.normal(light, np.sqrt(gain * np.median(light) + gain**2))
    else:
        noisy = gain * (rng.poisson(light / gain) + rng.normal(0, rng.choice([0, 0, 3]), light.shape))
    return (image[16:-16, 16:-16].squeeze().astype(np.float32) for image in (noisy, scene))


def training_set(data, channels):
    rng, scenes = np.random.default_rng(0), []
    for image in free_images(data):
        for _ in range(2 if channels == 1 else 1):
            top, left = (rng.integers(length - SIDE + 1) for length in image.shape[:2])
            crop = image[top : top + SIDE, left : left + SIDE]
            scenes.append(crop if channels == 3 else grey(crop)[..., None])
    peaks = [log_uniform(20, 80_000, rng) for _ in scenes]
    for _ in range(len(scenes) // 7):
        scenes.append(sparse_scene(channels, rng))
        peaks.append(log_uniform(20, 2000, rng))
    psfs = [pixtune.load_psf(random_psf(rng)) for _ in scenes]
    inputs, targets = zip(*(exposed(*each, rng) for each in zip(scenes, psfs, peaks, strict=True)), strict=True)
    return inputs, targets, psfs


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path)
    arguments.add_argument("--kind", choices=["grey", "colour"], help="by default both")
    arguments.add_argument("--first", choices=METHODS, default="tv", help="keep the methods before this one")
    arguments.add_argument("--last", choices=METHODS, default="auto")
    arguments.add_argument("--workers", type=int)
    options = arguments.parse_args()
    first, last = METHODS.index(options.first), METHODS.index(options.last)
    for kind in [options.kind] if options.kind else ["grey", "colour"]:
        inputs, targets, psfs = training_set(options.data, 3 if kind == "colour" else 1)
        model = pixtune.load(MODELS / f"deblur-{METHODS[first - 1]}-{kind}.json") if first else None
        for method in METHODS[first : last + 1]:
            for filter, features, optimizer, runs in stages(method, kind == "colour"):
                model = pixtune.train(
                    filter,
                    inputs,
                    targets,
                    psf=psfs,
                    data_range=255,
                    metric=CompressedError(),
                    features=features,
                    optimizer=optimizer,
                    runs=runs,
                    global_runs=0,
                    holdout=0.12,
                    after=model,
                    workers=options.workers,
                )
            model.save(MODELS / f"deblur-{method}-{kind}.json")


if __name__ == "__main__":
    main()
