"""`deblur`, its solver and its command."""

import imagecodecs
import numpy as np
import pytest
import tifffile
from references.deblur import minimise_tv
from scenes import photograph
from scipy import ndimage
from skimage.restoration import richardson_lucy

import pixtune
from pixtune import Frame, PixtuneError, deblur, load_psf
from pixtune.cli.app import run
from pixtune.core.context import Known
from pixtune.filters import TvDeblur, tv_deblur
from pixtune.filters.running import prepared
from pixtune.optics.simulation import camera_shake, star_field

GAUSSIAN = load_psf("gaussian:1.5").kernels[0]
every_method = pytest.mark.parametrize("method", ["auto", "tv", "epll"])


def counts(scene, psf=GAUSSIAN, seed=0):
    light = ndimage.convolve(np.asarray(scene, float), psf.reshape(psf.shape + (1,) * (np.ndim(scene) - 2)))
    return np.random.default_rng(seed).poisson(light).astype(np.float32)


def error_in_decibels(truth, image):
    return 10 * np.log10(np.mean(np.square(truth - image)))


@pytest.mark.bounds
@pytest.mark.parametrize("varying", [False, True])
def test_the_solver_finds_the_minimum(varying):
    psf = np.array([[0, 1, 2, 0, 0], [1, 3, 8, 2, 1], [0, 0, 2, 3, 1]]) / 24
    data = counts(20 + photograph(17, 21, colour=False, top=90, left=190).astype(float), psf).astype(float)
    weight = np.linspace(0.01, 0.05, 21) * np.ones((17, 1)) if varying else 0.02
    # The filter's weight is in units of the noise, which it measures; the reference's is in counts.
    known = {"gain": 1, "offset": 0, "sigma": 0}
    ours = tv_deblur(data, psf, weight=weight * np.sqrt(data.mean()), steps=6000, plain=True, **known)
    assert np.abs(ours - data).max() > 20
    np.testing.assert_allclose(ours, minimise_tv(data, psf, weight), atol=0.5)


def test_the_slopes_match_finite_differences():
    scene = 4.0 * photograph(40, 48, colour=False)
    image, filter = counts(scene)[None], TvDeblur(steps=20, plain=True)
    context = filter.measure(image[None], Known(psf=GAUSSIAN, sigma=20))
    frame = prepared(filter, Frame((context.units.encode(image),), context), 1)
    weight, push = np.full(scene.shape, 0.1, np.float32), np.zeros(scene.shape, np.float32)
    push[10:25, 8:30] = 0.001
    up, down = (filter.run(frame, {"weight": weight + sign * push}) for sign in (1, -1))
    gradient = up - down
    slope = filter.slopes(frame, {"weight": weight}, gradient)["weight"]
    assert (slope * push).sum() == pytest.approx((gradient * (up - down)).sum() / 2, rel=0.05)


def test_many_steps_stay_stable_in_heavy_noise():
    scene = photograph(64, 64, colour=False) / 10
    few, many = (tv_deblur(counts(scene), GAUSSIAN, weight=0.5, steps=steps) for steps in (40, 400))
    assert error_in_decibels(scene, many) < error_in_decibels(scene, few) + 0.2


def test_a_constant_map_is_the_number():
    image = counts(photograph(40, 50, colour=False))
    by_map = tv_deblur(image, GAUSSIAN, weight=np.full(image.shape, 0.2))
    np.testing.assert_array_equal(by_map, tv_deblur(image, GAUSSIAN, weight=0.2))


@pytest.mark.parametrize(("method", "lead"), [("tv", 0.4), ("epll", 1.0), ("auto", 1.0)])
@pytest.mark.parametrize("shaken", [False, True])
@pytest.mark.parametrize("peak", [30, 1024, 60_000])
def test_it_beats_the_best_richardson_lucy(method, lead, shaken, peak):
    psf = camera_shake(15, np.random.default_rng(1)) if shaken else GAUSSIAN
    scene = photograph(128, 128, colour=False, top=60) * (peak / 255)
    image = counts(scene, psf)
    rivals = (richardson_lucy(np.pad(image, 20, "symmetric"), psf, steps, clip=False) for steps in (2, 5, 12, 40))
    best = min(error_in_decibels(scene, rival[20:-20, 20:-20]) for rival in rivals)
    assert error_in_decibels(scene, deblur(image, psf, method=method)) < best - lead


@every_method
@pytest.mark.parametrize("sky", [5, 1000])
def test_stars_keep_their_flux_and_place_and_gain_no_rings(method, sky):
    radii = np.hypot(*np.mgrid[-10:11, -10:11])
    psf = (1 + (radii / 2) ** 2) ** -2.5
    places, fluxes = np.array([[30.3, 31.0], [40.5, 120.7], [121.1, 60.4]]), np.array([2e5, 1e6, 1e7])
    stars = star_field((160, 160), places, fluxes)
    result = deblur(counts(stars + sky, psf / psf.sum()) - sky, psf, method=method)
    for place, flux in zip(places, fluxes, strict=True):
        offsets = np.indices(result.shape) - place[:, None, None]
        near, core = (np.hypot(*offsets) <= radius for radius in (8, 4))
        assert result[near].sum() == pytest.approx(flux, rel=0.01)
        assert np.hypot(*(offsets[:, core] @ result[core])) / result[core].sum() < 0.05
    assert result.min() > -1.5 * np.sqrt(sky)
    assert result[ndimage.distance_transform_edt(stars == 0) > 14].max() < 2 * np.sqrt(sky)


def test_a_faint_star_survives_beside_brilliant_ones():
    places = np.array([[30, 30], [30, 130], [130, 30], [110, 110]])
    stars = star_field((160, 160), places, np.array([3e7, 3e7, 3e7, 3000]))
    result = deblur(counts(stars + 100) - 100, GAUSSIAN)
    assert result[106:115, 106:115].sum() == pytest.approx(3000, rel=0.25)


def test_a_compressed_photograph_is_sharpened_and_not_roughened():
    scene = photograph(160, 160)
    packed = imagecodecs.jpeg8_encode((counts(4.0 * scene) / 4).clip(0, 255).astype(np.uint8), level=85)
    image = imagecodecs.jpeg8_decode(packed)
    before = error_in_decibels(scene.astype(float), image)
    assert error_in_decibels(scene, deblur(image, GAUSSIAN)) < before - 1


@every_method
@pytest.mark.parametrize("level", [0, 0.5, -3e-6])
def test_a_flat_image_stays_flat_to_the_border(method, level):
    flat = np.full((40, 45), level, np.float32)
    np.testing.assert_allclose(deblur(flat, np.triu(np.ones((4, 6))), method=method), flat, rtol=1e-6)


@every_method
@pytest.mark.parametrize("mean", [2, 500])
def test_pure_noise_keeps_its_mean_and_loses_its_grain(method, mean):
    image = counts(np.full((96, 96), mean))
    result = deblur(image, np.ones((5, 5)), method=method)
    assert result.mean() == pytest.approx(image.mean(), rel=0.005)
    assert result.std() < 0.2 * image.std()


@every_method
@pytest.mark.parametrize("noisy", [False, True])
def test_a_square_among_zeros(method, noisy):
    scene = np.pad(np.full((20, 20), 200.0), 22)
    image = counts(scene) if noisy else ndimage.convolve(scene, GAUSSIAN)
    result = deblur(image, GAUSSIAN, method=method)
    assert result.min() >= 0
    assert result.sum() == pytest.approx(image.sum(), rel=0.005)
    assert error_in_decibels(scene, result) < error_in_decibels(scene, image) - 5


@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (4, 1000), (1, -500)])
def test_the_result_follows_the_units(scale, shift):
    image = counts(40 + 4.0 * photograph(colour=False))
    result = (deblur(image * scale + shift, GAUSSIAN) - shift) / scale
    assert np.sqrt(np.mean(np.square(result - deblur(image, GAUSSIAN)))) < 1


def test_each_colour_may_have_its_own_psf():
    scene = 4.0 * photograph()
    psfs = np.dstack([load_psf(f"gaussian:{sigma}:15").kernels[0].astype(float) for sigma in (1.6, 2, 2.6)])
    image = np.dstack([counts(scene[..., channel], psfs[..., channel], channel) for channel in range(3)])
    own, shared = (deblur(image, psf) for psf in (psfs, psfs[..., 1]))
    assert error_in_decibels(scene, own) < error_in_decibels(scene, shared) - 0.5
    for channel in range(3):
        truth = scene[..., channel]
        assert error_in_decibels(truth, own[..., channel]) < error_in_decibels(truth, image[..., channel]) - 3
    with pytest.raises(PixtuneError, match="not RGB"):
        deblur(image[..., 0], psfs)


def test_planes_of_a_stack_are_deblurred_alike_and_gaps_stay():
    plane = counts(4.0 * photograph(64, 80, colour=False))
    stack = np.stack([plane] * 5)
    stack[4, 30, 30] = np.nan
    result = deblur(stack, GAUSSIAN)
    np.testing.assert_array_equal(result[0], result[3])
    np.testing.assert_array_equal(np.isnan(result), np.isnan(stack))


def test_threads_change_nothing_and_tiles_leave_no_seam():
    image = counts(4.0 * photograph(240, 100, colour=False))
    result = tv_deblur(image, GAUSSIAN, sigma=20, workers=1)
    np.testing.assert_array_equal(result, tv_deblur(image, GAUSSIAN, sigma=20, workers=3))
    # The image is cut across its rows, so its transpose is not cut at all.
    np.testing.assert_allclose(result, tv_deblur(image.T, GAUSSIAN, sigma=20).T, atol=1)


def test_a_psf_larger_than_the_image_is_refused():
    with pytest.raises(PixtuneError, match=r"PSF \(17×17\) is larger than the image \(12×40\)"):
        deblur(np.ones((12, 40)), "gaussian:2")


@pytest.mark.parametrize("metric", ["psnr", "ssim", "ms-ssim"])
def test_training_with_the_papers_features(metric):
    clean = [photograph(180, 180, colour=False, top=top, left=left) for top in (0, 200) for left in (100, 280)]
    model = pixtune.train(
        "tv-deblur:steps=16",
        clean,
        degrade="blur:2:7,photons:1024",
        features="paper-deblurring",
        metric=metric,
        runs=12,
        global_runs=6,
        progress=False,
    )
    scores = model.training.held_out
    assert scores.adaptive > scores.input
    assert 0.02 < model.training.global_setting["weight"] < 0.4


def test_the_command(tmp_path, capsys):
    image = counts(40.0 * photograph(colour=False)).astype(np.uint16)
    tifffile.imwrite(tmp_path / "cells.tif", image)
    np.save(tmp_path / "psf.npy", load_psf("gaussian:3").kernels[0])
    command = ["deblur", str(tmp_path / "cells.tif"), "-o", str(tmp_path / "sharp.tif"), "--method", "tv"]

    assert run([*command, "--psf", "gaussian:40"]) == 1
    assert "larger than the image" in capsys.readouterr().err

    assert run([*command, "--psf", str(tmp_path / "psf.npy"), "--psf-oversampling", "2", "--gain", "1"]) == 0
    expected = deblur(image, "gaussian:3", psf_oversampling=2, gain=1, method="tv", dtype=np.uint16)
    np.testing.assert_allclose(tifffile.imread(tmp_path / "sharp.tif"), expected, atol=1)
