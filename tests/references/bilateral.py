"""The bilateral filter in float64, for (height, width, channels)."""

import numpy as np


def bilateral(image, spatial_sigma, range_sigma, radius):
    padded = np.pad(image.astype(float), ((radius, radius), (radius, radius), (0, 0)), "reflect")
    summed = total = 0
    for down, right in np.ndindex(2 * radius + 1, 2 * radius + 1):
        other = padded[down : down + image.shape[0], right : right + image.shape[1]]
        distance, difference = (down - radius) ** 2 + (right - radius) ** 2, np.square(other - image).mean(axis=2)
        weight = np.exp(-distance / (2 * spatial_sigma**2) - difference / (2 * range_sigma**2))[..., None]
        summed, total = summed + weight * other, total + weight
    return summed / total
