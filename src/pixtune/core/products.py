"""Small matrix products inside kernels.

BLAS costs too much a call at these sizes, and rounds differently in different batches. Kernels in other
files inline this one: delete the `__pycache__` folders after an edit.
"""

from pixtune.core.jit import kernel
from pixtune.core.lanes import LANES, load, splat, spread, store
from pixtune.core.types import Array

ROWS = 4
"""A product has a multiple of this many rows, and a multiple of LANES columns."""

Left = tuple[Array, int, int, int]
"""An array, the flat index of a matrix in it, and the distances between its rows and between its columns."""

Block = tuple[Array, int, int]
"""The same for a matrix whose columns are adjacent."""


@kernel
def multiply(left: Left, right: Block, out: Block, shape: tuple[int, int, int], subtract: bool) -> None:
    """out = left @ right, or out −= left @ right. `shape` is the rows, the inner length and the columns."""
    a, a_start, a_row, a_step = left
    b, b_start, b_row = right
    c, c_start, c_row = out
    rows, depth, columns = shape
    for column in range(0, columns, 2 * LANES):
        # A last odd vector is computed twice rather than by a second copy of the loop.
        second = LANES if column + LANES < columns else 0
        for row in range(0, rows, ROWS):
            p0 = p1 = p2 = p3 = q0 = q1 = q2 = q3 = splat(0.0)
            at, bt = a_start + row * a_row, b_start + column
            for _ in range(depth):
                p, q = load(b, bt), load(b, bt + second)
                a0, a1 = spread(a, at), spread(a, at + a_row)
                a2, a3 = spread(a, at + 2 * a_row), spread(a, at + 3 * a_row)
                p0, p1, p2, p3 = p0 + a0 * p, p1 + a1 * p, p2 + a2 * p, p3 + a3 * p
                q0, q1, q2, q3 = q0 + a0 * q, q1 + a1 * q, q2 + a2 * q, q3 + a3 * q
                at += a_step
                bt += b_row
            ct = c_start + row * c_row + column
            for p, q in ((p0, q0), (p1, q1), (p2, q2), (p3, q3)):
                if subtract:
                    p, q = load(c, ct) - p, load(c, ct + second) - q
                store(c, ct, p)
                store(c, ct + second, q)
                ct += c_row
