"""Memory and time for large files, and the gain from a second thread or a second Dask worker. Linux only."""

import subprocess
import sys
import tempfile
from pathlib import Path

import dask.array as da
import numpy as np
import tifffile
from common import grey, kodak, machine, parser, print_table, timed
from distributed import Client, LocalCluster, wait

import pixtune

COMMAND = """
import sys
from pixtune.cli.app import run
assert run(sys.argv[1:]) == 0
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def noisy_rows(photograph, shape):
    """A photograph repeated to any shape, as 16-bit bands with noise."""
    rng = np.random.default_rng(0)
    band = np.tile(photograph, (1, shape[-1] // photograph.shape[1] + 1))[:, : shape[-1]] * 100 + 5000
    rows = int(np.prod(shape[:-1]))
    for top in range(0, rows, len(band)):
        yield (band + 1000 * rng.standard_normal(band.shape, np.float32))[: rows - top].astype(np.uint16)


def denoise_file(photograph, shape, method):
    """The seconds and the peak megabytes of the whole command."""
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.tif"), Path(folder, "out.tif")
        tifffile.imwrite(source, noisy_rows(photograph, shape), shape=shape, dtype=np.uint16)
        command = [sys.executable, "-c", COMMAND, "denoise", source, "-o", output, "--method", method]
        finished, seconds = timed(subprocess.run, command, stdout=subprocess.PIPE, check=True)
    return seconds, int(finished.stdout) / 1024


def file_rows(photograph, shapes, method):
    start_up = min(denoise_file(photograph, (64, 64), method)[0] for _ in range(2))
    for shape in shapes:
        seconds, megabytes = denoise_file(photograph, shape, method)
        per_megapixel = (seconds - start_up) / np.prod(shape) * 1e6
        yield " × ".join(map(str, shape)), f"{seconds:.1f}", f"{per_megapixel:.3f}", f"{megabytes:.0f}"


def with_threads(image, method, count):
    return timed(pixtune.denoise, image, method=method, workers=count)[1]


def with_workers(image, method, count):
    cluster = LocalCluster(n_workers=count, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        client.run(pixtune.denoise, image[:256, :256], method=method)  # loads the kernels
        chunks = da.from_array(image, 1024).persist()
        wait(chunks)
        return timed(lambda: pixtune.denoise(chunks, method=method).compute())[1]


def scaling_rows(photograph, method):
    image = np.concatenate(list(noisy_rows(photograph, (4096, 4096))))
    pixtune.denoise(image[:256, :256], method=method)
    for name, run in ("threads", with_threads), ("Dask worker processes", with_workers):
        one, two = (run(image, method, count) for count in (1, 2))
        yield name, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}"


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--method", default="fast")
    arguments.add_argument("--stack", action="store_true", help="add a 2 GB stack, which needs 6 GB of disk")
    arguments.add_argument("--scaling", action="store_true", help="print only the gain from a second core")
    options = arguments.parse_args()
    photograph = grey(kodak(options.data)[1][0])
    shapes = [(3163, 3163), (10_000, 10_000), *[(1024, 1024, 1024)] * options.stack]
    print(f"{machine()}; method {options.method}")
    header = "16-bit TIFF", "Seconds", "Seconds a megapixel, less start-up", "Peak MB"
    if not options.scaling:
        print_table(header, file_rows(photograph, shapes, options.method))
    print_table(("4096 × 4096 on", "One, seconds", "Two, seconds", "Gain"), scaling_rows(photograph, options.method))


if __name__ == "__main__":
    main()
