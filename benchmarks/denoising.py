"""Quality, time and peak memory of each denoiser beside its rivals, and a plot of quality against time."""

from functools import partial

import numpy as np
from common import (
    grey,
    kodak,
    machine,
    mean_score,
    parser,
    peak_megabytes,
    print_table,
    read_set,
    timed,
    with_noise,
)
from matplotlib.figure import Figure
from rivals import DENOISERS

import pixtune
from pixtune.restore.denoising import METHODS


def ours(method, noisy, sigma):
    return pixtune.denoise(noisy, sigma=sigma, method=method)


def test_set(data, name):
    """Even Kodak, or a folder; `NAME:grey` converts it."""
    folder, _, tone = name.partition(":")
    images = kodak(data)[1] if folder == "kodak" else read_set(data / folder)[:18]
    return [grey(image) for image in images] if tone else images


def measure(function, clean, noisy, sigma):
    """PSNR, and the median seconds an image."""
    function(noisy[0][:64, :64], sigma)
    results, seconds = zip(*(timed(function, image, sigma) for image in noisy), strict=True)
    return mean_score(clean, results), np.median(seconds)


def plot(points, title, path):
    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    for name, (psnr, seconds) in points.items():
        axes.plot(seconds, psnr, "o", color="C0" if name.startswith("pixtune") else "0.45")
        axes.annotate(name, (seconds, psnr), (6, -3), textcoords="offset points")
    axes.set(xscale="log", xlabel="seconds an image", ylabel="PSNR (dB)", title=title)
    axes.margins(0.15, 0.1)
    figure.savefig(path, dpi=110)


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--set", default="kodak", help="kodak, set12, mcmaster, mcmaster:grey, ...")
    arguments.add_argument("--sigma", type=float, nargs="+", default=[20])
    arguments.add_argument("--only", nargs="+", help="words of the rows to run, such as auto bm3d")
    arguments.add_argument("--every", type=int, default=1, help="take every n-th image, since bm3d is slow")
    arguments.add_argument("--plot", help="write the plot here")
    options = arguments.parse_args()
    clean = test_set(options.data, options.set)[:: options.every]
    everyone = {f"pixtune {method}": partial(ours, method) for method in METHODS} | DENOISERS
    chosen = {
        name: call for name, call in everyone.items() if not options.only or set(name.split()) & set(options.only)
    }
    for sigma in options.sigma:
        title, noisy, points = f"{options.set}, σ {sigma:g}", with_noise(clean, sigma), {}

        def row(name, function, noisy=noisy, sigma=sigma, points=points):
            psnr, seconds = points[name] = measure(function, clean, noisy, sigma)
            blind = measure(function, clean, noisy, None) if name.startswith("pixtune") else None
            memory = "" if name == "bm3d" else f"{peak_megabytes(function, noisy[0], sigma):.0f}"
            return (
                name,
                f"{psnr:.2f}",
                f"{seconds:.3f}",
                memory,
                f"{blind[0]:.2f} dB, {blind[1]:.3f} s" if blind else "",
            )

        print(f"\n{title}; {machine()}")
        print_table(
            ("", "PSNR", "Seconds", "Peak MB", "With the noise measured"), (row(*item) for item in chosen.items())
        )
        if options.plot:
            plot(points, title, options.plot)


if __name__ == "__main__":
    main()
