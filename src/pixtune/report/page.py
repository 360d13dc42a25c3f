"""`write_report`: one HTML file that needs no other, and no network."""

import math
import os
from contextlib import suppress

import jinja2
import numpy as np
from numpy.typing import ArrayLike

from pixtune import __version__
from pixtune.core.arrays import ChannelAxis, as_image, white_level
from pixtune.core.context import Known
from pixtune.core.errors import PixtuneError
from pixtune.core.types import Array
from pixtune.io.atomic import replacing
from pixtune.metrics.base import known_white
from pixtune.metrics.squared_error import Psnr
from pixtune.metrics.structural import Ssim
from pixtune.model.model import Model
from pixtune.report.excerpt import MAX_PIXELS, Excerpt
from pixtune.report.outcome import run_model
from pixtune.report.pictures import difference, display_range, photograph
from pixtune.report.stages import stage_section

_MAP_PIXELS = 12 * MAX_PIXELS  # for all maps together; beyond it they are thinned


def write_report(
    path: str | os.PathLike[str],
    model: Model,
    image: ArrayLike,
    *,
    reference: ArrayLike | None = None,
    known: Known = Known(),  # noqa: B008 (it is frozen)
    name: str = "",
    channel_axis: ChannelAxis = "auto",
    workers: int | None = None,
) -> None:
    """Apply a model to an image, and write a page that shows the result and what the model learned.

    Of a large image the page shows the busiest 0.4 megapixels, at full resolution; of a stack, the middle plane.

    Parameters
    ----------
    reference
        The clean image, if there is one. It adds scores for this image and a picture of the remaining error.
    known
        What is known of the image, such as `Known(sigma=20)` or `Known(pattern="RGGB")`.
    name
        What to call the image.
    """
    excerpt = Excerpt.choose(image, channel_axis)
    before = excerpt.pixels
    clean = None if reference is None else as_image(reference)
    truth = None if clean is None else excerpt.of_reference(clean, model.output_channels(len(before)))
    outcome = run_model(model, excerpt, known, workers)
    white = known.data_range or known_white(excerpt.image if clean is None else clean)
    shown = display_range(before, outcome.result, white)
    versions = {"input": before, "best global": outcome.global_result, "result": outcome.result}
    present = {label: planes for label, planes in versions.items() if planes is not None}
    map_pixels = sum(values.size for stage in outcome.stages for values in stage.maps.values())
    step = math.ceil(math.sqrt(map_pixels / _MAP_PIXELS)) or 1
    page = _template().render(
        version=__version__,
        name=name,
        model=model,
        excerpt=excerpt,
        size=before.shape[1:],
        has_gaps=np.isnan(before).any(),
        shown=shown,
        overview=photograph("overview", excerpt.overview, shown),
        versions={label: photograph(label, planes, shown) for label, planes in present.items()},
        reference=None if truth is None else photograph("reference", truth, shown),
        residual=difference("residual", before - outcome.result) if before.shape == outcome.result.shape else None,
        error=None if truth is None else difference("error", outcome.result - truth),
        scores={} if truth is None else _scores(truth, present, white),
        sections=[stage_section(stage, step) for stage in outcome.stages],
    )
    with replacing(path) as partial:
        partial.write_text(page, encoding="utf-8", errors="replace")  # a file's name need not be valid Unicode


def _scores(truth: Array, versions: dict[str, Array], white: float | None) -> dict[str, dict[str, float]]:
    """By metric, then by version. A metric that has no meaning here, as SSIM on a few pixels, is left out."""
    level = white_level(truth, truth.dtype, white)
    comparable = {label: planes for label, planes in versions.items() if planes.shape == truth.shape}
    scores = {}
    for metric in (Psnr(), Ssim()):
        with suppress(PixtuneError):
            scores[metric.name] = {
                label: metric.compare(truth, planes, level, channel_axis=0) for label, planes in comparable.items()
            }
    return scores


def _number(value: float) -> str:
    """Three significant digits, or all of a whole number's."""
    return (f"{value:,.0f}" if 100 <= abs(value) < 1e7 else f"{value:.3g}").replace("-", "−")


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("pixtune.report", "template"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = _number
    return environment.get_template("page.html")
