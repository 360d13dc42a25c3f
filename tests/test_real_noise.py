"""`denoise` with nothing given."""

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageDraw
from scenes import blurred_noise, noisy, photograph
from skimage import data

import pixtune
from pixtune.core.context import Known
from pixtune.restore.denoising import denoiser
from pixtune.tiling.measuring import context_of

CLEAN = photograph(192, 200, top=20, left=120)

NOISES = {
    "white": lambda clean: noisy(clean),
    "photons": lambda clean: 10.0 * np.random.default_rng(0).poisson(clean / 10),
    "blurred": lambda clean: clean + blurred_noise(clean.shape, 15),
    "jpeg": lambda clean: imagecodecs.jpeg8_decode(
        imagecodecs.jpeg8_encode(np.uint8((clean + blurred_noise(clean.shape, 8)).clip(0, 255)), 85)
    ),
}


def denoise(image, **options):
    return pixtune.denoise(image, method="fast", **options)


def psnr(reference, image):
    return pixtune.metrics.psnr(reference, image, data_range=255)


@pytest.mark.parametrize(("kind", "gain"), [("white", 9), ("photons", 10), ("blurred", 3.5), ("jpeg", 1.5)])
def test_noise_is_removed(kind, gain):
    image = NOISES[kind](CLEAN)
    assert psnr(CLEAN, denoise(image)) > psnr(CLEAN, image) + gain


@pytest.mark.parametrize("clean", [CLEAN, CLEAN[..., 1]], ids=["colour", "grey"])
def test_measuring_white_noise_costs_little(clean):
    image = noisy(clean)
    assert psnr(clean, denoise(image)) > psnr(clean, denoise(image, sigma=20)) - 0.1


def test_the_default_leaves_strongly_correlated_noise_to_the_fast_method():
    image = NOISES["jpeg"](CLEAN)
    assert np.array_equal(pixtune.denoise(image), denoise(image))


@pytest.mark.parametrize("kind", NOISES)
def test_grey_saved_as_colour_gives_the_result_of_grey(kind):
    grey = np.atleast_3d(NOISES[kind](CLEAN))[..., 0]
    np.testing.assert_allclose(denoise(np.dstack([grey] * 3)), np.dstack([denoise(grey)] * 3), atol=0.01)


@pytest.mark.parametrize("kind", NOISES)
@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (16, 1000), (-2, 5)])
def test_units_do_not_matter(kind, scale, shift):
    image = NOISES[kind](CLEAN[:96, :112]).astype(np.float64)
    assert np.abs((denoise(scale * image + shift) - shift) / scale - denoise(image)).max() < 0.05


@pytest.mark.parametrize("read", [0, 1])
def test_the_mean_of_few_photons_is_kept(read):
    rng = np.random.default_rng(0)
    image = rng.poisson(np.kron([[2], [5], [40]], np.ones((160, 160)))) + read * rng.standard_normal((480, 160))
    before, after = (values.reshape(3, 160, 160)[:, 8:-8] for values in (image, denoise(image)))
    assert after.mean(axis=(1, 2)) == pytest.approx(before.mean(axis=(1, 2)), rel=0.01)
    assert (after.std(axis=(1, 2)) < 0.1 * before.std(axis=(1, 2))).all()


@pytest.mark.parametrize("kind", ["white", "photons", "blurred"])
def test_pure_noise_becomes_flat(kind):
    image = NOISES[kind](np.full((160, 160), 30))
    left = (denoise(image) - image.mean()) / image.std()
    assert left.std() < 0.15
    assert np.abs(left).max() < 1


def drawing():
    canvas = Image.new("RGB", (160, 120), "white")
    draw = ImageDraw.Draw(canvas)
    draw.ellipse((90, 50, 150, 110), "teal")
    draw.multiline_text((4, 4), "Sphinx of black quartz,\njudge my vow\n" * 4, "black")
    return np.array(canvas)


@pytest.mark.parametrize(
    "clean",
    [CLEAN, data.gravel()[:256, :256], drawing(), 255 * data.horse(), data.checkerboard()],
    ids=["portrait", "gravel", "drawing", "mask", "chart"],
)
def test_clean_images_come_back_nearly_unchanged(clean):
    assert psnr(clean, denoise(clean)) > 38


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (8, 8), (9, 300), (33, 35, 3), (45, 45), (3, 40, 41)])
@pytest.mark.parametrize("kind", ["photons", "blurred"])
def test_any_shape_is_denoised(shape, kind):
    image = NOISES[kind](np.full(shape, 100)) if np.prod(shape) > 1 else np.ones(shape)
    result = denoise(image)
    assert result.shape == shape
    assert result.std() <= 1.001 * image.std()


@pytest.mark.parametrize("kind", ["white", "photons", "blurred"])
def test_strength_scales_what_is_removed(kind):
    image = NOISES[kind](CLEAN[:96, :112])
    none, *removed = (np.std(denoise(image, strength=strength) - image) for strength in (0, 0.5, 1, 2))
    assert none < 0.01
    assert 1 < removed[0] < removed[1] < removed[2]


@pytest.mark.parametrize("strength", [-1, 11, np.nan])
def test_a_senseless_strength_is_refused(strength):
    with pytest.raises(pixtune.PixtuneError, match="strength"):
        denoise(CLEAN, strength=strength)


def test_a_block_of_the_pyramid_agrees_with_the_whole():
    planes = NOISES["blurred"](photograph(67, 511, colour=False, left=0))[None]
    restorer = denoiser("fast")
    context = context_of(restorer, planes, Known())
    halo, start = restorer.halo(context), 25 * restorer.align(context)
    whole, _ = restorer.restore_block(planes, context, None, 1)
    part, _ = restorer.restore_block(planes[..., start:], context.moved(0, start), None, 1)
    assert context.sigmas
    assert np.abs(part[..., halo:] - whole[..., start + halo :]).max() < 0.02 * 15


def test_a_model_trained_on_white_noise_removes_correlated_noise():
    pieces = [photograph(64, 64, top=top) for top in (0, 100, 200, 300)]
    model = pixtune.train("nlm:step=3", pieces, degrade="noise:20", features=(), progress=False)
    image = NOISES["blurred"](CLEAN)
    assert psnr(CLEAN, model.apply(image)) > psnr(CLEAN, image) + 2.5
