"""Values for missing pixels, which filters read and results leave out again."""

import numpy as np

from pixtune.core.types import Array

_DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))
_LEAST_SHARE = 0.001
_FAR = 2  # times the span of the real values


def _interpolate(plane: Array) -> None:
    """Fill each gap that lies between two real pixels, along the direction in which they differ least."""
    padded = np.pad(plane, 1, constant_values=np.nan)
    rows, columns = np.nonzero(np.isnan(plane))
    least = np.full(len(rows), np.inf)
    for down, right in _DIRECTIONS:
        before, after = padded[rows + 1 - down, columns + 1 - right], padded[rows + 1 + down, columns + 1 + right]
        difference = np.abs(before - after)
        better = difference < least
        least[better] = difference[better]
        plane[rows[better], columns[better]] = before[better] / 2 + after[better] / 2


def _mirror(plane: Array) -> None:
    """Reflect the image in the edge of each gap, as at its own border.

    Repeating the nearest value would make a flat, noise-free streak, towards which filters pull the pixel at its root.
    """
    from scipy.ndimage import distance_transform_edt

    gaps = np.isnan(plane)
    nearest = distance_transform_edt(gaps, return_distances=False, return_indices=True)[:, gaps]
    rows, columns = np.clip(2 * nearest - np.nonzero(gaps), 0, np.array(plane.shape)[:, None] - 1)
    plane[gaps] = np.where(gaps[rows, columns], plane[tuple(nearest)], plane[rows, columns])


def fill_plane(plane: Array) -> None:
    """Replace each NaN, in place."""
    if np.isnan(plane).all():
        plane[:] = 0
    for fill in (_interpolate, _mirror):
        if np.isnan(plane).any():
            fill(plane)


def no_data_value(sample: Array) -> float | None:
    """In (pieces, channels, rows, columns), an extreme that fills whole areas and lies far from all other values."""
    pixels, neighbours = sample[..., :-1:4, :-1:4], sample[..., 1::4, 1::4]
    for extreme in (np.fmin, np.fmax) if pixels.size else ():
        value = extreme.reduce(pixels, axis=None)
        blank, beside = is_no_data(pixels, value), is_no_data(neighbours, value)
        # Real pixels must form areas too: single photons on a black ground are data, and so is the ground.
        if blank.mean() < _LEAST_SHARE or (blank != beside).mean() > 0.25 * min(blank.mean(), 1 - blank.mean()):
            continue
        others = sample[(sample != value) & ~np.isnan(sample)].astype(np.float64)
        if others.size and 0 < _FAR * np.ptp(others) < np.abs(others - value).min():
            return float(value)
    return None


def is_no_data(values: Array, no_data: float) -> Array:
    """Where every channel of (..., channels, height, width) holds the value."""
    return np.broadcast_to((values == no_data).all(axis=-3, keepdims=True), values.shape)
