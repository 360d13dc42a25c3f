"""Line charts as SVG. Names go in the page's captions, never in here, where a `$` would start a formula."""

import io
from collections.abc import Callable, Sequence

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pixtune.core.ranges import Range
from pixtune.core.types import Array
from pixtune.report.pictures import data_uri

_LINE, _INK, _RULE = "#1f7fc4", "#78818c", "#78818c40"  # legible on a light or a dark page
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "pixtune",
    "font.size": 9,
    "axes.edgecolor": _RULE,
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "grid.color": _RULE,
    "xtick.color": _INK,
    "ytick.color": _INK,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
}


def _chart(width: float, height: float, draw: Callable[[Axes], None]) -> str:
    """Sizes are in inches. The margins are fixed, so that charts side by side line up."""
    with matplotlib.style.context(["default", _STYLE]):
        figure = Figure((width, height))
        axes = figure.add_axes((0.56 / width, 0.25 / height, 1 - 0.71 / width, 1 - 0.42 / height))
        axes.xaxis.set_major_locator(MaxNLocator(round(1.4 * width)))
        axes.yaxis.set_major_locator(MaxNLocator(round(2.4 * height)))
        draw(axes)
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", transparent=True, metadata={"Date": None, "Creator": None})
    return data_uri(svg.getvalue(), "image/svg+xml")


def learning_chart(curve: Sequence[tuple[int, float]]) -> str:
    def draw(axes: Axes) -> None:
        axes.plot(*zip(*curve, strict=True), color=_LINE, marker="o", markersize=3)

    return _chart(4.6, 2.4, draw)


def response_chart(positions: Array, spread: Array, limits: Range, dashed: bool) -> str:
    """A mean with a band around it. `spread` is (3, positions): the band's foot, the mean and the band's top."""

    def draw(axes: Axes) -> None:
        axes.fill_between(positions, spread[0], spread[2], color=_LINE, alpha=0.2, linewidth=0)
        axes.plot(positions, spread[1], "--" if dashed else "-", color=_LINE)
        if limits.log and limits.high > 20 * limits.low:
            axes.set_yscale("log")
            axes.minorticks_off()
            axes.yaxis.set_major_formatter("{x:g}")
        axes.update_datalim([(positions[0], limits.low), (positions[0], limits.high)])
        axes.autoscale_view()

    return _chart(2.4, 1.5, draw)
