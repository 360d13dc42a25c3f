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
SIDE = 192
RUNS = 240
NOISY = ("variance:5", "variance:15", "detail:1.5:window=7", "noise-level")
BANDS = ((0, 0), (0, 1), (0, 3), (-1, 0.8), (-1, 2))


def recipe(method, colour):
    """Each stage's filter and its features."""
    seen = [name for name in Groups().features if colour or not name.startswith("colour")]
    if method == "nlm":
        return [(Nlm(window=15, step=2), (*Nlm().features, *(["colour-detail:2:window=7"] if colour else [])))]
    if method == "fast":
        step = 3.6 if colour else 2.8
        one_pass = Epll(betas=(1,), step=step, breadth=14, tolerance=0.5, scales=3, learn=("gain", "coarse", "grain"))
        return [(one_pass, NOISY)]
    if method == "epll":
        step, breadth = (3.6, 20) if colour else (2.3, 64)
        epll = Epll(betas=(1.25, 4, 8, 16, 32), step=step, breadth=breadth, scales=3)
        return [(epll, NOISY), (TouchUp(BANDS, colour), seen)]
    guide = Epll(betas=(1.1, 3.5), step=3.6 if colour else 2.8, scales=3, learn=("fidelity", "gain", "coarse", "grain"))
    moved = (*seen, "change:7:against=-2")
    return [
        (guide, NOISY),
        (Groups(side=6, count=32, step=5, joint=not colour), seen),
        (Groups(side=5, count=64 if colour else 32, step=4, residual=0.55), moved),
        (Groups(side=8, count=32, step=6, window=31 if colour else 47, joint=not colour, residual=0.35), moved),
        (TouchUp((*BANDS, (1, 0), (1, 3), (2, 0), (3, 0)), colour), (*seen, "change:5:against=1")),
    ]


def busy_crop(image, rng):
    """The most detailed of four. Each crop counts as an image, and under PSNR a blank one would outweigh the rest."""
    corners = rng.integers(np.subtract(image.shape[:2], SIDE), size=(4, 2))
    crops = [image[top : top + SIDE, left : left + SIDE] for top, left in corners]
    return max(crops, key=lambda crop: np.abs(np.diff(crop.astype(int), axis=0)).mean())


def stages(method, colour, images):
    """The model after each of its stages. Each image is seen at two levels of noise."""
    rng = np.random.default_rng(0)
    crops = [busy_crop(image if colour else grey(image), rng) for image in images * 2]
    chains = [f"noise:{sigma}" for sigma in np.resize(SIGMAS, len(crops))]
    model = None
    for filter, features in recipe(method, colour):
        budget = {} if isinstance(filter, TouchUp) else {"runs": RUNS, "global_runs": 8 * len(filter.parameters)}
        model = pixtune.train(filter, crops, degrade=chains, features=features, after=model, holdout=0.1, **budget)
        yield model


if __name__ == "__main__":
    images = free_images(sys.argv[1])
    for method in sys.argv[2:] or ("nlm", "fast", "epll", "auto"):
        for colour in (True, False):
            *_, model = stages(method, colour, images)
            model.save(MODELS / f"denoise-{method}-{'colour' if colour else 'grey'}.json")
