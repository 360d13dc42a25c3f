import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import photograph

import pixtune
from pixtune.core.bayer import PATTERNS, BayerContext, colour_sites, mosaic_of, shifted
from pixtune.core.context import LinearUnits
from pixtune.core.frame import Frame
from pixtune.filters.demosaic.contours import link_weights
from pixtune.filters.demosaic.sheet import Sheet
from pixtune.filters.demosaic.stencils import RUN, weighted_sum
from pixtune.filters.table import FILTERS
from pixtune.restore.demosaicing import METHODS

every_method = pytest.mark.parametrize("method", METHODS)


def chirp():
    y, x, c = np.ogrid[:48, :48, :3]
    waves = 60 * np.sin(0.35 * x + 0.2 * y + c) + 40 * np.sin((x * x + 2 * y * y) / 90 + 0.3 * c)
    return np.rint(128 + waves + (7 * x * x + 13 * y * y + 5 * x * y + 11 * c) % 17 - 8)


def chirp_frame():
    mosaic = mosaic_of(chirp(), "RGGB").astype(np.float32)
    return Frame((mosaic[None],), BayerContext(units=LinearUnits(), pattern="RGGB"))


def psnr(truth, result):
    return pixtune.metrics.psnr(truth, result, data_range=255)


@pytest.mark.bounds
@given(st.integers(1, 5), st.lists(st.integers(-400, 400), min_size=1, max_size=6))
def test_stencil_is_a_cyclic_sum(runs, offsets):
    rng = np.random.default_rng(0)
    planes, weights = rng.random((2, runs * RUN), np.float32), rng.random(len(offsets), np.float32)
    expected = sum(weight * np.roll(planes, -offset, 1) for offset, weight in zip(offsets, weights, strict=True))
    np.testing.assert_allclose(weighted_sum(planes, np.array(offsets), weights), expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("name", "score", "values"),
    [
        ("ecc", 29.4773, (202.117, 171.337, 211.201, 200.425)),
        ("ari:2015", 30.7783, (212.261, 181.877, 209.474, 208.533)),
        ("ari:2017", 31.0352, (212.261, 180.418, 209.634, 211.634)),
        ("cs:25", 27.4722, (206.553, 177.964, 199.254, 202.114)),
    ],
)
def test_check_figures(name, score, values):
    """The figures come from float64 programs that repeat the border, where ours mirror it."""
    result = np.moveaxis(FILTERS.parse(name).run(chirp_frame(), {}), 0, -1)
    assert psnr(chirp()[10:-10, 10:-10], result[10:-10, 10:-10]) == pytest.approx(score, abs=0.015)
    assert result[[24, 24, 24, 25], [24, 24, 25, 25], [1, 2, 0, 0]] == pytest.approx(values, abs=0.04)


def test_contour_weights_check_figures():
    sheet = Sheet.of(chirp_frame(), 8)
    expected = [0.7696, 0.4836, 0.3335, 0.1501, 0.7708, 0.4836, 0.1872, 0.1500]
    assert sheet.to_planes(*link_weights(sheet))[:, 24, 24] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("method", "floor"), [("auto", 38.5), ("fast", 37.8), ("ari", 37.9), ("ecc", 37.6), ("cs", 37)]
)
def test_quality_to_the_border_and_samples_kept(method, floor):
    truth = photograph(63, 77)
    for pattern in PATTERNS:
        mosaic = mosaic_of(truth, pattern)
        result = pixtune.demosaic(mosaic, pattern.lower(), method=method)
        assert result.dtype == np.float32
        assert psnr(truth, result) > floor
        np.testing.assert_allclose(mosaic_of(result, pattern), mosaic, atol=1e-3)


@pytest.mark.bounds
@every_method
@pytest.mark.parametrize(("pattern", "shape"), list(zip(PATTERNS, [(2, 2), (3, 41), (17, 2), (30, 33)], strict=True)))
def test_flat_colours_stay_flat(method, pattern, shape):
    for colour in np.uint8([255, 0, 0]), np.uint16([900, 4000, 2500]), np.float32([0.5, 0.5, 0.5]):
        truth = np.broadcast_to(colour, (*shape, 3))
        result = pixtune.demosaic(mosaic_of(truth, pattern), pattern, method=method)
        np.testing.assert_allclose(result, truth, atol=5e-4 * colour.max())


@every_method
def test_units_do_not_matter(method):
    mosaic = mosaic_of(photograph(48, 48), "GRBG").astype(np.float32)
    plain = pixtune.demosaic(mosaic, "GRBG", method=method)
    for scale, offset in (1e-8, 0), (16, 30000):
        result = pixtune.demosaic(mosaic * np.float32(scale) + offset, "GRBG", method=method)
        assert psnr(plain, (result - offset) / scale) > 65


@every_method
def test_tiles_do_not_show(method, monkeypatch):
    mosaic = mosaic_of(photograph(150, 70), "GBRG")
    tiled = pixtune.demosaic(mosaic, "GBRG", method=method, workers=2)
    assert np.array_equal(tiled, pixtune.demosaic(mosaic, "GBRG", method=method, workers=1))
    monkeypatch.setattr("pixtune.filters.demosaic.base.Demosaicer.tile_size", lambda self, context: None)
    assert np.abs(tiled - pixtune.demosaic(mosaic, "GBRG", method=method)).max() < 0.5


@pytest.mark.parametrize("name", ["ecc", "conditional-mean:sparse=true"])
def test_a_piece_keeps_the_phase_and_the_grids(name):
    filter, mosaic = FILTERS.parse(name), mosaic_of(photograph(90, 90), "BGGR").astype(np.float32)
    frame = Frame((mosaic[None],), BayerContext(units=LinearUnits(), pattern="BGGR"))
    piece = filter.run(frame.crop((slice(3, 90), slice(5, 90))), {})
    np.testing.assert_allclose(piece[:, 37:, 35:], filter.run(frame, {})[:, 40:, 40:], atol=0.01)


@every_method
def test_a_gap_does_not_tint_its_surroundings(method):
    truth = np.broadcast_to(np.float32([200, 50, 120]), (32, 32, 3)).copy()
    mosaic = mosaic_of(truth, "RGGB")
    mosaic[9:14, 10:13] = truth[9:14, 10:13] = np.nan
    np.testing.assert_allclose(pixtune.demosaic(mosaic, "RGGB", method=method), truth, atol=0.1)


@every_method
def test_a_star_neither_overflows_nor_spoils_the_rest(method):
    mosaic = mosaic_of(photograph(64, 128), "RGGB").astype(np.float32)
    plain = pixtune.demosaic(mosaic, "RGGB", method=method)
    mosaic[10:12, 10:12] = 1e7
    result = pixtune.demosaic(mosaic, "RGGB", method=method)
    assert np.isfinite(result).all()
    assert psnr(plain[:, 64:], result[:, 64:]) > 50


def test_stacks_and_limits():
    mosaics = mosaic_of(np.stack([photograph(20, 24), photograph(20, 24, top=300)]) > 128, "RGGB") * np.uint16(4095)
    result = pixtune.demosaic(mosaics, "RGGB", method="fast", data_range=4095, dtype=np.uint16)
    assert (result.shape, result.dtype, result.max()) == ((2, 20, 24, 3), np.uint16, 4095)


@pytest.mark.parametrize(
    ("shape", "pattern", "cause"),
    [
        ((8, 8), None, "needs its pattern"),
        ((8, 8), "RGBG", "not a Bayer pattern"),
        ((8, 8, 3), "RGGB", "colour image"),
        ((1, 8), "RGGB", "2×2"),
    ],
)
def test_refusals(shape, pattern, cause):
    with pytest.raises(pixtune.PixtuneError, match=cause):
        pixtune.demosaic(np.zeros(shape), pattern)


@pytest.mark.parametrize("pattern", PATTERNS)
def test_patterns_shift_with_the_crop(pattern):
    for rows, columns in np.ndindex(2, 2):
        cropped = colour_sites(pattern, 5, 5)[:, rows : rows + 3, columns : columns + 3]
        assert np.array_equal(cropped, colour_sites(shifted(pattern, rows, columns), 3, 3))


def test_a_trained_blend_beats_its_members_and_survives_saving(tmp_path):
    images = [photograph(64, 64, top=top, left=left) for top in (60, 260) for left in (60, 160, 260)]
    options = {"degrade": "mosaic:GRBG", "runs": 4, "global_runs": 0, "progress": False}
    model = pixtune.train("polish", images, after=pixtune.train("demosaic", images, **options), **options)
    model.save(tmp_path / "model.json")
    truth = photograph(64, 64, top=160)
    mosaic = mosaic_of(truth, "BGGR")
    result = pixtune.load(tmp_path / "model.json").apply(mosaic, pattern="BGGR")
    assert np.array_equal(result, model.apply(mosaic, pattern="BGGR"))
    for method in ("ari", "ecc", "cs"):
        assert psnr(truth, result) > psnr(truth, pixtune.demosaic(mosaic, "BGGR", method=method))


def test_the_papers_features_see_one_colour_each():
    from pixtune.features.table import FEATURE_SETS, FEATURES

    image = np.full((24, 24, 3), 100, np.float32)
    image[..., 2] = photograph(24, 24, colour=False)
    frame = Frame((mosaic_of(image, "GBRG")[None],), BayerContext(units=LinearUnits(), pattern="RGGB", origin=(1, 0)))
    varies = [np.ptp(FEATURES.parse(name).compute(frame)) > 1e-3 for name in FEATURE_SETS["paper-demosaicing"]]
    assert varies == [False, False, True] * 3
