"""Train the two learned steps of the noise measurement on simulated instruments.

`network` learns the size of the noise at each scale from a survey of the image. `strengths` then learns how hard
the "fast" denoiser should work at each level of the pyramid, given those sizes.
"""

import argparse
import json
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
from free_images import free_images
from simulated_noise import SHARES, between, camera, clean, filtered_noise, lookalike, luma, microscope, shot
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from pixtune.core.boxes import block_means
from pixtune.core.colour import to_opponent
from pixtune.core.context import Known
from pixtune.noise import network, strength
from pixtune.noise.description import surveyed
from pixtune.noise.levels import dark_middle_bright
from pixtune.noise.line import LEAST_PATCHES
from pixtune.noise.pyramid import is_correlated
from pixtune.noise.strength import PYRAMID_LEVELS
from pixtune.restore.denoising import denoiser

SHOTS, LOOKALIKES = 22_000, 900
STRENGTH_SHOTS, EPOCHS, BATCH = 1080, 2, 18
SIDE, CROP = 240, 112
PUSH = 0.15


def planar(image):
    return np.ascontiguousarray(np.moveaxis(image, -1, 0), np.float32)


def true_variances(noise):
    """(LEVELS, 2), as `Network` gives them."""
    planes = to_opponent(noise)
    powers = []
    for level in range(network.LEVELS + 1):
        powers.append(np.square(planes).mean(axis=(1, 2)))
        planes = block_means(planes, 2) if level < network.LEVELS else planes
    details = -np.diff(powers, axis=0).clip(max=0) * 4.0 ** np.arange(network.LEVELS)[:, None] / 0.75
    return np.column_stack([details[:, 0], details[:, -2:].mean(axis=1)])


def true_slope(survey, truth, noise):
    """The share of the line's slope under which the noise is likeliest."""

    def misfit(kept):
        variances = survey.line.flattened(survey.typical_variance, kept)(truth[:, ::3, ::3])
        return np.log(np.mean(noise[:, ::3, ::3] ** 2 / variances) + 1e-30) + np.log(variances).mean()

    # Lines that are wholly right or wholly wrong get labels beyond 1 and 0, so that doubt does not spoil them.
    return -0.2 + 1.4 * min(np.linspace(0, 1, 5), key=misfit) if survey.line.gain and noise.any() else 0.0


def example(taken):
    """Features, and what the network should answer; None for an image with nothing to measure."""
    sample = planar(taken.image)[None]
    dark, middle, bright = dark_middle_bright(sample)
    survey, unit = surveyed(sample, dark, middle, bright)
    if len(survey.spectra) < LEAST_PATCHES:
        return None
    truth, noise = (planar(taken.truth) - middle) / unit, planar(taken.noise) / unit
    # Halfway between the absolute noise and that relative to the line, so that a poor line cannot dominate.
    sigmas = np.sqrt(survey.line(truth))
    variances = true_variances(noise / np.sqrt(sigmas * sigmas.mean()))
    verdicts = 1 if taken.white else -1, true_slope(survey, truth, noise)
    return survey.features(), np.append(verdicts, np.log(variances + network.QUIET))


def examples(photographs, count, seed, shares=SHARES):
    rng = np.random.default_rng(seed)
    for _ in range(count):
        name, taken = shot(rng, photographs, 16 * round(between(rng, 3 if rng.random() < 0.15 else 8, 22)), shares)
        if (made := example(taken)) is not None:
            yield name, *made


def fit_network(features, answers):
    low, high = np.quantile(features, [0.001, 0.999], axis=0)
    features = features.clip(low, high)
    centre = features.mean(axis=0)
    # Neighbouring bands rise and fall together; what tells noise from texture is in their small differences.
    spreads, axes = np.linalg.eigh(np.cov(features.T))
    whitening = axes / np.sqrt(spreads + 0.02 * spreads.mean())
    perceptron = MLPRegressor(
        hidden_layer_sizes=(64, 32), activation="tanh", alpha=0.8, batch_size=256, random_state=0, warm_start=True
    )
    for rate, epochs in ((4e-3, 80), (1e-3, 50), (2e-4, 30)):
        perceptron.set_params(learning_rate_init=rate, max_iter=epochs, n_iter_no_change=epochs)
        perceptron.fit(((features - centre) @ whitening).astype(np.float32), answers.astype(np.float32))
    first, second, last = map(np.vstack, zip(perceptron.coefs_, perceptron.intercepts_, strict=True))
    weights = whitening @ first[:-1]
    return network.Network(low, high, np.vstack([weights, first[-1] - centre @ weights]), second, last)


def save_network(fitted):
    np.savez_compressed(network.SHIPPED, **{name: array.astype(np.float32) for name, array in vars(fitted).items()})


def correlated_shots(photographs, channels, count, rng):
    """A context in which σ is 1, a crop and its truth, for shots that go through the pyramid."""
    shares = {camera: 0.7 if channels == 3 else 0.3, microscope: 0.5 * (channels == 1), filtered_noise: 0.1, clean: 0.1}
    while count:
        taken = shot(rng, photographs, SIDE, shares)[1]
        image, truth = (planar(luma(a) if a.shape[2] > channels else a) for a in (taken.image, taken.truth))
        if len(image) == channels and is_correlated(context := strength.noise_context(image[None], Known())):
            top, left = rng.integers(SIDE - CROP, size=2)
            yield (
                strength.rescaled(context, 1 / context.units.unit),
                *(planes[:, top : top + CROP, left : left + CROP] for planes in (image, truth)),
            )
            count -= 1


def loss(context, image, truth, sigmas):
    """The log of the error, eased so that neither blank scenes nor invisible changes rule the fit."""
    context = replace(strength.with_pyramid(context, sigmas), shape=image.shape)
    result, _ = denoiser("fast").restore_block(image, context, None, 1)
    ease = 0.04 * np.mean((image - truth) ** 2) + (0.006 * context.noise.contrast) ** 2
    return np.log(np.mean((result - truth) ** 2) + ease)


def starting_weights(kinds):
    busy = [[0.4, 0.3, 0.03, 0.01], [0.03, 0.35, 0.35, 0.05]]
    flat = [[0.5, 0.7, 0.1, 0.02], [0.03, 0.3, 0.5, 0.4]]
    return np.kron(np.hstack([busy, flat]), [[1]] if kinds == 1 else [[0.85, 0.15], [0.15, 0.85]])


def fit_strengths(shots, weights, rng):
    """Adam on the logarithms of the weights. Two runs with every strength pushed at random give a shot's slope."""
    kinds = len(weights) // PYRAMID_LEVELS
    batches = np.concatenate([rng.permutation(len(shots)) for _ in range(EPOCHS)]).reshape(-1, BATCH)
    momentum, size = np.zeros_like(weights), np.zeros((len(weights), 1))
    for step, batch in enumerate(batches, 1):
        slope = np.zeros_like(weights)
        for context, image, truth in (shots[number] for number in batch):
            sigmas = strength.pyramid_sigmas(context.noise, weights)
            signs = rng.choice([-1, 1], (PYRAMID_LEVELS, kinds))
            up, down = (loss(context, image, truth, sigmas * np.exp(push * signs)) for push in (PUSH, -PUSH))
            shares = strength.contributions(context.noise, weights)
            slope += (up - down) * signs.reshape(-1, 1) * shares / shares.sum(axis=1, keepdims=True)
        momentum += 0.3 * (slope - momentum)
        size += (np.square(slope).max(axis=1, keepdims=True) - size) / min(step, 30)
        weights = weights * np.exp(-0.3 * (1 - step / (len(batches) + 1)) * momentum / np.sqrt(size))
    return weights


def training_photographs(data):
    """Each also without its own grain, which would otherwise teach that faint noise belongs to the scene."""
    images = free_images(data)
    return images + [denoiser("fast").apply(image, sigma=2.5, dtype=np.uint8) for image in images]


def train_strengths(photographs):
    rng, fitted = np.random.default_rng(0), {}
    for name, channels, kinds in (("grey", 1, 1), ("colour", 3, 2)):
        shots = list(correlated_shots(photographs, channels, STRENGTH_SHOTS * kinds // 2, rng))
        fitted[name] = fit_strengths(shots, starting_weights(kinds), rng).round(3).tolist()
    strength.SHIPPED.write_text(json.dumps(fitted).replace("], ", "],\n ") + "\n")


def train_network(photographs):
    made = [*examples(photographs, SHOTS, 0), *examples(photographs, LOOKALIKES, 1, {lookalike: 1})]
    _, features, answers = map(np.array, zip(*made, strict=True))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        save_network(fit_network(features, answers))


if __name__ == "__main__":
    steps = {"network": train_network, "strengths": train_strengths}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds gb82/, cid22/ and clic2025/")
    parser.add_argument("step", choices=steps)
    arguments = parser.parse_args()
    steps[arguments.step](training_photographs(arguments.data))
