"""Point spread functions, convolution, and the degradations made with them."""

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scenes import photograph
from scipy import ndimage

from pixtune import PixtuneError, load_psf
from pixtune.optics.convolution import Convolution, blurred
from pixtune.training.degrade import degrade

LOPSIDED = np.array([[0, 1, 0, 0, 0], [1, 2, 9, 3, 1], [0, 0, 2, 0, 1]], float)


def gaussian(sigma, side):
    taps = np.exp(-0.5 * ((np.arange(side) - side // 2) / sigma) ** 2)
    return np.outer(taps, taps) / taps.sum() ** 2


@pytest.mark.bounds
@given(st.integers(1, 24), st.integers(1, 24), st.integers(0, 70), st.integers(0, 70), st.booleans())
def test_blur_is_a_convolution_and_spread_is_its_adjoint(rows, columns, taller, wider, separable):
    rng = np.random.default_rng(0)
    given_psf = np.outer(rng.random(rows), rng.random(columns)) if separable else rng.random((rows, columns))
    psf = load_psf(given_psf).kernels[0]
    image = rng.random((rows + taller, columns + wider), np.float32)
    # An even PSF's centre is size // 2 for SciPy too.
    np.testing.assert_allclose(blurred(image, psf), ndimage.convolve(image, given_psf / given_psf.sum()), atol=2e-5)

    grid = Convolution(psf, image.shape)
    scene, data = rng.random(grid.zeros().shape, np.float32), grid.framed(image)
    assert grid.blur(scene, grid.zeros()) @ data == pytest.approx(scene @ grid.spread(data, grid.zeros()), rel=1e-4)


@pytest.mark.parametrize("suffix", ["npy", "tif", "png", "fits"])
def test_files_give_the_same_psf(tmp_path, suffix):
    path, values = tmp_path / f"bead.{suffix}", (20 * LOPSIDED).astype(np.uint8)
    if suffix == "fits":
        pytest.importorskip("astropy.io.fits").writeto(path, values)
    elif suffix == "png":
        Image.fromarray(values).convert("RGBA").save(path)
    else:
        (np.save if suffix == "npy" else tifffile.imwrite)(path, values)
    np.testing.assert_allclose(load_psf(path).kernels, [LOPSIDED / LOPSIDED.sum()], rtol=1e-6)


@pytest.mark.parametrize("factor", [2, 3, 4])
def test_an_oversampled_psf_is_binned_about_its_centre(factor):
    psf = load_psf(gaussian(1.5 * factor, 16 * factor + 1), factor).kernels[0]
    np.testing.assert_allclose(psf, gaussian(np.sqrt(1.5**2 + 1 / 12), len(psf)), atol=1.5e-3)


def test_the_background_of_a_measured_psf_is_taken_off(caplog):
    bead = 100 + 50_000 * gaussian(2, 33) + np.random.default_rng(0).normal(0, 1, (33, 33))
    assert load_psf(bead).area == pytest.approx(4 * np.pi * 2**2, rel=0.03)
    assert "background" in caplog.text


@pytest.mark.parametrize(
    "psf",
    [np.ones((11, 11)), gaussian(4, 11), (1 + np.hypot(*np.mgrid[-15:16, -15:16]) ** 2 / 9) ** -1.5, np.ones((4, 6))],
    ids=["box", "cut short", "wide wings", "even"],
)
def test_a_true_psf_is_left_alone(psf, caplog):
    np.testing.assert_allclose(load_psf(psf).kernels[0, : len(psf), : psf.shape[1]], psf / psf.sum(), rtol=1e-6)
    assert not caplog.text


def test_a_psf_off_centre_gets_a_message(caplog):
    load_psf(np.roll(gaussian(1, 11), 1, axis=0))
    assert "-1.00 rows" in caplog.text


@pytest.mark.parametrize(
    ("psf", "cause"),
    [
        (np.zeros((5, 5)), "empty"),
        (np.zeros((0, 0)), "empty"),
        (-np.ones((3, 3)), "empty"),
        (np.array([[1, np.nan]]), "not finite"),
        (np.ones((9, 7, 7)), "shape"),
        (np.ones(5), "shape"),
        (None, "needs a PSF"),
        ("gaussian:0", "sigma above 0"),
        ("gaussian:wide", "sigma above 0"),
        ("gaussian:nan", "sigma above 0"),
        ("gaussian:1e9", "up to"),
        ("gaussian:2:6", "odd"),
        ("missing.fits", "missing.fits"),
    ],
)
def test_a_bad_psf_gets_one_line(psf, cause):
    with pytest.raises(PixtuneError, match=cause) as error:
        load_psf(psf)
    assert "\n" not in str(error.value)


def test_blur_and_photons_make_the_papers_input():
    clean = photograph()
    smooth = ndimage.gaussian_filter(clean.astype(float), (2, 2, 0))
    np.testing.assert_allclose(degrade(clean, "blur:2", np.random.default_rng(0))[0], smooth, atol=1e-3)

    noisy, _, known = degrade(clean, "blur:2:7,photons:1024", np.random.default_rng(0))
    assert (known.gain, known.offset, known.psf.size) == (255 / 1024, 0, (7, 7))
    smooth = ndimage.convolve(clean.astype(float), gaussian(2, 7)[..., None])
    assert np.mean((noisy - smooth) ** 2) == pytest.approx(known.gain * smooth.mean(), rel=0.03)
