"""Non-local means, patch Wiener filtering and the group step, pixel by pixel."""

import numpy as np


def mirrored(planes, margin):
    return np.pad(np.asarray(planes, float), ((0, 0), (margin, margin), (margin, margin)), "reflect")


def square(y, x, side):
    return np.s_[:, y - side // 2 : y - side // 2 + side, x - side // 2 : x - side // 2 + side]


def distances(padded, y, x, side, window):
    """{(down, right): mean squared difference}"""
    shifts = range(-(window // 2), window // 2 + 1)
    own = padded[square(y, x, side)]
    return {(a, b): np.mean((own - padded[square(y + a, x + b, side)]) ** 2) for a in shifts for b in shifts}


def nlm(planes, sides, strengths, window):
    margin = window + int(sides.max())
    padded = mirrored(planes, margin)
    sums, cover = np.zeros_like(padded), np.zeros_like(padded)
    for (row, column), side in np.ndenumerate(sides):
        y, x = row + margin, column + margin
        nearest = sorted(distances(padded, y, x, side, window).items(), key=lambda item: item[1])[:16]
        weights = [np.exp(-max(distance - 2, 0) / (3 * strengths[row, column] ** 2)) for _, distance in nearest]
        patches = [padded[square(y + a, x + b, side)] for (a, b), _ in nearest]
        sums[square(y, x, side)] += np.average(patches, axis=0, weights=weights) / side**2
        cover[square(y, x, side)] += 1 / side**2
    inside = np.s_[:, margin:-margin, margin:-margin]
    return sums[inside] / cover[inside]


def taper(side, amount):
    profile = np.exp(-amount * np.linspace(-1, 1, side) ** 2)
    return np.outer(profile, profile)


def wiener_pass(planes, rows, columns, side, weights, covariances, noise):
    padded = mirrored(planes, side)
    sums, cover = np.zeros_like(padded), np.zeros_like(padded)
    noisy = covariances + noise * np.eye(covariances.shape[1])
    precisions, constants = np.linalg.inv(noisy), np.log(weights) - np.linalg.slogdet(noisy)[1] / 2
    for y, x in zip(rows + side, columns + side, strict=True):
        patch = np.moveaxis(padded[square(y, x, side)], 0, -1)
        mean = patch.mean(axis=(0, 1))
        vector = (patch - mean).ravel()
        best = np.argmax(constants - precisions @ vector @ vector / 2)
        estimate = (covariances[best] @ precisions[best] @ vector).reshape(patch.shape) + mean
        sums[square(y, x, side)] += np.moveaxis(estimate, -1, 0)
        cover[square(y, x, side)] += 1
    inside = np.s_[:, side:-side, side:-side]
    return sums[inside] / cover[inside]


def filter_groups(noisy, guide, rows, columns, side, margin, settings):
    noisy, guide = mirrored(noisy, margin), mirrored(guide, margin)
    sums, cover = np.zeros_like(noisy), np.zeros_like(noisy)
    for ys, xs, noise, trust, share in zip(rows + margin, columns + margin, *settings, strict=True):
        squares = [square(y, x, side) for y, x in zip(ys, xs, strict=True)]
        guides, patches = (np.array([planes[at].ravel() for at in squares]) for planes in (guide, noisy))
        covariance = np.cov(guides.T, bias=True)
        mean = trust * guides.mean(axis=0) + (1 - trust) * patches.mean(axis=0)
        estimates = mean + (patches - mean) @ np.linalg.solve(covariance + noise * np.eye(len(mean)), covariance)
        for at, estimate in zip(squares, estimates, strict=True):
            sums[at] += share * taper(side, 0.7) * estimate.reshape(-1, side, side)
            cover[at] += share * taper(side, 0.7)
    return (sums / np.maximum(cover, 1e-30))[:, margin:-margin, margin:-margin]
