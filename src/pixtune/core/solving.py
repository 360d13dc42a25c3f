"""Small positive definite systems inside kernels, by a Cholesky factorisation in blocks of four rows."""

import numpy as np

from pixtune.core.jit import kernel
from pixtune.core.lanes import LANES, load, splat, store
from pixtune.core.products import ROWS, multiply
from pixtune.core.types import Array


@kernel
def _pivot(value: np.float32, least: np.float32) -> np.float32:
    return np.float32(1) / np.sqrt(max(value, least))


@kernel
def solve_in_place(system: Array, size: int, start: int, columns: int, least: float) -> None:
    """Solve A·X = B, where A is system[:size, :size] and B is system[:size, start : start + columns].

    Only A's upper triangle is read. B becomes X, and A becomes its factor, with reciprocals on the diagonal.
    `size` is a multiple of ROWS, and `start` and `columns` of LANES. `least` is a known lower bound on A's
    eigenvalues, which keeps rounding from making a pivot negative.
    """
    line, end, floor = system.shape[1], start + columns, np.float32(least)
    for i in range(0, size, ROWS):
        first = i // LANES * LANES
        above, here = (system, first, line), (system, i * line + first, line)
        multiply((system, i, 1, line), above, here, (ROWS, i, end - first), True)
        d0 = _pivot(system[i, i], floor)
        u01, u02, u03 = system[i, i + 1] * d0, system[i, i + 2] * d0, system[i, i + 3] * d0
        d1 = _pivot(system[i + 1, i + 1] - u01 * u01, floor)
        u12, u13 = (system[i + 1, i + 2] - u01 * u02) * d1, (system[i + 1, i + 3] - u01 * u03) * d1
        d2 = _pivot(system[i + 2, i + 2] - u02 * u02 - u12 * u12, floor)
        u23 = (system[i + 2, i + 3] - u02 * u03 - u12 * u13) * d2
        d3 = _pivot(system[i + 3, i + 3] - u03 * u03 - u13 * u13 - u23 * u23, floor)
        for at in range(i * line + first, i * line + end, LANES):
            r0 = load(system, at) * splat(d0)
            r1 = (load(system, at + line) - splat(u01) * r0) * splat(d1)
            r2 = (load(system, at + 2 * line) - splat(u02) * r0 - splat(u12) * r1) * splat(d2)
            r3 = (load(system, at + 3 * line) - splat(u03) * r0 - splat(u13) * r1 - splat(u23) * r2) * splat(d3)
            for row, lanes in enumerate((r0, r1, r2, r3)):
                store(system, at + row * line, lanes)
        system[i, i], system[i + 1, i + 1], system[i + 2, i + 2], system[i + 3, i + 3] = d0, d1, d2, d3
    for i in range(size - ROWS, -1, -ROWS):
        below, here = (system, (i + ROWS) * line + start, line), (system, i * line + start, line)
        multiply((system, i * line + i + ROWS, line, 1), below, here, (ROWS, size - i - ROWS, columns), True)
        for at in range(i * line + start, i * line + end, LANES):
            r3 = load(system, at + 3 * line) * splat(system[i + 3, i + 3])
            r2 = (load(system, at + 2 * line) - splat(system[i + 2, i + 3]) * r3) * splat(system[i + 2, i + 2])
            r1 = load(system, at + line) - splat(system[i + 1, i + 3]) * r3 - splat(system[i + 1, i + 2]) * r2
            r1 *= splat(system[i + 1, i + 1])
            r0 = load(system, at) - splat(system[i, i + 3]) * r3 - splat(system[i, i + 2]) * r2
            r0 = (r0 - splat(system[i, i + 1]) * r1) * splat(system[i, i])
            for row, lanes in enumerate((r0, r1, r2, r3)):
                store(system, at + row * line, lanes)
