"""Quick things to train, as users would write them."""

from dataclasses import dataclass

import numpy as np
from scenes import photograph
from scipy.ndimage import gaussian_filter, uniform_filter

import pixtune

SIGMA = pixtune.Range(0.2, 5, log=True)


def blur(image, sigma):
    return gaussian_filter(image, sigma, axes=(0, 1))


def mean_error(reference, image):
    return np.abs(reference - image).mean()


def roughness(image):
    plane = np.atleast_3d(image).mean(axis=2)
    return np.log(uniform_filter(np.square(blur(plane, 1) - blur(plane, 2)), 5) + 1)


@dataclass(frozen=True)
class Soften(pixtune.Denoiser):
    """A black box with one map."""

    name = "soften"
    window: int = 5

    @property
    def parameters(self):
        return {"amount": pixtune.Range(0, 1)}

    def reach(self, context):
        return self.window // 2

    def run(self, frame, maps):
        return frame.image + maps["amount"] * (uniform_filter(frame.image, self.window, axes=(1, 2)) - frame.image)


def scenes(side=96, colour=False):
    corners = ((20, 140), (300, 60), (300, 280), (100, 300), (200, 150))
    return [photograph(side, side, colour, top, left) for top, left in corners]


def train(filter, inputs=None, *targets, **options):
    """By default on small scenes with noise of sigma 20."""
    if inputs is None:
        inputs, options = scenes(), {"degrade": "noise:20"} | options
    return pixtune.train(filter, inputs, *targets, **{"progress": False, "workers": 1} | options)


def gain(model):
    scores = model.training.held_out
    return (scores.adaptive - scores.best_global) * (1 if model.training.higher_is_better else -1)
