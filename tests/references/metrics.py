"""SSIM and MS-SSIM in float64, straight from their definitions."""

import numpy as np
from scipy.signal import convolve2d


def _factors(reference, image, white):
    taps = np.exp(-0.5 * (np.arange(-5, 6) / 1.5) ** 2)

    def mean(plane):
        return convolve2d(convolve2d(plane, taps[None], "valid"), taps[:, None], "valid") / taps.sum() ** 2

    a, b = mean(reference), mean(image)
    variances, covariance = mean(reference**2) - a**2 + mean(image**2) - b**2, mean(reference * image) - a * b
    c1, c2 = (0.01 * white) ** 2, (0.03 * white) ** 2
    return (2 * a * b + c1) / (a**2 + b**2 + c1), (2 * covariance + c2) / (variances + c2)


def halved(plane):
    height, width = plane.shape[0] // 2, plane.shape[1] // 2
    return plane[: 2 * height, : 2 * width].reshape(height, 2, width, 2).mean(axis=(1, 3))


def ms_ssim(reference, image, white):
    reference, image, score = reference.astype(float), image.astype(float), 1.0
    for weight in (0.0448, 0.2856, 0.3001, 0.2363):
        score *= _factors(reference, image, white)[1].mean() ** weight
        reference, image = halved(reference), halved(image)
    return score * np.prod(_factors(reference, image, white), axis=0).mean() ** 0.1333
