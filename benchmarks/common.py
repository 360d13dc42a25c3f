"""What the benchmarks share: the data folder, the noise protocol, timing and tables."""

import argparse
import ctypes
import os
import time
from pathlib import Path

import imagecodecs
import numpy as np
from threadpoolctl import threadpool_info

from pixtune import metrics


def parser(description):
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", type=Path, help="the folder that holds kodak/, set12/ and the other sets")
    return arguments


def read_set(folder):
    """The images of a folder as 8-bit grey or RGB, in the order of their numbers."""
    paths = sorted(Path(folder).iterdir(), key=lambda path: (len(path.name), path.name))
    images = [imagecodecs.imread(path) for path in paths]
    return [image[..., :3] if image.ndim == 3 else image for image in images]


def kodak(data):
    """The odd images, for training, and the even ones, for testing."""
    images = read_set(data / "kodak")
    return images[0::2], images[1::2]


def grey(image):
    return image if image.ndim == 2 else (image @ [0.299, 0.587, 0.114]).astype(np.float32)


def with_noise(images, sigma, seed=1):
    """Gaussian noise, not clipped or rounded."""
    rng = np.random.default_rng(seed)
    return [image + sigma * rng.standard_normal(image.shape, np.float32) for image in images]


def mean_score(clean, results, metric=metrics.psnr, **options):
    """Results are clipped to 0..255 first."""
    pairs = zip(clean, results, strict=True)
    return np.mean([metric(truth, np.clip(result, 0, 255), data_range=255, **options) for truth, result in pairs])


def paper_scores(clean, results):
    """PSNR, SSIM after Wang's averaging, and MS-SSIM, as in the tables of Dong, Frosio and Kautz."""
    return (
        f"{mean_score(clean, results):.2f}",
        f"{mean_score(clean, results, metrics.ssim, downsample=True):.4f}",
        f"{mean_score(clean, results, metrics.ms_ssim):.4f}",
    )


def timed(function, *arguments, **options):
    start = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - start


def best_time(function, *arguments, repeats=3):
    """Seconds for the quickest of several calls, after one to warm up."""
    function(*arguments)
    return min(timed(function, *arguments)[1] for _ in range(repeats))


def with_peak_megabytes(function, *arguments):
    """A call's result, and how far the process's resident memory rose during it. Linux only."""

    def kilobytes(field):
        return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0])

    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
    before = kilobytes("VmRSS")
    return function(*arguments), (kilobytes("VmHWM") - before) / 1024


def peak_megabytes(function, *arguments):
    return with_peak_megabytes(function, *arguments)[1]


def machine():
    kernels = {pool.get("architecture") for pool in threadpool_info() if pool["user_api"] == "blas"}
    return f"{os.cpu_count()} cores, BLAS kernels: {', '.join(sorted(map(str, kernels)))}"


def print_table(header, rows):
    """A Markdown table. Rows are printed as they come."""
    print("\n| " + " | ".join(header) + " |\n|" + "---|" * len(header))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
