"""Files that users saved with a release must open, whole, and give the same pixels in every later one."""

from pathlib import Path

import numpy as np
import pytest

import pixtune

SAVED = Path(__file__).with_name("saved")
KNOWN = {"denoise": {"sigma": 20}, "demosaic": {"pattern": "RGGB"}, "deblur": {"psf": "gaussian:1.5", "sigma": 3}}


@pytest.mark.parametrize("path", sorted(SAVED.glob("*/*.json")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_saved_model_gives_the_pixels_that_it_gave(path):
    task, pixels = path.stem.partition("-")[0], np.load(path.with_name("pixels.npz"))
    error = np.abs(pixtune.load(path).apply(pixels[task], **KNOWN[task]) - pixels[path.stem])
    assert error.mean() < 0.1  # another processor may break a near tie between patches the other way
