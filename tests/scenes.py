"""Small images that the tests make for themselves."""

import numpy as np
from scipy.ndimage import gaussian_filter
from skimage import data

from pixtune.core.context import Context, LinearUnits
from pixtune.core.frame import Frame


def photograph(height=96, width=112, colour=True, top=100, left=150):
    """A uint8 crop of a photograph that comes with scikit-image."""
    crop = data.astronaut()[top : top + height, left : left + width]
    return np.ascontiguousarray(crop if colour else crop[..., 1])


def noisy(image, sigma=20, seed=0):
    return image + sigma * np.random.default_rng(seed).standard_normal(image.shape, np.float32)


def frame_of(*images, **facts):
    """A frame of (channels, height, width) values that are already in working units."""
    planes = tuple(np.ascontiguousarray(image, np.float32) for image in images)
    return Frame(planes, Context(units=LinearUnits(), shape=planes[0].shape, **facts))


def blurred_noise(shape, sigma=10):
    noise = gaussian_filter(noisy(np.zeros(shape)), 1, axes=(0, 1))
    return sigma * noise / noise.std()
