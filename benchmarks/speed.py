"""Every task and method, the metrics, the features and training, each beside its rival, on one machine.

The images are McMaster 10–18, repeated to the size asked for; nothing was trained or tuned on them.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import colour_demosaicing
import numpy as np
import rivals
import tifffile
from common import grey, machine, mean_score, parser, print_table, read_set, timed, with_noise, with_peak_megabytes
from deblurring import PAPER_PSF, exposed
from scipy.ndimage import generic_gradient_magnitude, sobel, uniform_filter
from skimage.filters import rank
from skimage.metrics import peak_signal_noise_ratio, structural_similarity
from skimage.restoration import richardson_lucy

import pixtune
from pixtune.core.bayer import mosaic_of
from pixtune.core.context import LinearUnits
from pixtune.features.table import FEATURES
from pixtune.restore import deblurring, demosaicing, denoising

SIZES = {"256": (256, 256), "1M": (1000, 1000), "24M": (4000, 6000)}
SIGMA = 20


class Task(NamedTuple):
    name: str
    clean: np.ndarray
    image: np.ndarray
    known: dict
    methods: tuple[str, ...]
    rival_name: str
    rival: Callable


def scene(photographs, shape):
    rows, columns = (-(-length // 500) for length in shape)
    grid = np.resize(np.arange(len(photographs)), (rows, columns))
    return np.vstack([np.hstack([photographs[number] for number in row]) for row in grid])[: shape[0], : shape[1]]


def deconvolve(image):
    planes = np.moveaxis(np.atleast_3d(image), -1, 0) / 255
    return 255 * np.dstack([richardson_lucy(plane, PAPER_PSF) for plane in planes]).squeeze()


def tasks(colour):
    for clean in (grey(colour), colour):
        opencv = partial(rivals.opencv, sigma=SIGMA)
        yield Task("denoise", clean, with_noise([clean], SIGMA)[0], {}, denoising.METHODS, "OpenCV NLM", opencv)
    menon = colour_demosaicing.demosaicing_CFA_Bayer_Menon2007
    yield Task("demosaic", colour, mosaic_of(colour, "RGGB"), {"pattern": "RGGB"}, demosaicing.METHODS, "Menon", menon)
    for clean in (grey(colour), colour):
        planes = np.moveaxis(np.atleast_3d(clean), -1, 0).astype(np.float32)
        image = np.dstack(exposed(planes, [PAPER_PSF] * len(planes), 1024)).squeeze()
        yield Task("deblur", clean, image, {"psf": "gaussian:2:7"}, deblurring.METHODS, "Richardson–Lucy", deconvolve)


def measured(function, *arguments, **options):
    """The result, the seconds and the peak megabytes of a warm call: the best of three, if it is quick."""
    (result, seconds), megabytes = with_peak_megabytes(partial(timed, function, *arguments, **options))
    for _ in range(0 if seconds > 3 else 2):
        seconds = min(seconds, timed(function, *arguments, **options)[1])
    return result, seconds, megabytes


def python_rows(colour, chosen):
    for task in (task for task in tasks(colour) if task.name in chosen):
        theirs, their_seconds, their_megabytes = measured(task.rival, task.image)
        their_score = mean_score([task.clean], [theirs])
        rival = f"{task.rival_name}: {their_score:.2f} dB, {their_seconds:.3f} s, {their_megabytes:.0f} MB"
        for method in (method for method in task.methods if not chosen[task.name] or method in chosen[task.name]):
            restore = partial(getattr(pixtune, task.name), method=method, **task.known)
            restore(task.image[:256, :256])
            result, seconds, megabytes = measured(restore, task.image)
            figures = f"{mean_score([task.clean], [result]):.2f}", f"{seconds:.3f}", f"{megabytes:.0f}"
            yield (
                f"{task.name} {method}",
                "grey" if task.clean.ndim == 2 else "colour",
                *figures,
                rival,
                f"{their_seconds / seconds:.1f}",
            )


def process_seconds(*words, **variables):
    return timed(subprocess.run, [sys.executable, *words], env=os.environ | variables, check=True, capture_output=True)[
        1
    ]


def process_rows(colour, chosen, folder):
    """Whole processes. A cold one has an empty Numba cache."""
    yield "--help", "", f"{min(process_seconds('-m', 'pixtune', '--help') for _ in range(3)):.2f}", ""
    for task in (task for task in tasks(colour) if task.name in chosen and task.clean.ndim == 3):
        tifffile.imwrite(folder / "in.tif", task.image)
        for method in (method for method in task.methods if not chosen[task.name] or method in chosen[task.name]):
            options = [f"--{name}={value}" for name, value in {"method": method, **task.known}.items()]
            command = "-m", "pixtune", task.name, folder / "in.tif", "-o", folder / "out.tif", "--overwrite", *options
            image = f"tifffile.imread({str(folder / 'in.tif')!r})"
            call = f"import pixtune, tifffile; pixtune.{task.name}({image}, method={method!r}, **{task.known})"
            cache = tempfile.mkdtemp(dir=folder)
            times = (process_seconds(*words, NUMBA_CACHE_DIR=cache) for words in (command, command, ("-c", call)))
            yield f"{task.name} {method}", *(f"{seconds:.2f}" for seconds in times)


def part_rows(colour):
    """Metrics, features and training. Where a rival has nothing of the kind, the row has none."""
    clean, noisy = colour.astype(np.float32), with_noise([colour], SIGMA)[0]
    plane = grey(noisy) / SIGMA
    levels = (plane / 0.8).clip(0).astype(np.uint8)
    window = {"gaussian_weights": True, "use_sample_covariance": False, "channel_axis": -1}

    def metric(function, **options):
        return partial(function, clean, noisy, data_range=255, **options)

    def feature(text):
        return lambda: FEATURES.parse(text).compute(pixtune.Frame((plane[None],), pixtune.Context(units=LinearUnits())))

    parts = {
        "PSNR": (metric(pixtune.metrics.psnr), metric(peak_signal_noise_ratio)),
        "SSIM": (metric(pixtune.metrics.ssim), metric(structural_similarity, **window)),
        "MS-SSIM": (metric(pixtune.metrics.ms_ssim), None),
        "FSIM": (metric(pixtune.metrics.fsim), None),
        "variance:7": (feature("variance:7"), lambda: uniform_filter(plane**2, 7) - uniform_filter(plane, 7) ** 2),
        "entropy:7": (feature("entropy:7"), partial(rank.entropy, levels, np.ones((7, 7)))),
        "detail:0": (feature("detail:0"), lambda: uniform_filter(generic_gradient_magnitude(plane, sobel) ** 2, 5)),
        "train nlm, 60 runs": (
            partial(pixtune.train, "nlm", [colour], degrade="noise:20", runs=60, progress=False),
            None,
        ),
    }
    for name, (ours, theirs) in parts.items():
        _, seconds, megabytes = measured(ours)
        other = measured(theirs)[1] if theirs else None
        yield (
            name,
            f"{seconds:.4f}",
            f"{megabytes:.0f}",
            *((f"{other:.4f}", f"{other / seconds:.1f}") if other else ("", "")),
        )


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    arguments.add_argument(
        "--tables", nargs="+", choices=("python", "process", "parts"), default=["python", "process", "parts"]
    )
    arguments.add_argument(
        "--only", nargs="+", default=["denoise", "demosaic", "deblur"], help="TASK or TASK:METHOD,METHOD"
    )
    options = arguments.parse_args()
    chosen = {
        task: methods and methods.split(",") for task, _, methods in (word.partition(":") for word in options.only)
    }
    photographs = read_set(options.data / "mcmaster")[9:]
    print(machine())
    for size in options.sizes:
        colour = scene(photographs, SIZES[size])
        if "python" in options.tables:
            header = f"{size}, Python, warm", "", "PSNR", "Seconds", "Peak MB", "Rival", "Speed-up"
            print_table(header, python_rows(colour, chosen))
        if "process" in options.tables:
            with tempfile.TemporaryDirectory() as folder:
                header = f"{size}, colour, seconds a process", "Command, cold", "Command, warm", "Python, warm"
                print_table(header, process_rows(colour, chosen, Path(folder)))
        if "parts" in options.tables:
            print_table((size, "Seconds", "Peak MB", "scikit-image or SciPy", "Speed-up"), part_rows(colour))


if __name__ == "__main__":
    main()
