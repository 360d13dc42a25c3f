"""Remake the shipped demosaicing model: python scripts/train_demosaic.py DATA. It takes about a minute."""

import sys

import numpy as np
from free_images import free_images
from scipy.ndimage import gaussian_filter

import pixtune
from pixtune.core.arrays import cast
from pixtune.core.boxes import block_means
from pixtune.filters.demosaic.ari import Ari
from pixtune.filters.demosaic.blend import Demosaic
from pixtune.filters.demosaic.directional import Directional
from pixtune.restore.shipped import MODELS

SIDE = 112


def varied(image, rng):
    """A crop in which the colours share more or less of their detail than in the photograph."""
    planes = np.moveaxis(image, -1, 0).astype(np.float32)
    planes = block_means(planes, rng.choice([1, 2]))
    top, left = (rng.integers(length - SIDE) for length in planes.shape[1:])
    planes = planes[:, top : top + SIDE, left : left + SIDE]
    grey, kind = planes.mean(axis=0), rng.choice(["as it is", "soft colour", "vivid"], p=[0.35, 0.25, 0.4])
    if kind == "soft colour":
        colour = gaussian_filter(planes - grey, rng.uniform(0.5, 1.5), axes=(1, 2)) * rng.uniform(0.6, 1.2)
        planes = grey + colour + rng.normal(0, rng.uniform(0, 2), grey.shape)
    elif kind == "vivid":
        planes = grey + (planes - grey) * rng.uniform(1, 2.2) + rng.normal(0, rng.uniform(0, 2), planes.shape)
    return cast(np.moveaxis(planes, 0, -1), np.uint8)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    crops = [varied(image, rng) for image in free_images(sys.argv[1]) for _ in range(3)]
    options = {"degrade": "mosaic:RGGB", "holdout": 0.1, "global_runs": 0}
    first = Demosaic((Ari(2015, passes=9, quick=True), Directional(caution=100), Directional(caution=0)))
    model = pixtune.train(first, crops, runs=50, **options)
    model = pixtune.train("conditional-mean:sparse=true", crops[::10], after=model, **options)
    model = pixtune.train("polish", crops, after=model, runs=70, **options)
    model.save(MODELS / "demosaic-auto.json")
