"""`pixtune noise`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from pixtune.cli.options import Json, MaxPixels, Overwrite
from pixtune.core.errors import PixtuneError

if TYPE_CHECKING:
    from pixtune.noise.description import Noise

_PLOT_SUFFIXES = (".png", ".svg", ".pdf")
_MOST_PLOTTED = 16


def _facts(noise: "Noise", offset: float) -> dict[str, Any]:
    return {
        "white": noise.white,
        "median": noise.middle,
        "sigma": noise.sigma,
        "gain": noise.gain,
        "constant": noise.constant,
        "read_noise": noise.read_noise(offset),
        "by_scale": noise.by_scale(),
    }


def _lines(noise: "Noise", offset: float) -> Iterator[str]:
    from pixtune.noise.network import WIDTHS

    yield f"kind         {'white' if noise.white else 'correlated'}"
    yield f"sigma        {noise.sigma:.4g} at the median value, {noise.middle:.6g}"
    if not noise.gain:
        yield f"variance     {noise.constant:.4g} at every brightness"
    else:
        yield f"variance     {noise.gain:.4g} * value {'-' if noise.constant < 0 else '+'} {abs(noise.constant):.4g}"
    if noise.gain > 0 and noise.white:
        read = noise.read_noise(offset)
        yield f"gain         {noise.gain:.4g} a photon"
        if read:
            yield f"read noise   {read:.4g} if black is {offset:g} (--offset)"
        else:
            yield f"read noise   none found: black must be {-noise.constant / noise.gain:.4g} or more (--offset)"
    if not noise.white:
        yield "by scale     " + "".join(f"{f'{width} px':<10}" for width in WIDTHS).rstrip()
        for name, sigmas in noise.by_scale().items():
            yield f"{name:<13}" + "".join(f"{sigma:<10.3g}" for sigma in sigmas).rstrip()


def noise(
    image: Annotated[Path, Argument(metavar="IMAGE", help="An image file.")],
    offset: Annotated[float, Option(help="The value of black, which the read noise depends on.")] = 0.0,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw a chart: .png, .svg or .pdf.")] = None,
    json: Json = False,
    overwrite: Overwrite = False,
    max_pixels: MaxPixels = None,
) -> None:
    """Describe the noise in an image, in its own units."""
    import msgspec

    from pixtune.io import check_output, read
    from pixtune.io.atomic import replacing
    from pixtune.noise.description import channel_samples, measure_noise

    if plot:
        if plot.suffix.lower() not in _PLOT_SUFFIXES:
            raise PixtuneError(f"{plot}: a chart's name must end in one of {', '.join(_PLOT_SUFFIXES)}")
        if plot.exists() and image.exists() and plot.samefile(image):
            raise PixtuneError(f"{plot} is the image itself; give the chart another name")
        check_output(plot, overwrite)
    picture = read(image, max_pixels)
    if plot and len(picture.layout.groups) > _MOST_PLOTTED:
        raise PixtuneError(f"{image} has {len(picture.layout.groups)} channels, and a chart holds {_MOST_PLOTTED}")
    noises = measure_noise(picture.pixels, channel_axis=picture.layout)
    if json:
        print(msgspec.json.format(msgspec.json.encode([_facts(found, offset) for found in noises])).decode())
    else:
        titles = [f"channel {number}\n" if len(noises) > 1 else "" for number in range(1, len(noises) + 1)]
        print(
            *(title + "\n".join(_lines(found, offset)) for title, found in zip(titles, noises, strict=True)), sep="\n\n"
        )
    if plot:
        from pixtune.noise.plot import noise_figure

        figure = noise_figure(list(channel_samples(picture.pixels, picture.layout)), noises)
        with replacing(plot) as partial:
            figure.savefig(partial, format=plot.suffix[1:].lower())
