"""`pixtune train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from pixtune.cli.image_options import Clean, Degrade, Inputs, Seed, Targets, known_arguments
from pixtune.cli.options import (
    DataRange,
    Gain,
    MaxPixels,
    Offset,
    Overwrite,
    Pattern,
    Psf,
    PsfOversampling,
    Sigma,
    Workers,
)
from pixtune.cli.own_code import ProgramFormat, Timeout
from pixtune.core.errors import PixtuneError

if TYPE_CHECKING:
    from pixtune.model.model import Model


def _check_outputs(output: Path | None, report: Path | None, global_only: bool, overwrite: bool) -> None:
    from pixtune.io import check_output

    if not output and not global_only:
        raise PixtuneError("say where the model goes, as in -o model.json")
    if output and report and output.resolve() == report.resolve():
        raise PixtuneError(f"{output} cannot hold both the model and the report")
    for path in filter(None, (output, report)):
        check_output(path, overwrite)


def _write_report(
    path: Path, model: "Model", images: dict[str, Any], known: dict[str, Any], workers: int | None
) -> None:
    import numpy as np

    from pixtune.report.page import write_report
    from pixtune.training.pairs import Pairs

    pairs = Pairs(**images, channel_axis="auto", known=known)
    pair = next(pairs.draw(np.random.default_rng(0)))
    reference, name = pair.target if pairs.are_clean else None, Path(pair.name).name
    write_report(
        path,
        model,
        pair.image,
        reference=reference,
        known=pair.known,
        name=name,
        channel_axis=pair.layout,
        workers=workers,
    )


def train(
    filter: Annotated[
        str,
        Argument(
            metavar="FILTER",
            help='A name such as nlm, a function as module:function, or a command: "prog {input} {NAME} {output}".',
        ),
    ],
    output: Annotated[Path | None, Option("--output", "-o", help="The model file to write.")] = None,
    clean: Clean = None,
    degrade: Degrade = None,
    inputs: Inputs = None,
    targets: Targets = None,
    noisy_targets: Annotated[bool, Option("--noisy-targets", help="The targets are second noisy frames.")] = False,
    bursts: Annotated[
        bool, Option("--bursts", help="Each stack among the inputs, or else each folder, is frames of a still scene.")
    ] = False,
    param: Annotated[
        list[str] | None,
        Option(metavar="NAME=LOW:HIGH[:log][:int|:odd]", help="A parameter of your function or command to tune."),
    ] = None,
    constant: Annotated[list[str] | None, Option("--set", metavar="NAME=VALUE", help="A fixed argument.")] = None,
    takes_maps: Annotated[bool, Option("--takes-maps", help="The function takes an array a parameter.")] = False,
    reach: Annotated[int | None, Option(min=0, help="How far the function reads, so that it can be tiled.")] = None,
    call_with: Annotated[str | None, Option(metavar="TYPE", help="The type of image it needs, such as uint8.")] = None,
    timeout: Timeout = 60,
    program_format: ProgramFormat = "png",
    metric: Annotated[str, Option(help="psnr, ssim, ms-ssim, fsim or module:function.")] = "psnr",
    higher_is_better: Annotated[
        bool | None,
        Option("--higher-is-better/--lower-is-better", help="For your own metric. By default it is tested."),
    ] = None,
    feature: Annotated[
        list[str] | None,
        Option(metavar="NAME|MODULE:FUNCTION", help='A feature to use. "default" stands for the filter\'s own.'),
    ] = None,
    global_only: Annotated[bool, Option("--global-only", help="Find and print one setting for all pixels.")] = False,
    optimizer: Annotated[str, Option(help="l-bfgs, adam, perturbation, tiles, nelder-mead or cma-es.")] = "auto",
    runs: Annotated[int | None, Option(min=1, help="The optimiser's budget, in runs over a batch of crops.")] = None,
    holdout: Annotated[float, Option(help="The share of the images kept for scoring.")] = 0.2,
    seed: Seed = 0,
    report: Annotated[Path | None, Option(metavar="FILE", help="Write an HTML page that explains the model.")] = None,
    sigma: Sigma = None,
    psf: Psf = None,
    psf_oversampling: PsfOversampling = 1,
    gain: Gain = None,
    offset: Offset = None,
    pattern: Pattern = None,
    data_range: DataRange = None,
    overwrite: Overwrite = False,
    max_pixels: MaxPixels = None,
    workers: Workers = None,
) -> None:
    """Learn a filter's parameters for each pixel, from clean images, pairs, or noisy images alone."""
    from pixtune.cli.image_sets import image_arguments
    from pixtune.cli.tuned_filter import feature_from, filter_from, metric_from
    from pixtune.training.train import train as fit

    _check_outputs(output, report, global_only, overwrite)
    if global_only and feature:
        raise PixtuneError("--global-only uses no features")
    images = image_arguments(clean, degrade, inputs, targets, max_pixels, bursts)
    images |= {"noisy_targets": noisy_targets, "bursts": bursts}
    known = known_arguments(
        psf, psf_oversampling, sigma=sigma, gain=gain, offset=offset, pattern=pattern, data_range=data_range
    )
    wrapping = {"halo": reach, "takes_maps": takes_maps, "dtype": call_with}
    model = fit(
        filter_from(filter, param or [], constant or [], timeout, program_format, **wrapping),
        metric=metric_from(metric),
        higher_is_better=higher_is_better,
        features=[feature_from(text) for text in feature] if feature else () if global_only else None,
        optimizer=optimizer,
        runs=runs,
        global_runs=runs if global_only else None,
        holdout=holdout,
        seed=seed,
        workers=workers,
        **images,
        **known,
    )
    if output:
        model.save(output)
    if model.training and model.training.kept == "global":
        for name, value in model.training.global_setting.items():
            print(f"{name}={value:.4g}")
    if report:
        _write_report(report, model, images, known, workers)
