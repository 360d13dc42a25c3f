"""`denoise`, `apply` and `compare`, and what every command does with a mistake."""

import json

import numpy as np
import pytest
from commands import denoise, pixtune, refusal, succeeds
from scenes import noisy, photograph

import pixtune as library
from pixtune import io
from pixtune.cli.app import COMMANDS
from pixtune.core.arrays import cast
from pixtune.restore.shipped import MODELS

CLEAN = photograph(48, 64)
NOISY = cast(noisy(CLEAN), np.uint8)
MODEL = MODELS / "denoise-nlm-colour.json"


@pytest.fixture(autouse=True)
def images(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    io.write("clean.png", CLEAN)
    io.write("noisy.png", NOISY)


@pytest.mark.parametrize("name", COMMANDS)
def test_help(name):
    assert succeeds(name.replace("_", "-"), "--help").out.startswith("Usage: pixtune")


def test_denoise_equals_the_function():
    result = io.read(denoise("noisy.png", "out.png", "--sigma", 20, "--strength", 0.5)).pixels
    assert np.array_equal(result, library.denoise(NOISY, sigma=20, strength=0.5, method="nlm", dtype=np.uint8))


def reordered(value):
    if isinstance(value, dict):
        return {key: reordered(value[key]) for key in reversed(value)}
    return [reordered(item) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_apply_equals_the_model_however_it_was_saved(tmp_path, encoding):
    text = json.dumps(reordered(json.loads(MODEL.read_bytes())), indent=4)
    (tmp_path / "model.json").write_text(text, encoding, newline="\r\n")
    succeeds("apply", "model.json", "noisy.png", "-o", "out.png")
    assert np.array_equal(io.read("out.png").pixels, library.load(MODEL).apply(NOISY, dtype=np.uint8))
    assert b"apply, model model.json" in (tmp_path / "out.png").read_bytes()


def test_compare():
    io.write("planar.tif", io.Picture(np.moveaxis(NOISY, 2, 0), "SYX", "RGB"))
    first, same = json.loads(succeeds("compare", "clean.png", "planar.tif", "clean.png", "--json").out)
    assert (first["image"], first["ms-ssim"], same["psnr"]) == ("planar.tif", None, np.inf)
    assert first["psnr"] == pytest.approx(10 * np.log10(255**2 / np.mean((NOISY - CLEAN.astype(float)) ** 2)))
    assert f"{first['psnr']:.2f}" in succeeds("compare", "clean.png", "noisy.png").out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("denoise absent.png -o out.png", "absent.png: No such file"),
        ("denoise notes.txt -o out.png", "notes.txt"),
        ("denoise notes.png -o deep/out.png", "notes.png: not a PNG"),
        ("denoise empty -o out", "empty holds no images"),
        ("denoise noisy.png -o notes.txt/out.png", "not a folder"),
        ("denoise noisy.png", "--output"),
        ("denoise noisy.png -o out.png --method best", "choose from"),
        ("denoise noisy.png -o out.png --sigma -1", "sigma"),
        ("denoise noisy.png -o out.png --sigma much", "--sigma"),
        ("denoise noisy.png -o out --format gif", "choose from"),
        ("denoise noisy.png -o out.png --format tif", "contradicts"),
        ("denoize noisy.png", "denoize"),
        ("apply absent.json noisy.png -o out.png", "absent.json"),
        ("apply cut.json noisy.png -o out.png", "cut.json"),
        ("compare clean.png floats.tif", "floats.tif cannot be compared with clean.png"),
        ("compare floats.tif floats.tif", "--data-range"),
    ],
)
def test_mistake_gives_one_line_and_writes_nothing(tmp_path, line, cause):
    for name in "notes.txt", "notes.png":
        (tmp_path / name).write_text("no image")
    (tmp_path / "empty").mkdir()
    (tmp_path / "cut.json").write_bytes(MODEL.read_bytes()[:500])
    io.write("floats.tif", np.ones((20, 20), np.float32))
    before = set(tmp_path.rglob("*"))
    assert cause in refusal(*line.split())
    assert set(tmp_path.rglob("*")) == before


def test_fault_of_our_own_gives_one_line_too(monkeypatch):
    monkeypatch.setattr("pixtune.tiling.restorer.Restorer.run", lambda *_, **__: 1 / 0)
    [line] = pixtune("denoise", "noisy.png", "-o", "out.png").lines
    assert line.startswith("error: noisy.png: unexpected ZeroDivisionError")
