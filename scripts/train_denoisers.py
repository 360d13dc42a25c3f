"""Remake the shipped denoising models: python scripts/train_denoisers.py DATA [METHOD...]"""

import sys

import numpy as np
from free_images import free_images, grey

import pixtune
from pixtune.filters.epll_filter import Epll
from pixtune.filters.group_filter import Groups
from pixtune.filters.nlm_filter import Nlm
from pixtune.filters.touch_up_filter import TouchUp
from pixtune.restore.shipped import MODELS

SIGMAS = (4, 7, 10, 15, 20, 25, 35, 50, 75)
SIDE = 224
NOISY = ("variance:5", "variance:15", "detail:1.5:window=7", "noise-level")


def recipe(method, colour):
    """Each stage's filter, its features (None for the filter's own), and its budget of runs."""
    tint = ("colour-detail:2:window=7",) if colour else ()
    if method == "nlm":
        return [(Nlm(step=2), (*Nlm().features, *tint), 400)]
    if method == "epll":
        return [
            (Epll(step=3.6 if colour else 2.3, breadth=20 if colour else 40, scales=3), (*NOISY, "coherence:1"), 200)
        ]
    if method == "fast":
        return [
            (
                Epll(betas=(1,), step=3.6 if colour else 2.8, breadth=16, scales=3, learn=("gain", "coarse", "grain")),
                NOISY,
                600,
            )
        ]
    seen = [name for name in Groups().features if colour or not name.startswith("colour")]
    moved = (*seen, "change:7:against=-2")
    bands = ((0, 0), (0, 1), (0, 3), (1, 0), (1, 3), (2, 0), (3, 0), (-1, 0.8), (-1, 2))
    return [
        (Epll(betas=(1, 3.5), step=3.6, scales=3, learn=("fidelity", "gain", "coarse", "grain")), NOISY, 400),
        (Groups(side=6, count=32, step=5, joint=not colour), seen, 400),
        (Groups(side=5, count=64 if colour else 32, step=4, residual=0.55), moved, 400),
        (Groups(side=8, count=32, step=6, window=47, joint=not colour, residual=0.35), moved, 400),
        (TouchUp(bands, colour), (*seen, "change:5:against=1"), None),
    ]


def crops(images):
    """Two of each image, so that it is seen at two levels of noise."""
    rng = np.random.default_rng(0)
    corners = [(image, *rng.integers(np.subtract(image.shape[:2], SIDE))) for image in images * 2]
    return [image[top : top + SIDE, left : left + SIDE] for image, top, left in corners]


def stages(method, colour, images):
    """The model after each of its stages."""
    images = crops(images if colour else [grey(image) for image in images])
    chains = [f"noise:{sigma}" for sigma in np.resize(SIGMAS, len(images))]
    model = None
    for filter, features, runs in recipe(method, colour):
        model = pixtune.train(filter, images, degrade=chains, features=features, runs=runs, after=model, holdout=0.1)
        yield model


if __name__ == "__main__":
    images = free_images(sys.argv[1])
    for method in sys.argv[2:] or ("nlm", "fast", "epll", "auto"):
        for colour in (True, False):
            *_, model = stages(method, colour, images)
            model.save(MODELS / f"denoise-{method}-{'colour' if colour else 'grey'}.json")
