import numpy as np
import pytest
from scenes import frame_of, noisy, photograph
from scipy.ndimage import generic_filter
from scipy.stats import entropy

from pixtune import PixtuneError
from pixtune.core.boxes import local_variance
from pixtune.features.statistics import local_entropy
from pixtune.features.table import FEATURE_SETS, FEATURES


@pytest.mark.bounds
@pytest.mark.parametrize("shape", [(9, 14), (1, 6), (2, 2)])
@pytest.mark.parametrize("window", [3, 7])
def test_local_statistics_equal_plain_ones(shape, window):
    plane = np.random.default_rng(0).standard_normal(shape, np.float32) + 30_000

    def bits(values):
        return entropy(np.unique(values // 0.5, return_counts=True)[1], base=2)

    for ours, function in ((local_variance(plane, window), np.var), (local_entropy(plane, window, 0.5), bits)):
        np.testing.assert_allclose(
            ours, generic_filter(plane.astype(float), function, window, mode="mirror"), atol=5e-3
        )


@pytest.mark.parametrize(
    "text",
    [*FEATURE_SETS["paper-denoising"], "variance:smoothing=box", "detail:2", "coherence", "colour-detail", "change"],
)
def test_a_feature_reads_no_further_than_it_says(text):
    feature = FEATURES.parse(text)
    clean = np.moveaxis(photograph(70, 70), -1, 0)
    frame = frame_of(noisy(clean) / 20, clean / 20)
    outer = slice(30 - feature.reach, 40 + feature.reach)
    part = feature.compute(frame.crop((outer, outer)))[feature.reach :, feature.reach :][:10, :10]
    np.testing.assert_allclose(part, feature.compute(frame)[30:40, 30:40], atol=1e-4)
    assert part.std() > 0
    assert FEATURES.parse(feature.label) == feature


@pytest.mark.parametrize(
    ("text", "message"), [("varience", "no feature"), ("variance:size=3", "no setting"), ("variance:999", "window")]
)
def test_a_mistyped_feature_is_named(text, message):
    with pytest.raises(PixtuneError, match=message):
        FEATURES.parse(text)
