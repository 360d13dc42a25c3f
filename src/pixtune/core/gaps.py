"""Values for missing pixels, which filters read and results leave out again."""

import numpy as np

from pixtune.core.types import Array

_DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))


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
