"""Measuring noise."""

import json

import numpy as np
import pytest
import tifffile
from commands import refusal, succeeds
from hypothesis import given
from hypothesis import strategies as st
from scenes import blurred_noise, noisy, photograph
from scipy.fft import dctn
from scipy.ndimage import gaussian_filter
from skimage import data

from pixtune.core.context import Known
from pixtune.noise.description import describe, measure_noise
from pixtune.noise.line import Line
from pixtune.noise.spectra import HIGHEST, LOWEST, Spectra
from pixtune.noise.stabilise import StabilisingUnits
from pixtune.noise.white import white_sigma


def scene(colour=False):
    return photograph(256, 320, colour, top=0, left=60).astype(np.float32)


def counts(peak=100, gain=2, read=5, offset=0):
    rng, photons = np.random.default_rng(0), peak * gaussian_filter(photograph(512, 512, False, 0, 0) / 255, 1) ** 2
    return gain * rng.poisson(photons) + read * rng.standard_normal(photons.shape) + offset


def measured(image):
    [noise] = measure_noise(image)
    return noise


def sample_of(image):
    return np.moveaxis(np.atleast_3d(image), -1, 0)[None].astype(np.float32)


def test_spectra_are_those_of_the_cosine_transform():
    patch = noisy(photograph(8, 8))
    spectra, squares = Spectra.of(sample_of(patch)), dctn(patch, axes=(0, 1), norm="ortho") ** 2
    ring = np.add.outer(range(8), range(8))
    assert spectra.means[:, 0] == pytest.approx(patch.mean(axis=(0, 1)))
    assert spectra.energies[:, 0, HIGHEST] == pytest.approx(squares[ring >= 11].mean(axis=0), rel=1e-4)
    difference = dctn(patch - patch.mean(axis=2, keepdims=True), axes=(0, 1), norm="ortho") ** 2
    assert spectra.chrominance[0, LOWEST] == pytest.approx(1.5 * difference[(ring == 1) | (ring == 2)].mean(), rel=1e-3)


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize("sigma", [10, 50])
def test_white_noise_is_found_white(colour, sigma):
    image = noisy(scene(colour), sigma)
    noise = measured(image)
    assert (noise.white, noise.gain) == (True, 0)
    assert noise.sigma == pytest.approx(sigma, rel=0.04)
    assert white_sigma(sample_of(image)) == pytest.approx(sigma, rel=0.15)


@pytest.mark.parametrize("shape", [(1, 400), (400, 1), (7, 60), (12, 12, 3), (24, 24), (45, 45)])
def test_small_images_are_measured(shape):
    assert measured(noisy(np.zeros(shape))).sigma == pytest.approx(20, rel=0.25)


def test_white_sigma_passes_over_gaps_and_blanks():
    image = noisy(np.zeros((128, 128)))
    image[:40], image[:, :9] = 0, np.nan
    assert white_sigma(sample_of(image)) == pytest.approx(20, rel=0.1)
    assert white_sigma(np.ones((1, 1, 9, 9))) == white_sigma(np.full((1, 1, 9, 9), np.nan)) == 0


def with_hot_pixels(image):
    return np.where(np.random.default_rng(1).random(image.shape) < 0.005, 60000, image)


def with_gaps(image):
    return np.where(np.random.default_rng(1).random(image.shape) < 0.01, np.nan, image)


@pytest.mark.parametrize(
    "damage",
    [
        lambda image: (image + 0.6 * scene() - 60).clip(0, 255).round().astype(np.uint8),
        lambda image: np.pad(image, 100),
        lambda image: np.pad(image, 100, constant_values=np.nan),
        lambda image: 16 * np.round(image / 16),
        with_hot_pixels,
        with_gaps,
    ],
    ids=["clipped", "blank border", "NaN border", "quantised", "hot pixels", "gaps"],
)
def test_damage_does_not_mislead(damage):
    noise = measured(damage(noisy(scene())))
    assert noise.sigma == pytest.approx(20, rel=0.08)
    assert noise.white


@pytest.mark.parametrize(("peak", "read", "offset"), [(5, 2, 0), (100, 5, 0), (100, 5, 400), (1000, 20, 100)])
def test_gain_and_read_noise_are_recovered(peak, read, offset):
    noise = measured(counts(peak, 2, read, offset))
    assert noise.gain == pytest.approx(2, rel=0.1)
    assert noise.read_noise(offset) == pytest.approx(read, rel=0.1)


def test_pixels_without_photons_are_not_taken_for_clipping():
    photons = np.kron([[0.05, 0.05], [0.05, 5]], np.ones((128, 128)))
    noise = measured(np.random.default_rng(0).poisson(photons).astype(np.uint8))
    assert (noise.gain, noise.constant) == pytest.approx((1, 0), abs=0.1)


def test_a_known_gain_is_kept():
    noise = describe(sample_of(counts()), Known(gain=2))
    assert (noise.gain, noise.read_noise()) == (pytest.approx(2), pytest.approx(5, rel=0.1))


def test_channels_with_their_own_noise_get_their_own_lines():
    image = scene(colour=True) + noisy(np.zeros((256, 320, 3)), 1) * [10, 30, 20]
    assert [np.sqrt(line(100)) for line in measured(image).lines] == pytest.approx([10, 30, 20], rel=0.1)


def test_a_stack_gets_one_description_a_channel():
    stack = np.random.default_rng(0).normal(size=(5, 2, 64, 64)) * np.reshape([3, 30], (2, 1, 1))
    assert [noise.sigma for noise in measure_noise(stack, channel_axis=1)] == pytest.approx([3, 30], rel=0.1)


@pytest.mark.parametrize("colour", [False, True])
def test_blurred_noise_is_measured_near_its_size(colour):
    noise = measured(scene(colour) + blurred_noise(scene(colour).shape))
    assert not noise.white
    assert noise.sigma == pytest.approx(10, rel=0.25)
    assert (np.diff(noise.scales, axis=0) > 0).all()


def test_drawn_noise_is_like_the_measured():
    rng, real = np.random.default_rng(0), blurred_noise((256, 256, 3))
    drawn = measured(real).draw(np.zeros((3, 256, 256)), rng)
    assert drawn.std() == pytest.approx(10, rel=0.15)
    assert np.corrcoef(drawn[..., 1:].ravel(), drawn[..., :-1].ravel())[0, 1] == pytest.approx(np.exp(-1 / 4), abs=0.1)
    assert measured(counts()).draw(np.full((1, 200, 200), 100), rng).var() == pytest.approx(225, rel=0.1)


@given(st.sampled_from([0, 1e-6, 0.1, -0.1, 5, -5]), st.floats(1, 100), st.floats(-50, 50))
def test_stabilising_loses_no_value(gain, constant, middle):
    values = np.linspace(-100, 100, 256).reshape(1, 16, 16)
    units = StabilisingUnits.fitted(values[None], (Line(gain, constant, 0.5),), middle)
    exact = StabilisingUnits(units.roots, units.biases, unit=3, removed=0)
    assert exact.decode(exact.encode(values), np.float64) == pytest.approx(values, abs=1e-3)


def test_stabilising_is_the_anscombe_transform():
    photons = np.arange(64.0).reshape(1, 8, 8)
    units = StabilisingUnits.fitted(photons[None], (Line(1, 0, 0),), 0)
    assert units.encode(photons) == pytest.approx(2 * np.sqrt(photons + 3 / 8) - 2 * np.sqrt(3 / 8), abs=1e-5)


def test_the_command_prints_and_plots(tmp_path):
    tifffile.imwrite(tmp_path / "counts.tif", counts(offset=100).round().astype(np.uint16))
    [facts] = json.loads(succeeds("noise", tmp_path / "counts.tif", "--offset", 100, "--json").out)
    assert (facts["white"], facts["gain"], facts["read_noise"]) == pytest.approx((True, 2, 5), rel=0.1)
    printed = succeeds("noise", tmp_path / "counts.tif", "--plot", tmp_path / "chart.PNG").out
    assert f"gain         {facts['gain']:.4g}" in printed
    assert (tmp_path / "chart.PNG").read_bytes().startswith(b"\x89PNG")
    assert "exists" in refusal("noise", tmp_path / "counts.tif", "--plot", tmp_path / "chart.PNG")
    assert "itself" in refusal("noise", tmp_path / "chart.PNG", "--plot", tmp_path / "chart.PNG", "--overwrite")
    assert ".svg" in refusal("noise", tmp_path / "counts.tif", "--plot", tmp_path / "chart.txt")


def test_the_command_lists_the_scales_of_correlated_noise(tmp_path):
    tifffile.imwrite(
        tmp_path / "photo.tif", np.float32(data.coffee() + blurred_noise((400, 600, 3))), photometric="rgb"
    )
    lines = succeeds("noise", tmp_path / "photo.tif").out.splitlines()
    assert lines[0].split() == ["kind", "correlated"]
    assert [(line.split()[0], len(line.split())) for line in lines[-2:]] == [("luminance", 5), ("chrominance", 5)]
