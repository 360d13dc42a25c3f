import base64
import io
import shutil
from dataclasses import dataclass, replace
from html.parser import HTMLParser

import msgspec
import numpy as np
import pytest
from PIL import Image
from scenes import noisy, photograph

import pixtune
from pixtune import Feature, Filter, Model, PixtuneError, Range
from pixtune.core.context import Context, Known, LinearUnits
from pixtune.model.quadratic import Quadratic, Scaling
from pixtune.model.record import Scores, Training
from pixtune.model.stage import Stage
from pixtune.report.excerpt import MAX_PIXELS, Excerpt
from pixtune.report.outcome import run_model
from pixtune.report.page import write_report
from pixtune.report.responses import response

AWKWARD = '</title><script>alert(1)</script> $\\frac$; "a".png'
RECORD = Training(
    metric="psnr",
    higher_is_better=True,
    optimizer="perturbation",
    seed=0,
    images=3,
    held_out=Scores(22.11, 30.25, 31.07),
    kept="adaptive",
    global_setting={"amount": 0.25},
    curve=[(0, 30.0), (10, 30.8), (20, 31.0)],
)


@dataclass(frozen=True)
class Smear(Filter):
    """Moves each pixel towards the one on its left."""

    name = "smear"
    parameter: str = "amount"
    features = ()

    @property
    def parameters(self):
        return {self.parameter: Range(0, 1)}

    def measure(self, sample, known):
        return Context(units=LinearUnits(float(np.nanmean(sample)), float(np.nanstd(sample)) or 1.0))

    def reach(self, context):
        return 1

    def run(self, frame, maps):
        left = np.concatenate([frame.image[..., :1], frame.image[..., :-1]], axis=-1)
        return frame.source(-1) + maps[self.parameter] * (left - frame.source(-1))


@dataclass(frozen=True)
class Cells(Smear):
    """From a mosaic, three channels: two corners of each 2×2 cell, and the pixel itself."""

    align = 2

    def output_channels(self, channels):
        return 3

    def run(self, frame, maps):
        rows, columns = np.indices(frame.shape)
        mosaic = frame.image[0]
        return np.stack([mosaic[rows & ~1, columns & ~1], mosaic[rows & ~1, columns], mosaic])


@dataclass(frozen=True)
class Level(Feature):
    name = "level"
    reach = 0

    def compute(self, frame):
        return frame.image[0]


def stage(filter=None, coefficients=((0, 1, 0),), training=RECORD):
    """By default, the parameter is the sigmoid of the first channel's standard score."""
    filter = filter or Smear()
    rule = Quadratic((Level(),), (Scaling(-3, 3, 0, 1),), np.array(coefficients, float))
    return Stage(filter, filter.parameters, rule, training)


MODEL = Model((stage(),))


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.words = [], []
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join("".join(self.words).split())
        self.layers = {tag["data-layer"]: tag["src"] for _, tag in self.tags if "data-layer" in tag}

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.words.append(data)

    def pixels(self, layer):
        picture = Image.open(io.BytesIO(base64.b64decode(self.layers[layer].partition(",")[2])))
        return np.asarray(picture.convert("RGBA")).astype(int)


@pytest.fixture
def report(tmp_path):
    def write(image, model=MODEL, **options):
        write_report(tmp_path / "report.html", model, image, **options)
        return Page(tmp_path / "report.html")

    return write


def test_the_page_shows_the_true_pixels_and_scores(report):
    clean = photograph()
    image = noisy(clean).clip(0, 255).astype(np.uint8)
    page, result = report(image, reference=clean), MODEL.apply(image)
    assert set(page.layers) == {"input", "result", "best global", "reference", "residual", "error", "amount"}
    assert np.array_equal(page.pixels("input")[..., :3], image)
    assert np.abs(page.pixels("result")[..., :3] - result).max() <= 0.501
    uniform = 0.75 * image[:, 1:] + 0.25 * image[:, :-1]
    assert np.abs(page.pixels("best global")[:, 1:, :3] - uniform).max() <= 0.501
    assert np.corrcoef(page.pixels("residual")[..., :3].ravel(), (image - result).ravel())[0, 1] > 0.99
    for score in (22.11, 30.25, 31.07, pixtune.metrics.psnr(clean, result)):
        assert f"{score:.2f} dB" in page.text
    assert {"learning curve", "amount against level"} <= {tag.get("alt") for _, tag in page.tags}
    assert all(tag[key].startswith("data:") for _, tag in page.tags for key in tag.keys() & {"src", "href"})


def test_names_stay_text(report):
    record = msgspec.structs.replace(RECORD, metric=AWKWARD, optimizer=AWKWARD, global_setting={AWKWARD: 0.5})
    page = report(photograph(), Model((stage(Smear(AWKWARD), training=record),)), name=AWKWARD + "\udcff")
    assert [name for name, _ in page.tags].count("script") == 1
    assert f"{AWKWARD}? · pixtune report" in page.text
    assert AWKWARD in page.layers


@pytest.mark.parametrize(
    "convert",
    [
        lambda grey: (grey * 3.0 + 20000).astype(">u2"),
        lambda grey: grey.astype(np.int16) - 1000,
        lambda grey: grey * np.float32(1e-8),
        lambda grey: grey * 1e-3 + 1e6,
    ],
)
def test_any_range_gives_the_same_picture(report, convert):
    grey = photograph(colour=False)
    assert np.abs(report(convert(grey)).pixels("result") - report(grey / 1.0).pixels("result")).max() <= 1


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (9, 9, 4), (2, 3, 20, 24, 3)])
def test_tiny_flat_and_stacked_images(report, shape):
    image = np.full(shape, 7, np.uint16)
    page = report(image, reference=image)
    assert page.pixels("result").shape[:2] == (shape[-3:-1] if len(shape) > 2 else shape)
    assert "∞ dB" in page.text
    assert "nan" not in page.text.split()


def test_gaps_are_transparent_and_an_empty_plane_is_passed_over(report):
    stack = np.stack([noisy(photograph(colour=False), seed=seed) for seed in range(2)])
    stack[1], stack[0, :10], stack[0, 50, 50] = np.nan, np.nan, np.inf
    page = report(stack, reference=stack)
    assert "plane 0 " in page.text
    for layer in page.layers:
        assert np.array_equal(page.pixels(layer)[..., 3] == 0, ~np.isfinite(stack[0]))


def test_a_large_image_is_shown_where_it_has_detail_and_as_apply_restores_it(report, tmp_path):
    image = np.zeros((1700, 2300), np.float32)
    image[900:1400, 1300:2100] = noisy(np.full((500, 800), 100, np.uint8))
    model = Model((stage(), stage()))
    excerpt = Excerpt.choose(image, "auto")
    assert (excerpt.pixels > 0).mean() > 0.7
    assert np.allclose(run_model(model, excerpt, Known(), 1).result[0], model.apply(image)[excerpt.window], atol=1e-3)
    page = report(image, model)
    assert {"1.amount", "2.amount"} <= page.layers.keys()
    assert page.pixels("result")[..., 0].size <= MAX_PIXELS
    assert (tmp_path / "report.html").stat().st_size < 5e6


def test_a_mosaic_keeps_its_phase_in_any_window(report):
    clean, model = photograph(), Model((stage(Cells()),))
    excerpt = replace(Excerpt.choose(clean[..., 1], "auto"), window=(slice(10, 41), slice(7, 50)))
    result = np.moveaxis(run_model(model, excerpt, Known(), 1).result, 0, -1)
    assert np.allclose(result, model.apply(clean[..., 1])[excerpt.window], atol=1e-3)
    page = report(clean[..., 1], model, reference=clean)
    assert set(page.layers) == {"input", "result", "best global", "reference", "error", "amount"}
    assert np.array_equal(page.pixels("reference")[..., :3], clean)


def test_a_response_follows_the_rule():
    outcome = run_model(MODEL, Excerpt.choose(noisy(photograph()), "auto"), Known(), 1).stages[0]
    for features, observed in ((outcome.features, True), (0 * outcome.features, False)):
        found = response(replace(outcome, features=features), 0)
        assert found.observed == observed
        assert np.ptp(found.positions) > 2
        assert np.allclose(found.parameters["amount"][1], 1 / (1 + np.exp(-found.positions)), atol=0.01)


def test_a_global_model_with_estimated_scores(report):
    record = msgspec.structs.replace(RECORD, kept="global", estimated=True)
    page = report(photograph(), Model((replace(stage(training=record), rule=Quadratic((), (), np.zeros((1, 1)))),)))
    assert set(page.layers) == {"input", "result", "residual"}
    assert "One setting for every pixel amount0.5" in page.text
    assert "These scores are estimates" in page.text


@pytest.mark.parametrize("per_channel", [False, True])
def test_blend_weights_are_drawn_as_colours(report, per_channel):
    blend = pixtune.blend("earlier:0", "earlier:-1", per_channel=per_channel)
    first_where_bright = np.repeat([[0, 20, 0], [0, -20, 0]], 3 if per_channel else 1, axis=0)
    image = np.zeros((32, 32, 3))
    image[:16] = 100
    page = report(image, Model((stage(), stage(blend, first_where_bright, None))))
    colours = page.pixels("2.red blend" if per_channel else "2.blend")
    assert [colours[row, 0, :3].tolist() for row in (0, 31)] == [[255, 128, 0], [0, 128, 255]]


def test_bad_input_writes_nothing(report, tmp_path):
    for reference in (photograph(height=50), photograph(colour=False)):
        with pytest.raises(PixtuneError, match="does not fit"):
            report(photograph(), reference=reference)
    with pytest.raises(PixtuneError, match="finite pixels"):
        report(np.full((8, 8), np.nan))
    assert not list(tmp_path.iterdir())


@pytest.fixture
def tab():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("there is no chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        offline = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=chromium, args=offline)
        yield browser.new_page(viewport={"width": 900, "height": 800})
        browser.close()


def test_the_slider_and_the_zoom_in_a_browser(report, tmp_path, tab):
    image = np.zeros((60, 120), np.uint8)
    image[:, :30] = 128
    report(image, reference=np.full_like(image, 255), name=AWKWARD)
    problems = []
    for event in ("pageerror", "console", "dialog"):
        tab.on(event, lambda problem: problems.append(problem))
    tab.goto((tmp_path / "report.html").as_uri())
    view = tab.locator("#view")

    def seen():
        """The shares of a row on screen that are grey, black and white."""
        row = np.asarray(Image.open(io.BytesIO(view.screenshot())).convert("L"))[20]
        return pytest.approx([np.mean(np.abs(row - float(level)) < 40) for level in (128, 0, 255)], abs=0.03)

    def drag(start, end):
        box = view.bounding_box()
        tab.mouse.move(box["x"] + start * box["width"], box["y"] + 40)
        tab.mouse.down()
        tab.mouse.move(box["x"] + end * box["width"], box["y"] + 40)
        tab.mouse.up()

    tab.get_by_label("Right").first.select_option("reference")
    assert seen() == [0.25, 0.25, 0.5]
    drag(0.5, 0.8)
    assert seen() == [0.25, 0.55, 0.2]
    tab.locator("#zoom").fill("1")
    assert seen() == [0, 0.8, 0.2]
    drag(0.1, 0.7)
    assert seen() == [0.5, 0.3, 0.2]
    view.dblclick()
    tab.locator("#split").fill("40")
    assert seen() == [0.25, 0.15, 0.6]
    tab.set_viewport_size({"width": 340, "height": 700})
    assert tab.evaluate("document.documentElement.scrollWidth") <= 340
    assert not problems
