"""Files and folders in, the same tree out, and nothing lost."""

import errno
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
import tifffile
from commands import denoise, pixtune, refusal, succeeds
from PIL import Image
from scenes import noisy, photograph

from pixtune import io
from pixtune.core.arrays import cast

NOISY = cast(noisy(photograph(40, 48)), np.uint8)
NAMES = ["A.JPG", "day [1]/$x; <b>.TIFF", "day [1]/細胞 2.png"]


def files(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in NAMES:
        io.write(tmp_path / "in" / name, NOISY)
    for name in ".DS_Store", "._A.JPG", "notes.txt":
        (tmp_path / "in" / name).write_text("no image")


def test_tree_is_mirrored(tmp_path):
    assert files(denoise("in", tmp_path / "out")) == NAMES
    assert files(denoise("in", tmp_path / "tiffs", "--format", "tif")) == [
        "A.tif",
        "day [1]/$x; <b>.tif",
        "day [1]/細胞 2.tif",
    ]
    assert files(denoise("in/A.JPG", tmp_path / "one")) == ["A.JPG"]


def test_output_inside_the_input_is_not_taken_as_input(tmp_path):
    for _ in range(2):
        assert files(denoise("in", tmp_path / "in/clean", "--overwrite")) == NAMES


def test_existing_output_needs_overwrite(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/A.JPG").write_text("old")
    (tmp_path / "out/A.JPG").chmod(0o600)
    assert "--overwrite" in pixtune("denoise", "in", "-o", "out").lines[-1]
    assert files(tmp_path / "out") == ["A.JPG"]
    assert io.read(denoise("in", tmp_path / "out", "--overwrite") / "A.JPG").pixels.shape == NOISY.shape
    assert (tmp_path / "out/A.JPG").stat().st_mode & 0o777 == 0o600


def test_input_as_output_needs_overwrite(tmp_path):
    source = f"in/{NAMES[2]}"
    (tmp_path / "link.png").symlink_to(source)
    for output in source, "link.png":
        assert "is an input" in refusal("denoise", source, "-o", output)
    assert "is an input" in refusal("denoise", source, "-o", "out.png", "--residual", source, "--overwrite")
    assert np.array_equal(io.read(source).pixels, NOISY)
    assert not np.array_equal(io.read(denoise(source, source, "--overwrite")).pixels, NOISY)


def test_two_inputs_never_share_an_output(tmp_path):
    io.write("other/A.JPG", NOISY)
    assert "other/A.JPG" in refusal("denoise", "in/A.JPG", "other/A.JPG", "-o", "out", "--overwrite")
    assert "need a folder" in refusal("denoise", "in", "-o", "out.png")
    assert not list(tmp_path.glob("out*"))
    succeeds("denoise", "in", "other", "-o", "out", "--method", "nlm")
    assert {"in/A.JPG", "other/A.JPG"} < set(files(tmp_path / "out"))


def test_one_bad_file_does_not_stop_the_rest(tmp_path):
    (tmp_path / "in/0.png").write_bytes((tmp_path / "in" / NAMES[2]).read_bytes()[:500])
    ran = pixtune("denoise", "in", "-o", "out", "--method", "nlm")
    assert ran.status == 1
    assert "0.png" in ran.lines[-2]
    assert "3 of 4" in ran.lines[-1]
    assert files(tmp_path / "out") == NAMES


@pytest.mark.parametrize("trouble", [OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)), KeyboardInterrupt()])
def test_old_file_survives_a_failed_write(tmp_path, monkeypatch, trouble):
    def fail(path, *_):
        path.write_text("half")
        raise trouble

    monkeypatch.setattr("pixtune.io.png.write", fail)
    (tmp_path / "out.png").write_text("old")
    ran = pixtune("denoise", "in/A.JPG", "-o", "out.png", "--overwrite", "--method", "nlm")
    assert ran.status != 0
    assert isinstance(trouble, KeyboardInterrupt) or ran.lines == [
        f"error: out.png could not be written: {trouble.strerror}"
    ]
    assert (tmp_path / "out.png").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "out.png"]


KILLED_WHILE_WRITING = """
import os, signal, pixtune.cli, pixtune.io.tiff
pixtune.io.tiff.write = lambda path, *_: (path.write_text("half"), os.kill(os.getpid(), signal.SIGKILL))
pixtune.cli.main()
"""


def test_killed_batch_is_finished_by_skip_existing(tmp_path):
    command = [sys.executable, "-c", KILLED_WHILE_WRITING, "denoise", "in", "-o", "out", "--method", "nlm"]
    assert subprocess.run(command).returncode == -signal.SIGKILL
    assert [name for name in files(tmp_path / "out") if "/." not in name] == ["A.JPG"]
    done = (tmp_path / "out/A.JPG").stat().st_mtime_ns
    assert files(denoise("in", tmp_path / "out", "--skip-existing")) == NAMES
    assert (tmp_path / "out/A.JPG").stat().st_mtime_ns == done


def test_residual_is_input_minus_output(tmp_path):
    source = f"in/{NAMES[2]}"
    result = io.read(denoise(source, "out.png", "--residual", "removed.tif")).pixels
    assert np.array_equal(tifffile.imread("removed.tif"), NOISY - result.astype(np.float32))
    assert ".tif can" in refusal("denoise", source, "-o", "again.png", "--residual", "removed.png")
    denoise("in", "all", "--residual", "removed")
    assert files(tmp_path / "removed") == ["A.JPG.tif", NAMES[1], f"{NAMES[2]}.tif"]


def test_maps_are_float_tiffs_with_previews(tmp_path):
    stack = noisy(np.full((3, 2, 40, 48), 100, np.float32))
    tifffile.imwrite(
        "stack.tif", stack, imagej=True, resolution=(4, 4), metadata={"axes": "TCYX", "unit": "um", "max": 9}
    )
    denoise("stack.tif", "out.tif", "--maps", "maps")
    [path] = (tmp_path / "maps").glob("stack.tif.map-*strength.tif")
    with tifffile.TiffFile(path) as file, Image.open(path.with_suffix(".png")) as preview:
        assert (file.series[0].axes, file.series[0].shape, file.series[0].dtype) == ("TCYX", stack.shape, np.float32)
        assert (file.pages[0].resolution, file.imagej_metadata["unit"]) == ((4, 4), "um")
        assert "max" not in file.imagej_metadata
        assert preview.mode.startswith("RGB")
    assert "--overwrite" in refusal("denoise", "stack.tif", "-o", "other.tif", "--maps", "maps")
