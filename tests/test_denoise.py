"""The shipped denoisers on white noise."""

import numpy as np
import pytest
from scenes import noisy, photograph
from scipy.ndimage import gaussian_filter

import pixtune
from pixtune.core.gaps import no_data_value
from pixtune.metrics import psnr
from pixtune.restore.denoising import METHODS, denoiser

every_method = pytest.mark.parametrize("method", METHODS)

FLOORS = {
    # (method, colour): PSNR at σ 5, 25 and 75 on a face that no model was trained on
    ("auto", True): (38.9, 31.2, 26.2),
    ("auto", False): (37.5, 29.3, 24.3),
    ("fast", True): (38.4, 30.4, 25.3),
    ("fast", False): (37.2, 28.9, 23.8),
    ("nlm", True): (37.4, 29.2, 23.0),
    ("nlm", False): (36.9, 28.7, 22.4),
    ("epll", True): (38.6, 30.8, 25.9),
    ("epll", False): (37.4, 29.2, 24.1),
}


@pytest.mark.parametrize(("method", "colour"), FLOORS)
def test_quality(method, colour):
    clean = photograph(128, 128, colour, top=60)
    for sigma, floor in zip((5, 25, 75), FLOORS[method, colour], strict=True):
        assert psnr(clean, pixtune.denoise(noisy(clean, sigma), sigma=sigma, method=method).clip(0, 255)) > floor


@every_method
@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (16, 1000), (-1, 255)])
def test_the_result_follows_a_change_of_units(method, scale, shift):
    image = noisy(photograph(48, 56)).astype(float)
    changed = pixtune.denoise(scale * image + shift, sigma=20 * abs(scale), method=method)
    error = np.abs((changed - shift) / scale - pixtune.denoise(image, sigma=20, method=method))
    assert error.mean() < 0.05


@every_method
def test_tiles_leave_no_seam(method):
    image = noisy(photograph(400, 90, colour=False, top=0))
    tiled = pixtune.denoise(image, sigma=20, method=method, workers=2)
    np.testing.assert_array_equal(tiled, pixtune.denoise(image, sigma=20, method=method, workers=1))
    errors = np.square(tiled - photograph(400, 90, colour=False, top=0)).mean(axis=1)
    assert errors[198:202].mean() < 1.5 * errors[180:220].mean()


@pytest.mark.parametrize("method", ["auto", "fast", "epll"])
@pytest.mark.parametrize("peak", [300, 3e4, 3e6])
def test_a_star_far_brighter_than_the_sky_is_kept(method, peak):
    rows, columns = np.indices((200, 200))
    star = peak * np.exp(-((rows - 90.3) ** 2 + (columns - 70.6) ** 2) / 2)
    result = pixtune.denoise(noisy(star, 10), sigma=10, method=method)
    assert np.abs(result - star)[80:100, 60:80].max() < 50 + 1e-5 * peak
    assert result[120:].std() < 1


@pytest.mark.bounds
@every_method
@pytest.mark.parametrize("shape", [(1, 1), (1, 9, 3), (7, 2), (19, 33, 3)])
def test_small_images_keep_their_shape_and_level(method, shape):
    result = pixtune.denoise(noisy(np.full(shape, 100.0), 5), sigma=5, method=method)
    assert result.shape == shape and np.abs(result - 100).max() < 15


@pytest.mark.parametrize(
    ("function", "values"),
    [
        (pixtune.filters.nlm, {"patch_size": 7, "strength": 0.6}),
        (pixtune.filters.epll, {"fidelity": 2, "gradient": 0.1}),
    ],
)
def test_a_constant_map_is_the_number(function, values):
    image = noisy(photograph(40, 50))
    maps = {name: np.full((40, 50), value) for name, value in values.items()}
    np.testing.assert_array_equal(function(image, sigma=20, **maps), function(image, sigma=20, **values))
    with pytest.raises(pixtune.PixtuneError, match="shape"):
        function(image, sigma=20, **{name: values[1:] for name, values in maps.items()})
    with pytest.raises(pixtune.PixtuneError, match="between"):
        function(image, sigma=20, **dict.fromkeys(values, -1))


def test_learned_patches_are_large_on_flat_areas_and_small_at_edges():
    edge = np.where(np.arange(96) < 48, 40.0, 200.0) * np.ones((64, 1))
    sizes = denoiser("nlm").maps(noisy(edge), sigma=20)["patch_size"]
    assert sizes[:, 46:50].mean() + 3 < sizes[:, :30].mean()


def test_a_map_that_a_channel_lacks_is_nan():
    rng = np.random.default_rng(0)
    white = rng.normal(0, 20, (2, 128, 128))
    image = photograph(128, 128, colour=False) + np.stack([white[0], 3 * gaussian_filter(white[1], 1)])
    maps = denoiser("auto").maps(image, channel_axis=0)  # correlated noise gets the one-stage model
    assert np.isfinite(maps["2.trust"][0]).all() and np.isnan(maps["2.trust"][1]).all()


@pytest.mark.parametrize(("fill", "dtype"), [(-9999, "i2"), (0, "u2"), (-1e30, "f8"), (np.finfo("f4").min, "f4")])
def test_a_no_data_border_is_kept_and_misleads_nothing(fill, dtype):
    image = (noisy(photograph(colour=False)) + 5000).astype(dtype)
    gapped = image.astype(float)
    image[:, :20], gapped[:, :20] = fill, np.nan
    result = pixtune.denoise(image, method="fast")
    assert (result[:, :20] == fill).all()
    np.testing.assert_allclose(result[:, 20:], pixtune.denoise(gapped, method="fast")[:, 20:], atol=0.5)


def test_the_ground_between_single_photons_is_data():
    rng = np.random.default_rng(0)
    pulses = (rng.random((96, 96)) < 0.05) * rng.normal(1000, 30, (96, 96))
    assert no_data_value(pulses[None, None]) is None
