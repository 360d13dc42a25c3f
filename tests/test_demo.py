from importlib.metadata import files

import numpy as np
import pytest
from PIL import Image
from skimage import data

import pixtune
from pixtune import io
from pixtune.cli import demo
from pixtune.cli.app import run


@pytest.fixture
def quick(monkeypatch, tmp_path):
    """The demo on small crops, in an empty folder."""
    whole = demo._pair
    monkeypatch.setattr(demo, "_pair", lambda *which: [image[150:230, 200:296] for image in whole(*which)])
    monkeypatch.setattr(demo, "RUNS", 6)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "pixtune-demo"


def test_the_photographs_come_inside_scikit_image():
    installed = [file.locate() for file in files("scikit-image") if file.suffix in (".png", ".jpg")]
    pictures = [Image.open(path).copy() for path in installed]
    assert demo.TEST_PHOTOGRAPH not in demo.TRAINING_PHOTOGRAPHS
    for name in (*demo.TRAINING_PHOTOGRAPHS, demo.TEST_PHOTOGRAPH):
        photograph = getattr(data, name)()
        assert any(np.array_equal(photograph, picture) for picture in pictures)


def test_the_demo_denoises_runs_twice_and_spares_an_edited_file(quick, capsys):
    assert run(["demo"]) == 0
    clean, noisy, result = (io.read(quick / f"{name}.png").pixels for name in ("clean", "noisy", "result"))
    score = pixtune.metrics.psnr(clean, result)
    assert score > pixtune.metrics.psnr(clean, noisy) + 5
    assert f"{score:.2f} dB" in capsys.readouterr().out
    assert np.array_equal(pixtune.load(quick / "model.json").apply(noisy, dtype=np.uint8), result)
    assert "Before and after" in (quick / "report.html").read_text(encoding="utf-8")

    assert run(["demo"]) == 0
    (quick / "model.json").write_text("mine")
    assert run(["demo"]) == 1
    assert (quick / "model.json").read_text() == "mine"
    assert run(["demo", "--overwrite"]) == 0
    assert pixtune.load(quick / "model.json").training.images == len(demo.TRAINING_PHOTOGRAPHS)


@pytest.mark.parametrize(("folder", "cause"), [(".", "result.png exists"), ("result.png", "not a folder")])
def test_a_users_file_is_refused_before_any_work(quick, tmp_path, capsys, folder, cause):
    (tmp_path / "result.png").write_text("mine")
    assert run(["demo", "-o", folder]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("result.png", "mine")]
