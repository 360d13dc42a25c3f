"""`pixtune evaluate`."""

from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from pixtune.cli.image_options import Clean, Degrade, Inputs, Seed, Targets, known_arguments
from pixtune.cli.options import DataRange, Gain, Json, MaxPixels, Offset, Pattern, Psf, PsfOversampling, Sigma, Workers
from pixtune.cli.own_code import Features, Filters, ProgramFormat, Timeout, load_model

if TYPE_CHECKING:
    from pixtune.training.evaluation import Evaluation


def _means(rows: list[dict[str, float]]) -> dict[str, float]:
    """Of the metrics that every image has."""
    return {name: fmean(row[name] for row in rows) for name in rows[0] if all(name in row for row in rows)}


def _print_table(rows: list["Evaluation"]) -> None:
    from pixtune.model.record import format_score

    def cell(row: "Evaluation", name: str) -> str:
        return " -> ".join(format_score(side[name], name) for side in (row.input, row.result) if name in side) or "-"

    names = dict.fromkeys(name for row in rows for name in row.result)
    print(*(f"{name.upper():>17}" for name in names), " image")
    for row in rows:
        print(*(f"{cell(row, name):>17}" for name in names), "", row.name)


def evaluate(
    model: Annotated[Path, Argument(metavar="MODEL", help="A file that `train` wrote.")],
    clean: Clean = None,
    degrade: Degrade = None,
    inputs: Inputs = None,
    targets: Targets = None,
    metric: Annotated[
        list[str] | None, Option(help="psnr, ssim, ms-ssim, fsim or module:function. By default the first three.")
    ] = None,
    json: Json = False,
    seed: Seed = 0,
    filter: Filters = None,
    feature: Features = None,
    timeout: Timeout = 60,
    program_format: ProgramFormat = "png",
    sigma: Sigma = None,
    psf: Psf = None,
    psf_oversampling: PsfOversampling = 1,
    gain: Gain = None,
    offset: Offset = None,
    pattern: Pattern = None,
    data_range: DataRange = None,
    max_pixels: MaxPixels = None,
    workers: Workers = None,
) -> None:
    """Score a model: each input, and its result, against the clean image."""
    from pixtune.cli.image_sets import image_arguments
    from pixtune.cli.scores import print_json
    from pixtune.cli.tuned_filter import metric_from
    from pixtune.training import evaluation

    rows = evaluation.evaluate(
        load_model(model, filter, feature, timeout, program_format),
        metrics=[metric_from(text) for text in metric] if metric else evaluation.USUAL_METRICS,
        seed=seed,
        workers=workers,
        **image_arguments(clean, degrade, inputs, targets, max_pixels),
        **known_arguments(
            psf, psf_oversampling, sigma=sigma, gain=gain, offset=offset, pattern=pattern, data_range=data_range
        ),
    )
    mean = evaluation.Evaluation("mean", _means([row.input for row in rows]), _means([row.result for row in rows]))
    if json:
        print_json({"mean": {"input": mean.input, "result": mean.result}, "images": [row._asdict() for row in rows]})
    else:
        _print_table([*rows, mean])
