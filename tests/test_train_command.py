import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from commands import refusal, succeeds
from scenes import noisy
from tunables import scenes

import pixtune
from pixtune import io
from pixtune.core.arrays import cast

BLUR = ("tunables:blur", "--param", "sigma=0.2:5:log", "--runs", 10)
PAIRS = ("--inputs", "noisy", "--targets", "clean")
DEGRADED = ("--clean", "clean", "--degrade", "noise:20")


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number, image in enumerate(scenes(64, colour=True)):
        io.write(f"clean/{number}.png", image)
        io.write(f"noisy/{number}.TIF", cast(noisy(image, seed=number), np.uint8))


def record():
    return json.loads(Path("m.json").read_text())["stages"][-1]["training"]


def test_train_apply_and_evaluate_agree():
    ran = succeeds("train", *BLUR, *PAIRS, "-o", "m.json", "--report", "r.html")
    assert "held-out psnr: input" in ran.lines[-1]
    assert "sigma" in Path("r.html").read_text(encoding="utf-8")
    assert "--filter" in refusal("apply", "m.json", "noisy/0.TIF", "-o", "out.tif")
    succeeds("apply", "m.json", "noisy/0.TIF", "-o", "out.tif", "--filter", "tunables:blur", "--dtype", "float32")
    scores = json.loads(succeeds("evaluate", "m.json", *PAIRS, "--filter", "tunables:blur", "--json").out)
    expected = pixtune.metrics.psnr(io.read("clean/0.png").pixels, io.read("out.tif").pixels)
    assert scores["images"][0]["result"]["psnr"] == pytest.approx(expected)
    assert scores["mean"]["result"]["psnr"] > scores["mean"]["input"]["psnr"] + 4
    table = succeeds("evaluate", "m.json", *DEGRADED, "--filter", "tunables:blur", "--metric", "fsim").out
    assert table.split()[0] == "FSIM"
    assert table.split()[-1] == "mean"


def test_a_named_filter_with_own_metric_and_feature():
    own = ("--feature", "tunables:roughness")
    succeeds("train", "bilateral:2", *DEGRADED, "-o", "m.json", "--metric", "tunables:mean_error", *own, "--runs", 30)
    assert (record()["metric"], record()["higher_is_better"]) == ("mean_error", False)
    succeeds("apply", "m.json", "noisy/0.TIF", "-o", "out.tif", *own)


def test_global_only_prints_the_setting_of_a_function_in_a_file():
    Path("mine.py").write_text("def shift(image, by, sign):\n    return image + sign * by\n")
    io.write("dark.tif", scenes()[0] - np.float32(12))
    io.write("bright.png", scenes()[0])
    tuned = ("mine.py:shift", "--param", "by=0:50:int", "--set", "sign=1")
    assert (
        succeeds("train", *tuned, "--inputs", "dark.tif", "--targets", "bright.png", "--global-only").out == "by=12\n"
    )


@pytest.mark.skipif(not shutil.which("convert"), reason="ImageMagick is not installed")
def test_imagemagick_is_tuned_and_applied():
    command = "convert {input} -blur 0x{sigma} {output}"
    succeeds("train", command, *BLUR[1:], *DEGRADED, "-o", "m.json")
    assert record()["held_out"]["adaptive"] > record()["held_out"]["best_global"] + 0.5
    assert "{input}" not in Path("m.json").read_text()
    succeeds("apply", "m.json", "noisy/0.TIF", "-o", "$(a); b.png", "--filter", command)
    assert pixtune.metrics.psnr(io.read("clean/0.png").pixels, io.read("$(a); b.png").pixels) > 26


@pytest.mark.parametrize("way", ["single", "stacks", "folders"])
def test_noisy_images_alone_give_an_estimate(way):
    for number, image in enumerate(scenes(64, colour=way == "folders")):
        burst = noisy(np.stack([image] * 5), seed=number)
        io.write(f"stacks/{number}.tif", burst)
        for frame in range(3):
            io.write(f"folders/{number}/{frame}.tif", burst[frame])
    source = ("noisy",) if way == "single" else (way, "--bursts")
    ran = succeeds("train", *BLUR, "--inputs", *source, "-o", "m.json", "--data-range", 255)
    assert any("(an estimate)" in line for line in ran.lines)
    assert record()["images"] == 5
    assert record()["held_out"]["input"] == pytest.approx(22.3, abs=1)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda: Path("clean/3.png").unlink(), "no partner for noisy/3.TIF"),
        (lambda: io.write("clean/3.png", scenes(60, colour=True)[0]), "noisy/3.TIF has the shape"),
        (lambda: io.write("clean/3.png", 257 * scenes(64, colour=True)[3].astype(np.uint16)), "same units"),
        (lambda: Path("clean/3.png").write_text("no image"), "clean/3.png"),
        (lambda: shutil.rmtree("clean"), "clean: no such"),
    ],
)
def test_bad_pairs_give_one_line_and_write_nothing(spoil, message):
    spoil()
    assert message in refusal("train", *BLUR, *PAIRS, "-o", "m.json", "--report", "r.html")
    assert {path.name for path in Path().iterdir()} <= {"clean", "noisy"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("nlm", "--clean", "clean"), "--degrade"),
        (("nlmm", *PAIRS), "no filter 'nlmm'"),
        (("nlm", *PAIRS, "--param", "a=0:1"), "own parameters"),
        (("tunables:blur", *PAIRS), "--param"),
        (("tunables:blur", *PAIRS, "--param", "sigma=1"), "LOW:HIGH"),
        (("numpy:zeros", *PAIRS, "--param", "order=1:2"), "zeros failed at order=1.5"),
        (("nowhere:blur", *PAIRS), "cannot import nowhere:blur"),
        (("nlm", *PAIRS, "--report", "m.json"), "both"),
    ],
)
def test_mistakes_give_one_line_and_write_nothing(arguments, message):
    assert message in refusal("train", *arguments, "-o", "m.json")
    assert not Path("m.json").exists()


def test_an_existing_model_is_kept():
    Path("m.json").write_text("precious")
    assert "--overwrite" in refusal("train", *BLUR, *PAIRS, "-o", "m.json")
    assert "m.json" in refusal("evaluate", "m.json", *PAIRS)
    assert Path("m.json").read_text() == "precious"
