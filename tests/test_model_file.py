import json
import sys

import numpy as np
import pytest
from scenes import noisy, photograph
from tunables import SIGMA, Soften, blur, roughness, train

import pixtune
from pixtune import PixtuneError

IMAGE = noisy(photograph(40, 50, colour=False))


@pytest.fixture(scope="module")
def model():
    first = train("bilateral:3", runs=30, features=["variance:3", "detail:1"])
    assert first.training.kept == "adaptive"
    return train(pixtune.blend("earlier:0", "earlier:1"), after=first, runs=3)


def edited(model, folder, edit):
    path = folder / "model.json"
    model.save(path)
    content = json.loads(path.read_text())
    edit(content)
    path.write_text(json.dumps(content))
    return path


def test_a_loaded_model_gives_the_same_pixels_and_the_same_file(model, tmp_path):
    model.save(tmp_path / "a.json")
    loaded = pixtune.load(tmp_path / "a.json")
    loaded.save(tmp_path / "b.json")
    assert np.array_equal(loaded.apply(IMAGE), model.apply(IMAGE))
    assert loaded.training == model.training
    assert (tmp_path / "a.json").read_bytes() == (tmp_path / "b.json").read_bytes()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_reordered_and_saved_means_the_same(model, tmp_path, encoding):
    path = tmp_path / "model.json"
    model.save(path)
    content = json.loads(path.read_text(), object_pairs_hook=lambda pairs: dict(reversed(pairs)))
    path.write_text(json.dumps(content, indent=4), encoding=encoding, newline="\r\n")
    assert np.array_equal(pixtune.load(path).apply(IMAGE), model.apply(IMAGE))


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        ("version", 2, "version 2 is newer"),
        ("format", "other", "format"),
        ("stages", [], "stages"),
        ("stages.0.extra", 1, "extra"),
        ("stages.0.filter.name", "os:system", "no filter 'os:system'"),
        ("stages.0.filter.settings.radius", 10**6, "radius"),
        ("stages.0.features.0.deviation", 0, "deviation"),
        ("stages.0.features.0.low", 1e9, "low"),
        ("stages.0.features.0.settings.size", 3, "no setting 'size'"),
        ("stages.0.parameters.range_sigma.coefficients", [1.0], "coefficients"),
        ("stages.0.parameters.range_sigma.coefficients.0", float("nan"), "coefficients"),
        ("stages.0.parameters.range_sigma.range.high", 1e9, "range"),
        ("stages.1.parameters", {}, "parameters"),
        ("stages.1.filter.settings.members", [], "2 to 16"),
    ],
)
def test_a_wrong_edit_is_named(model, tmp_path, place, value, message):
    def edit(content):
        *parents, last = (int(key) if key.isdigit() else key for key in place.split("."))
        for key in parents:
            content = content[key]
        content[last] = value

    with pytest.raises(PixtuneError, match=f"model.json: .*{message}"):
        pixtune.load(edited(model, tmp_path, edit))


@pytest.mark.parametrize(
    "content", [b"", b'{"format": "pixtune-mo', b"\x89PNG\r\n\xff", b"[" * 100_000, b"[]", b"9" * 5000], ids=len
)
def test_what_is_no_model_is_refused(tmp_path, content):
    (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(PixtuneError, match=r"model\.json"):
        pixtune.load(tmp_path / "model.json")


def test_own_code_must_be_passed_again(tmp_path):
    path, mix = tmp_path / "model.json", pixtune.blend(pixtune.wrap(blur, sigma=SIGMA), Soften(3))
    model = train(mix, features=[roughness, "variance:3"], runs=20, global_runs=6)
    model.save(path)
    for given in (mix, [Soften, blur]):
        assert np.array_equal(pixtune.load(path, given, features=[roughness]).apply(IMAGE), model.apply(IMAGE))
    for given, missing in (([Soften], "your own blur"), ([blur], "no filter 'soften'"), (mix, "your own roughness")):
        with pytest.raises(PixtuneError, match=f"{missing}.*pass it again"):
            pixtune.load(path, given)


@pytest.mark.parametrize("label", ["this", "this:s", "../up"])
def test_a_file_cannot_bring_in_code(tmp_path, label):
    model = train(pixtune.wrap(blur, sigma=SIGMA), features=(), global_runs=0)
    path = edited(model, tmp_path, lambda content: content["stages"][0]["filter"]["settings"].update(label=label))
    with pytest.raises(PixtuneError):
        pixtune.load(path)
    assert "this" not in sys.modules
