"""How near the three hottest kernels come to one core's arithmetic limit."""

import numpy as np
from common import best_time, machine, print_table

from pixtune.core.jit import kernel
from pixtune.core.lanes import LANES, splat, total
from pixtune.patches.canvas import Canvas
from pixtune.patches.groups import GroupSettings, filter_groups
from pixtune.patches.search import nearest_patches
from pixtune.priors.prior import shipped_prior
from pixtune.priors.scoring import likeliest, under_noise

RNG = np.random.default_rng(0)
PLANES = RNG.standard_normal((3, 256, 384), np.float32)


@kernel
def multiply_adds(rounds, factor):
    """Ten independent chains that never touch memory."""
    x = splat(factor)
    a, b, c, d, e = splat(0.0), splat(1.0), splat(2.0), splat(3.0), splat(4.0)
    f, g, h, i, j = splat(5.0), splat(6.0), splat(7.0), splat(8.0), splat(9.0)
    for _ in range(rounds):
        a, b, c, d, e = a * x + x, b * x + x, c * x + x, d * x + x, e * x + x
        f, g, h, i, j = f * x + x, g * x + x, h * x + x, i * x + x, j * x + x
    return total(a + b + c + d + e + f + g + h + i + j)


def rates():
    """Useful operations a second. A multiply-add counts as one."""
    rows, columns = np.arange(0, 256, 4), np.arange(0, 384, 4)
    groups, count, size = len(rows) * len(columns), 64, 75
    canvas, gaussians = Canvas.of(PLANES, 7), under_noise(shipped_prior(3).coarse, 12.0, 1.0, 0.3)
    places = canvas.places(rows[:, None], columns, 7).ravel()
    yield (
        "Scoring patches under a prior",
        groups * gaussians.ranks.sum() * 147 / best_time(likeliest, canvas.pixels, places, gaussians),
    )

    def search():
        return nearest_patches(PLANES, rows, columns, np.full((len(rows), len(columns)), 5), window=31, count=count)

    # Ten operations a pixel and offset for the integral; a minimum and a maximum a place in the list.
    yield "Patch search", 31**2 * (PLANES[0].size * 10 + groups * 2 * (count - 1)) / best_time(search)
    found = search()
    members = (
        (rows[:, None, None] + found.down).reshape(-1, count),
        (columns[:, None] + found.right).reshape(-1, count),
    )
    seconds = best_time(
        filter_groups, PLANES, PLANES, *members, 5, 20, GroupSettings(*np.ones((3, groups), np.float32))
    )
    yield "Group filter", groups * (1.5 * size**2 * count + size**3 / 6) / seconds


if __name__ == "__main__":
    limit = 1e8 * LANES / best_time(multiply_adds, 10**7, 0.5)
    print(f"{machine()}; one core does {limit / 1e9:.0f} billion multiply-adds a second")
    print_table(
        ("Kernel", "Billion operations a second", "Of the limit"),
        ((name, f"{rate / 1e9:.0f}", f"{rate / limit:.0%}") for name, rate in rates()),
    )
