import numpy as np
import pytest
from references import metrics as plain
from scenes import noisy, photograph
from scipy.ndimage import gaussian_filter
from skimage import data
from skimage.metrics import peak_signal_noise_ratio, structural_similarity
from tunables import blur

from pixtune import PixtuneError, metrics
from pixtune.metrics.feature_similarity import Fsim
from pixtune.metrics.squared_error import mean_squared_error
from pixtune.metrics.structural import Ssim
from pixtune.metrics.table import METRICS, as_metric

FUNCTIONS = [metrics.psnr, metrics.ssim, metrics.ms_ssim, metrics.fsim]


def their_ssim(reference, image, **options):
    wang = {"gaussian_weights": True, "use_sample_covariance": False, "data_range": 255}
    return structural_similarity(reference.astype(float), image.astype(float), **wang | options)


@pytest.mark.bounds
@pytest.mark.parametrize(("height", "width", "colour"), [(11, 11, False), (139, 13, True), (150, 67, False)])
def test_psnr_and_ssim_equal_scikit_image(height, width, colour):
    clean = photograph(height, width, colour)
    image = noisy(clean)
    assert metrics.psnr(clean, image) == pytest.approx(
        peak_signal_noise_ratio(clean.astype(float), image.astype(float), data_range=255), abs=1e-4
    )
    assert metrics.ssim(clean, image) == pytest.approx(
        their_ssim(clean, image, channel_axis=-1 if colour else None), abs=2e-5
    )


def test_ssim_can_average_blocks_first():
    clean = data.camera()
    image = noisy(clean)
    expected = their_ssim(plain.halved(clean), plain.halved(image))
    assert metrics.ssim(clean, image, downsample=True) == pytest.approx(expected, abs=2e-5)


def test_ms_ssim_equals_its_definition():
    clean = photograph(181, 199, colour=False)
    assert metrics.ms_ssim(clean, noisy(clean)) == pytest.approx(plain.ms_ssim(clean, noisy(clean), 255), abs=2e-5)


@pytest.mark.parametrize(
    ("clean", "with_noise", "with_blur"),
    [
        (photograph(), 0.82046, 0.88881),
        (photograph(95, 113, False), 0.75400, 0.88576),
        (data.astronaut(), 0.93179, 0.95154),
    ],
    ids=["colour", "odd grey", "averaged"],
)
def test_fsim_equals_an_independent_implementation(clean, with_noise, with_blur):
    """The figures are those of piq 0.8.0, whose YIQ matrix has one more digit than the authors'."""
    assert metrics.fsim(clean, noisy(clean).clip(0, 255)) == pytest.approx(with_noise, abs=2e-4)
    assert metrics.fsim(clean, blur(clean.astype(np.float32), 1.5)) == pytest.approx(with_blur, abs=2e-4)


@pytest.mark.parametrize("metric", [*METRICS.values(), Ssim(2), Fsim(3)], ids=lambda metric: metric.name)
@pytest.mark.parametrize("channels", [1, 3])
def test_gradient_matches_finite_differences(metric, channels):
    clean = np.moveaxis(photograph(178, 181), -1, 0)[:channels].astype(np.float32)
    image = noisy(clean, 10)
    gradient = metric.gradient(clean, image, 255, mean_squared_error(clean, image))
    for direction in (gradient, clean - image, gaussian_filter(gradient, (0, 2, 2))):
        step = (0.3 * direction / np.abs(direction).max()).astype(np.float32)
        change = metric.score(clean, image + step, 255) - metric.score(clean, image - step, 255)
        # FSIM's gradient shares out the slope of a median.
        assert (gradient * step).sum() == pytest.approx(change / 2, rel=0.1 if metric.name == "fsim" else 0.01)


@pytest.mark.parametrize("metric", FUNCTIONS)
def test_scores_follow_the_units_and_ignore_alpha(metric):
    clean = photograph(176, 180)
    image, score = noisy(clean), metric(clean, noisy(clean))
    assert metric(clean / 255e6, image / 255e6, data_range=1e-6) == pytest.approx(score, rel=1e-4)
    assert metric(*(np.dstack([array, array[..., 0]]) for array in (clean, image))) == pytest.approx(score)
    assert metric(clean, noisy(clean, 30)) < score < metric(clean, clean)


@pytest.mark.parametrize("metric", FUNCTIONS)
def test_a_gap_barely_moves_a_score(metric):
    clean = photograph(176, 180, colour=False)
    image = noisy(clean)
    score, image[5, 7] = metric(clean, image), np.nan
    assert metric(clean, image) == pytest.approx(score, rel=1e-3)


@pytest.mark.parametrize("metric", FUNCTIONS[1:])
def test_equal_flat_images_score_one(metric):
    flat = np.full((176, 176), 7, np.uint8)
    assert metric(flat, flat) == pytest.approx(1)


@pytest.mark.parametrize("metric", FUNCTIONS)
def test_mistakes_are_named(metric):
    with pytest.raises(PixtuneError, match="data_range"):
        metric(np.ones((200, 200)), np.ones((200, 200)))
    with pytest.raises(PixtuneError, match="shape"):
        metric(photograph(), photograph(95))


def test_a_function_gets_the_options_that_it_has_and_its_direction_is_found():
    clean = np.moveaxis(photograph(), -1, 0).astype(np.float32)
    theirs = as_metric(structural_similarity).for_training(clean, 255, clean.shape)
    expected = structural_similarity(clean, noisy(clean), data_range=255, channel_axis=0)
    assert theirs.higher_is_better
    assert theirs.score(clean, noisy(clean), 255) == pytest.approx(expected)
    assert not as_metric(lambda a, b: np.abs(a - b).max()).for_training(clean, 255, clean.shape).higher_is_better
    with pytest.raises(PixtuneError, match="higher or lower"):
        as_metric(lambda a, b: 1).for_training(clean, 255, clean.shape)
