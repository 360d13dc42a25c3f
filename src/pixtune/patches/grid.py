"""Where reference patches sit."""

from functools import cache

import numpy as np

from pixtune.core.frame import Frame
from pixtune.core.types import Array, Window


def reference_grid(frame: Frame, step: int, radius: int) -> tuple[Array, Array]:
    """Rows and columns of every step-th pixel that lies within `radius` of the frame's core.

    They are counted from the whole image's corner, so that tiles agree. One that falls just past the frame
    is pulled onto its edge, so no pixel is more than step // 2 from a reference.
    """
    axes = []
    for origin, length, core in zip(frame.context.origin, frame.shape, frame.core, strict=True):
        places = np.arange(-origin % step - step, length + step, step)
        places = np.unique(places[(places >= -(step // 2)) & (places < length + step // 2)].clip(0, length - 1))
        axes.append(places[(places >= core.start - radius) & (places < core.stop + radius)])
    return axes[0], axes[1]


@cache
def _slant(period: int, side: int) -> int:
    """The shift from row to row that spreads a lattice most evenly while its patches still cover every pixel."""
    rows, near = np.arange(1, period + 1), np.arange(side)

    def spacing(slant: int) -> int:
        across = rows * slant % period
        return int((rows**2 + np.minimum(across, period - across) ** 2).min())

    return max(
        (slant for slant in range(period) if len(np.unique((near[:, None] * slant + near) % period)) == period),
        key=spacing,
    )


def patch_lattice(frame: Frame, step: float, side: int, seed: int, within: Window | None = None) -> tuple[Array, Array]:
    """Rows and columns of patches that cover the frame, or a window of it, with one for every step² pixels.

    The lattice is slanted to be nearly hexagonal, which scores as well as a jittered square grid with 40% more
    patches. It is keyed to the whole image, so that tiles agree; each seed moves and mirrors it. Patches lie
    at most `side` pixels outside the frame.
    """
    period = min(round(step * step), side * side)
    slant = _slant(period, side) * (-1) ** seed
    before, after = side - 1 - side // 2, side // 2
    top, left = frame.context.origin
    down, across = within or (slice(0, frame.shape[0]), slice(0, frame.shape[1]))
    rows, start = np.arange(down.start - before, down.stop + after)[:, None], across.start - before
    firsts = start + (3 * seed - start - left - (rows + top) * slant) % period
    columns = firsts + np.arange(0, across.stop + after - start, period)
    inside = columns < across.stop + after
    return np.broadcast_to(rows, columns.shape)[inside], columns[inside]
