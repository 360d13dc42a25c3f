"""EPLL's image step, with the fidelity and gradient-fidelity weights as maps (Qin and Sheng, Eq. 10)."""

import numpy as np

from pixtune.core.jit import kernel
from pixtune.core.types import Array, Map, Planes

SWEEPS = 6
_LIMIT = 6  # times the noise: what blurring changes by more is an edge or a star, and is pulled no harder


@kernel
def _jacobi_sweep(pull: Array, weight: Array, links: Array, old: Array, new: Array) -> None:
    """`old` and `new` have a border of one pixel. `links` join each pixel to the one above, then to the left."""
    for y in range(pull.shape[0]):
        above, row, below, result = old[y, 1:], old[y + 1], old[y + 2, 1:], new[y + 1, 1:]
        up, down, left, right, after = links[0, y], links[0, y + 1], links[1, y], links[1, y, 1:], row[2:]
        for x in range(pull.shape[1]):
            summed = up[x] * above[x] + down[x] * below[x] + left[x] * row[x] + right[x] * after[x]
            result[x] = (pull[y, x] + summed) / (weight[y, x] + up[x] + down[x] + left[x] + right[x])


def follow_gradients(mixed: Planes, weight: Map, smoothed: Planes, alpha: Map) -> Planes:
    """Minimise Σ weight·(u − mixed)² + Σ alpha·|∇u − ∇smoothed|², a screened Poisson equation, by Jacobi sweeps."""
    links = np.zeros((2, alpha.shape[0] + 1, alpha.shape[1] + 1), np.float32)
    links[0, 1:-1, :-1], links[1, :-1, 1:-1] = alpha[:-1], alpha[:, :-1]
    result = mixed.copy()
    for plane, gap in zip(result, (mixed - smoothed).clip(-_LIMIT, _LIMIT), strict=True):
        old, pull = np.pad(gap, 1), weight * gap
        new = old.copy()
        for _ in range(SWEEPS):
            _jacobi_sweep(pull, weight, links, old, new)
            old, new = new, old
        plane += old[1:-1, 1:-1] - gap
    return result
