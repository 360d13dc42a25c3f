"""A chart of measured noise, with the evidence for it."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pixtune.core.boxes import block_means
from pixtune.core.types import Array
from pixtune.noise.description import Noise
from pixtune.noise.network import WIDTHS

_BLOCK = 8
_MOST_DOTS = 4000


def noise_figure(samples: Sequence[Array], noises: Sequence[Noise]) -> Figure:
    """A row for each sample: its noise by brightness, and by scale."""
    figure = Figure(figsize=(10, 3.6 * len(noises)), layout="constrained")
    rows = figure.subplots(len(noises), 2, squeeze=False, width_ratios=(3, 2))
    for number, (sample, noise, (left, right)) in enumerate(zip(samples, noises, rows, strict=True), 1):
        _by_brightness(left, sample, noise)
        _by_scale(right, noise)
        if len(noises) > 1:
            left.set_title(f"channel {number}", loc="left")
    return figure


def _by_brightness(axes: Axes, sample: Array, noise: Noise) -> None:
    """Detail only adds to a block's deviation, so the noise runs along the lower edge of the dots."""
    centred = sample.astype(np.float64) - noise.middle
    means, squares = (block_means(values, _BLOCK).ravel() for values in (centred, centred**2))
    step = len(means) // _MOST_DOTS + 1
    deviations = np.sqrt(np.maximum(squares - means**2, 0))
    axes.plot(means[::step] + noise.middle, deviations[::step], ".", color="0.6", markersize=2, label="8×8 blocks")
    values = np.linspace(noise.dark, noise.bright, 200)
    sigmas = np.sqrt(noise.variance(values))
    axes.plot(values, sigmas, label="noise")
    axes.set(xlabel="value", ylabel="standard deviation", ylim=(0, 3 * sigmas.max() or 1))
    if noise.contrast:
        axes.set_xlim(noise.dark, noise.bright)
    axes.legend(loc="upper left")


def _by_scale(axes: Axes, noise: Noise) -> None:
    for name, sigmas in noise.by_scale().items():
        axes.plot(list(map(str, WIDTHS)), sigmas, "o-", label=name)
    axes.set(xlabel="width of detail, in pixels", ylabel="σ of equally strong white noise")
    axes.set_ylim(0, 1.3 * noise.sigma * noise.scales.max() or 1)
    axes.legend(loc="lower right")
