"""Streaming, Dask, Zarr and clusters give the result of the whole image."""

import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import dask.array as da
import numpy as np
import pytest
import tifffile
import zarr
from commands import denoise, refusal
from distributed import Client
from restorers import Box
from scenes import noisy, photograph
from scipy.ndimage import gaussian_filter

import pixtune
from pixtune import io
from pixtune.cli.batch import run_batch
from pixtune.cli.options import Batch
from pixtune.cli.task import Task
from pixtune.core.arrays import cast
from pixtune.tiling.sampling import sample_planes


def random(*shape):
    return np.random.default_rng(0).integers(1000, 5000, shape, np.uint16)


@pytest.mark.parametrize("name", ["a.tif", "a.npy", "a.fits", "a.zarr", "a.ome.zarr"])
@pytest.mark.parametrize("shape", [(1600, 40), (2, 30, 1600, 4)])
def test_streamed_equals_whole(tmp_path, monkeypatch, name, shape):
    monkeypatch.setattr("pixtune.io.disk.STREAM_BYTES", 0)
    monkeypatch.setattr("pixtune.core.lazy._BAND", 20_000)
    io.write(tmp_path / name, random(*shape))
    batch = Batch([tmp_path / name], tmp_path / "out", residual=tmp_path / "removed", maps=tmp_path / "maps")
    monkeypatch.setattr("pixtune.cli.maps._write_preview", lambda *_: None)
    assert run_batch(Task(Box(), "box"), batch)
    source, result, removed = (io.read(tmp_path / folder / name) for folder in (".", "out", "removed"))
    assert np.array_equal(result.pixels, Box().apply(source.pixels, channel_axis=source.layout, dtype=np.uint16))
    assert np.array_equal(result.pixels + removed.pixels, source.pixels)
    rows = tifffile.imread(tmp_path / "maps" / f"{name}.map-row.tif")
    assert np.array_equal(rows, Box().maps(source.pixels, channel_axis=source.layout)["row"])


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_long_stack_is_never_in_memory(tmp_path, monkeypatch, compression):
    monkeypatch.setattr("pixtune.io.disk.STREAM_BYTES", 1 << 20)
    monkeypatch.setattr("pixtune.core.lazy._BAND", 1 << 18)
    monkeypatch.setattr("pixtune.tiling.sampling._PIXELS", 1 << 17)
    stack = np.broadcast_to(random(1, 256), (160, 256, 256))
    tifffile.imwrite(tmp_path / "in.tif", stack, compression=compression)
    tracemalloc.start()
    assert run_batch(Task(Box(), "box"), Batch([tmp_path / "in.tif"], tmp_path / "out.tif", workers=2))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < stack.nbytes / 2


def test_sample_finds_the_data_in_a_mostly_blank_image():
    survey = np.full((1, 4096, 4096), np.nan, np.float16)
    survey[:, -200:, -200:] = random(200, 200)
    assert np.isfinite(sample_planes(survey)).sum() == 200 * 200


@pytest.mark.parametrize(
    ("shape", "chunks", "axis"),
    [((600, 530), (97, 201), "auto"), ((520, 40, 4), (64, 9, 1), "auto"), ((2, 3, 20, 600), (1, 2, 20, 256), 0)],
)
def test_dask_result_is_lazy_and_keeps_the_chunks(shape, chunks, axis):
    image = np.ma.masked_greater(random(*shape), 4995)
    chunked = da.from_array(image, chunks, asarray=False)
    lazy = Box(9).apply(chunked, channel_axis=axis)
    assert (lazy.chunks, lazy.dtype) == (chunked.chunks, np.float32)
    result, whole = lazy.compute(), Box(9).apply(image, channel_axis=axis)
    assert np.array_equal(result.mask, image.mask)
    assert np.abs(result - whole).max() < 0.01


@pytest.mark.parametrize("blur", [0, 1.5], ids=["white", "correlated"])
def test_dask_denoising_leaves_no_seam(blur):
    noise = gaussian_filter(noisy(np.zeros((64, 2048), np.float32)), blur)
    image = np.tile(photograph(64, 512, colour=False, left=0), 4) + 20 * noise / noise.std()
    lazy = pixtune.denoise(da.from_array(image, (64, 301)), method="nlm")
    assert np.abs(lazy.compute() - pixtune.denoise(image, method="nlm")).max() < 0.02 * 20


def write_ome_zarr(path, pixels, version):
    group = zarr.create_group(path, zarr_format=2 if version == "0.4" else 3)
    for level in 0, 1:
        group.create_array(f"s{level}", data=pixels[..., :: 2**level, :: 2**level].copy(), chunks=(1, 16, 16))
    group.create_group("labels").create_array("cells", data=np.eye(8, dtype=np.uint8))
    axes = [{"name": "c", "type": "channel"}, *({"name": name, "type": "space", "unit": "nanometer"} for name in "yx")]
    scales = [[{"type": "scale", "scale": [1, size, size]}] for size in (65, 130)]
    datasets = [{"path": f"s{level}", "coordinateTransformations": scale} for level, scale in enumerate(scales)]
    ome = {"multiscales": [{"axes": axes, "datasets": datasets}], "omero": {"channels": [{"label": "a"}] * len(pixels)}}
    group.attrs.update(ome if version == "0.4" else {"ome": {"version": version, **ome}})


@pytest.mark.parametrize("version", ["0.4", "0.5"])
def test_ome_zarr_keeps_metadata_levels_and_labels(tmp_path, version):
    pixels = cast(noisy(np.full((4, 32, 48), 1000), 50), np.uint16)
    write_ome_zarr(tmp_path / "in.zarr", pixels, version)
    for _ in range(2):
        denoise(tmp_path / "in.zarr", tmp_path / "out.zarr", "--overwrite")
    before, after = (zarr.open_group(tmp_path / name, mode="r") for name in ("in.zarr", "out.zarr"))
    assert dict(after.attrs) == {**before.attrs, "pixtune": "pixtune 0.1.0 denoise, method nlm"}
    assert (after.metadata.zarr_format, after["s0"].chunks) == (before.metadata.zarr_format, (1, 16, 16))
    assert after["s0"][...].std((1, 2)).max() < 20
    assert np.abs(after["s1"][...] - after["s0"][...].reshape(4, 16, 2, 24, 2).mean((2, 4))).max() <= 0.5
    assert np.array_equal(after["labels/cells"][...], np.eye(8))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.zarr", "out.zarr"]


def test_group_of_bare_arrays_needs_a_choice(tmp_path):
    group = zarr.create_group(tmp_path / "in.zarr")
    for name in "mask", "raw":
        group.create_array(name, data=random(20, 20))
    assert "mask, raw" in refusal("denoise", tmp_path / "in.zarr", "-o", tmp_path / "out")
    assert zarr.open_array(denoise(tmp_path / "in.zarr/raw", tmp_path / "out") / "raw.zarr").shape == (20, 20)


def test_overwrite_never_deletes_a_folder_that_is_no_zarr(tmp_path):
    io.write(tmp_path / "in.npy", random(8, 8))
    io.write(tmp_path / "notes.zarr" / "precious.npy", random(8, 8))
    refusal("denoise", tmp_path / "in.npy", "-o", tmp_path / "notes.zarr", "--overwrite", "--method", "nlm")
    assert (tmp_path / "notes.zarr" / "precious.npy").exists()


def test_cluster_survives_the_loss_of_a_worker(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stack = cast(noisy(np.stack([photograph(colour=False)] * 24)), np.uint8)
    zarr.create_array("in/stack.zarr", data=stack, chunks=(1, 96, 112))
    for number in range(4):
        io.write(f"in/{number}.png", stack[number])
    denoise("in", "here")
    with ExitStack() as running:

        def start(*arguments):
            common = "--scheduler-file", tmp_path / "scheduler.json", "--host", "127.0.0.1", "--no-dashboard"
            command = [sys.executable, "-m", "dask", *arguments, *common, "--dashboard-address", "127.0.0.1:0"]
            process = running.enter_context(subprocess.Popen(command, cwd=tmp_path.parent, stderr=subprocess.DEVNULL))
            running.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        victim, _ = (start("worker", "--nthreads", "1", "--no-nanny", "--name", name) for name in ("victim", "other"))
        client = running.enter_context(Client(scheduler_file="scheduler.json", set_as_default=False))
        client.wait_for_workers(2, timeout=120)

        def kill_once_busy():
            def busy(dask_scheduler):
                tasks = (
                    task
                    for worker in dask_scheduler.workers.values()
                    if worker.name == "victim"
                    for task in worker.processing
                )
                return any(task.prefix.name != "pixtune-task" for task in tasks)

            while not client.run_on_scheduler(busy):
                time.sleep(0.02)
            victim.kill()

        killing = ThreadPoolExecutor(1).submit(kill_once_busy)
        denoise("in", "there", "--scheduler", client.scheduler.address)
        killing.result(timeout=0)
    for source in (tmp_path / "in").iterdir():
        assert np.array_equal(io.read(f"there/{source.name}").pixels, io.read(f"here/{source.name}").pixels)
    assert len(list((tmp_path / "there").iterdir())) == 5
