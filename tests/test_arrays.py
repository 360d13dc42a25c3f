"""The array boundary: types, layouts, axes and gaps, for every task."""

from functools import partial

import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from restorers import Box
from scenes import noisy, photograph

import pixtune
from pixtune import PixtuneError
from pixtune.core.arrays import Layout, cast, fill_gaps

TASKS = {
    "denoise": partial(pixtune.denoise, method="nlm"),
    "denoise fast": partial(pixtune.denoise, method="fast"),
    "deblur": partial(pixtune.deblur, psf="gaussian:1", method="tv"),
    "demosaic": partial(pixtune.demosaic, pattern="GRBG", method="fast"),
}
every_task = pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)

SCENE = np.rint(noisy(photograph(48, 56, colour=False) * 4.0 + 500, 50))


def at_each_channel(values, result):
    """Values of the input's shape, for comparing with a result that may have gained colours."""
    return np.broadcast_to(values.reshape(*values.shape, *[1] * (result.ndim - values.ndim)), result.shape)


def rms(values):
    return np.sqrt(np.mean(np.square(values, dtype=float)))


@every_task
@pytest.mark.parametrize(
    ("dtype", "scale"),
    [
        ("uint16", 1),
        ("uint16", 16),
        ("int16", 1),
        ("int32", 1000),
        ("int64", 1),
        ("float32", 1 / 2048),
        ("float32", 1e-9),
        ("float32", 1e-25),
        ("float32", 1e30),
        ("float64", 1e-200),
        ("float64", 1e200),
    ],
)
def test_same_picture_in_any_units(task, dtype, scale):
    result = task((SCENE.astype(float) * scale).astype(dtype))
    assert result.dtype == ("float64" if dtype == "float64" else "float32")
    assert rms(result.astype(float) / scale - task(SCENE)) < 1


def test_integers_too_large_for_float32_give_float64():
    result = TASKS["denoise"](SCENE.astype(np.int64) + 10**12)
    assert rms(result - 10**12 - TASKS["denoise"](SCENE)) < 1


@every_task
def test_any_memory_layout_gives_the_same_pixels(task, tmp_path):
    plain = SCENE.astype(np.uint16)
    np.save(tmp_path / "image.npy", plain)
    variants = [plain.astype(">u2"), np.asfortranarray(plain), plain.repeat(2, 1)[:, ::2], plain[::-1].copy()[::-1]]
    expected = task(plain)
    for variant in (*variants, np.load(tmp_path / "image.npy", mmap_mode="r")):
        np.testing.assert_array_equal(task(variant), expected, strict=True)


@every_task
@pytest.mark.parametrize("gap", [np.nan, np.inf, -np.inf, "mask"])
def test_gaps_stay_and_bias_nothing(task, gap):
    gaps = np.ones(SCENE.shape, bool)
    gaps[4:-3, 6:-5] = False
    gaps[20, 31] = True
    image = np.ma.array(np.where(gaps, 60_000, SCENE), mask=gaps) if gap == "mask" else np.where(gaps, gap, SCENE)
    result = task(image)
    missing = at_each_channel(gaps, result)
    assert np.array_equal(np.ma.getmaskarray(result) | ~np.isfinite(np.ma.getdata(result)), missing)
    np.testing.assert_array_equal(
        np.ma.getdata(result)[missing], at_each_channel(np.ma.getdata(image), result)[missing]
    )
    difference = np.ma.getdata(result)[4:-3, 6:-5] - task(SCENE[4:-3, 6:-5])
    difference = difference[~missing[4:-3, 6:-5]]
    assert abs(difference.mean()) < 2
    assert rms(difference) < 25  # half the noise: a gap is not quite a border


def test_pixels_beside_a_blank_border_are_denoised_like_any():
    image = noisy(np.zeros((256, 64), np.float32), 1)
    image[:, :20] = np.nan
    assert TASKS["denoise"](image)[:, 20].std() < 0.3


def test_gaps_in_a_mosaic_are_filled_from_their_own_colour():
    mosaic = np.tile(np.float32([[1, 2], [3, 4]]), (1, 8, 8))
    gappy = np.where(np.random.default_rng(0).random(mosaic.shape) < 0.6, np.nan, mosaic)
    assert np.array_equal(fill_gaps(gappy, period=2), mosaic)


@every_task
@pytest.mark.parametrize("value", [np.uint8(0), np.uint16(1001), np.float32(0.1), np.float64(-1e-7), np.float32("nan")])
def test_constant_is_returned_unchanged(task, value):
    result = task(np.full((21, 24), value))
    np.testing.assert_array_equal(result, np.full(result.shape, value))


@every_task
def test_stack_is_restored_plane_by_plane(task):
    stack = np.stack([SCENE, SCENE[::-1], SCENE])
    result = task(stack)
    assert np.array_equal(result[0], result[2])
    assert rms(result[1] - task(SCENE[::-1])) < 25  # the noise is measured on all planes
    assert np.array_equal(task(SCENE[None])[0], task(SCENE))


@every_task
def test_dask_chunks_of_odd_size_change_nothing(task):
    image = np.tile(SCENE[:24], 20)
    assert np.abs(task(da.from_array(image, (7, 301))).compute() - task(image)).max() < 1


@pytest.mark.bounds
@every_task
@settings(max_examples=20)
@given(
    planes=st.sampled_from([(), (), (1,), (2, 1)]),
    size=st.tuples(st.sampled_from([1, 2, 3, 7, 17, 45]), st.sampled_from([1, 2, 5, 16, 45])),
    dtype=st.sampled_from(["u1", "i1", ">u2", "i2", "u4", "i8", "f2", ">f4", "f8"]),
    order=st.sampled_from("CF"),
    gaps=st.sampled_from([0, 0.05, 0.9]),
)
def test_awkward_arrays(task, planes, size, dtype, order, gaps):
    rng = np.random.default_rng(0)
    image = rng.integers(100, size=(*planes, *size) if size[1] > 4 else size).astype(dtype, order)
    if image.dtype.kind == "f":
        image[rng.random(image.shape) < gaps] = np.nan
    image.flags.writeable = False
    try:
        result = task(image)
    except PixtuneError:
        assert task.func is not pixtune.denoise
        assert min(size) < 8
        return
    assert result.shape[: image.ndim] == image.shape
    assert np.array_equal(np.isfinite(result), at_each_channel(np.isfinite(image), result))


@pytest.mark.parametrize(
    ("shape", "axis", "roles"),
    [
        ((3, 8, 8), "auto", "L"),
        ((8, 8, 2), "auto", "LL"),
        ((5, 8, 8, 4), "auto", "RGBA"),
        ((8, 8, 3), None, "L"),
        ((3, 8, 8), 0, "RGB"),
        ((4, 8, 8), 0, "LLLL"),
    ],
)
def test_axes(shape, axis, roles):
    assert Layout.of(shape, axis).roles == roles


def test_alpha_passes_through():
    image = np.random.default_rng(0).integers(256, size=(9, 9, 4), dtype=np.uint8)
    result = Box().apply(image)
    assert np.array_equal(result[..., 3], image[..., 3])
    assert np.array_equal(result[..., :3], Box().apply(image[..., :3]))


def test_dtype_rounds_and_saturates():
    assert cast(np.float32([-3, 1.6, 300, np.inf]), np.uint8).tolist() == [0, 2, 255, 255]
    assert cast(np.float32([1e30]), np.int32) > 2e9
    assert cast(np.float64([1e30]), np.int64) > 9e18
    assert Box().apply(np.ma.masked_invalid([[1, np.nan]]), dtype=np.uint8).tolist() == [[1, None]]


@pytest.mark.parametrize(
    ("image", "options", "cause"),
    [
        ([[1, np.nan]], {"dtype": np.uint8}, "NaN"),
        (SCENE, {"dtype": "colour"}, "dtype"),
        (SCENE, {"channel_axis": 2}, "channel_axis"),
        (SCENE, {"workers": 0}, "workers"),
        (SCENE > 0, {}, "bool"),
        (np.ones((0, 5)), {}, "shape"),
        ([[1, 2], [3]], {}, "differ in size"),
    ],
)
def test_refusals(image, options, cause):
    with pytest.raises(PixtuneError, match=cause):
        Box().apply(image, **options)
