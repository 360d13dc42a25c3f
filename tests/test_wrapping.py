import shlex
import shutil
import sys
import time

import numpy as np
import pytest
from references.bilateral import bilateral as plain_bilateral
from scenes import noisy, photograph
from scipy.ndimage import gaussian_filter, median_filter
from tunables import SIGMA, Soften, blur, gain, scenes, train

import pixtune
from pixtune import PixtuneError, Range
from pixtune.core.context import Context, LinearUnits
from pixtune.core.frame import Frame
from pixtune.filters.fixed import FixedParameters
from pixtune.filters.interpolation import Interpolated
from pixtune.filters.program import Program
from pixtune.filters.running import prepared

needs_imagemagick = pytest.mark.skipif(not shutil.which("convert"), reason="ImageMagick is not installed")


def two_way_blur(image, down, across):
    return gaussian_filter(image, (down, across), axes=(0, 1))


STAR = Interpolated.around(pixtune.wrap(two_way_blur, down=SIGMA, across=SIGMA), {"down": 1.0, "across": 0.6})


def run_at(filter, image, **values):
    return FixedParameters(filter, values, filter.parameters).apply(image, sigma=20)


def test_at_a_knot_the_result_is_the_functions_own():
    image = noisy(photograph(30, 41))
    for down in STAR.knots["down"]:
        assert np.allclose(run_at(STAR, image, down=down, across=0.6), two_way_blur(image, down, 0.6), atol=1e-3)


@pytest.mark.bounds
@pytest.mark.parametrize(
    "filter", [STAR, pixtune.blend("earlier:0", STAR), pixtune.blend(STAR, "earlier:0", STAR, per_channel=True)]
)
@pytest.mark.parametrize("shape", [(3, 9, 13), (1, 1, 17)])
def test_slopes_match_finite_differences(filter, shape):
    rng = np.random.default_rng(0)
    image, gradient = rng.standard_normal((2, *shape), np.float32)
    frame = prepared(filter, Frame((image,), Context(units=LinearUnits(), shape=shape)), 1)
    maps = {
        name: limits.at(rng.uniform(0.2, 0.8, shape[1:])).astype(np.float32)
        for name, limits in filter.parameters.items()
    }
    for name, slope in filter.slopes(frame, maps, gradient).items():
        up, down = (filter.run(frame, maps | {name: maps[name] + step}) for step in (1e-3, -1e-3))
        measured = (gradient * (up - down)).sum(axis=0) / 2e-3
        assert np.isclose(slope, measured, rtol=0.02, atol=2e-3).mean() > 0.93  # a few pixels straddle a knot


def test_a_blend_is_the_weighted_mean_of_its_members():
    image, mix = noisy(photograph(20, 30)), pixtune.blend(Soften(), "earlier:0")
    result = run_at(mix, image, **{"weight.soften": 0.6, "weight.earlier": 0.2, "soften.amount": 0.9})
    assert np.allclose(result, 0.75 * run_at(Soften(), image, amount=0.9) + 0.25 * image, atol=1e-2)


def test_a_function_in_a_blend_keeps_the_level_of_photon_counts():
    counts = np.random.default_rng(0).poisson(np.linspace(2, 12, 128), (128, 128)).astype(np.float32)
    mix = pixtune.blend(Soften(), Interpolated.around(pixtune.wrap(blur, sigma=SIGMA), {"sigma": 2.0}))
    values = {"weight.soften": 0, "weight.blur": 1, "soften.amount": 1, "blur.sigma": 2}
    result = FixedParameters(mix, values, mix.parameters).apply(counts, gain=1)
    assert np.abs(result - blur(counts, 2)).mean() < 0.02


def test_two_parameters_beat_either_alone():
    both = train(pixtune.wrap(two_way_blur, down=SIGMA, across=SIGMA))
    for name in ("down", "across"):
        alone = train(pixtune.wrap(two_way_blur, **both.training.global_setting | {name: SIGMA}))
        assert both.training.held_out.adaptive > alone.training.held_out.adaptive + 0.1


def test_a_blend_of_wrapped_functions_beats_its_global_mix():
    median = pixtune.wrap(median_filter, size=Range(1, 5, integer=True, step=2))
    model = train(pixtune.blend(pixtune.wrap(blur, sigma=SIGMA), median), runs=20)
    assert model.training.optimizer == "l-bfgs"
    assert gain(model) > 0.5
    assert set(np.unique(model.maps(noisy(scenes()[0]))["median_filter.size"])) <= {1, 3, 5}


def test_a_function_gets_whole_images_in_the_users_units_and_whole_numbers():
    seen = set()

    def spy(image, size):
        seen.add((image.shape, type(size), 1000 < image.mean() < 1300))
        result, image[:] = blur(image, size / 2), 0
        return result

    model = train(
        pixtune.wrap(spy, size=Range(1, 6, integer=True)), [s + 1000.0 for s in scenes(120)], degrade="noise:20", runs=5
    )
    model.apply(noisy(photograph(300, 290)) + 1000)
    assert seen == {((120, 120), int, True), ((300, 290, 3), int, True)}
    assert gain(model) > 0.3


def test_a_function_that_refuses_floats_gets_the_images_type():
    def picky(image, sigma):
        assert image.dtype == np.uint8
        return blur(image, sigma)

    assert gain(train(pixtune.wrap(picky, sigma=SIGMA), runs=10)) > 0.5


def test_a_function_may_take_maps():
    def soften(image, amount):
        assert amount.shape == image.shape
        return image + amount * (blur(image, 2) - image)

    model = train(pixtune.wrap(soften, amount=Range(0, 1), takes_maps=True, reach=8), runs=60)
    image = noisy(photograph(200, 60, colour=False))
    assert gain(model) > 0.5
    assert np.allclose(model.apply(image), soften(image, model.maps(image)["amount"]), atol=1e-2)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda image, sigma: image if sigma < 3 else 1 / 0, r"sigma=3\.8\d*: ZeroDivisionError"),
        (lambda image, sigma: image * np.nan, "sigma=1: it returned NaN"),
        (lambda image, sigma: image[1:], r"sigma=1: it returned the shape \(95, 96\)"),
        (lambda image, sigma: None, "sigma=1: it returned NoneType"),
    ],
)
def test_a_failing_function_is_named_with_its_setting(function, cause):
    with pytest.raises(PixtuneError, match=cause):
        train(pixtune.wrap(function, sigma=SIGMA))


def test_a_best_setting_at_the_end_of_its_range_is_pointed_out(caplog):
    train(pixtune.wrap(blur, sigma=Range(0.2, 0.4)), features=())
    assert "end of its range" in caplog.text


def python(code, **options):
    return Program(shlex.join([sys.executable, "-S", "-c", code, "{input}", "{output}", "{sigma}"]), **options)


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        (python("import time; time.sleep(60)", timeout=0.3), "did not finish within 0.3 s"),
        (python("raise SystemExit('out of luck')"), "ended with status 1: out of luck"),
        (python("pass"), "wrote nothing"),
        (Program("no-such-program {input} {output} {sigma}"), "cannot start"),
    ],
)
def test_a_failing_program_is_named_with_its_setting(program, cause):
    start = time.monotonic()
    with pytest.raises(PixtuneError, match=f"sigma=1: .*{cause}"):
        train(pixtune.wrap(program, sigma=SIGMA))
    assert time.monotonic() - start < 30


@pytest.mark.parametrize("format", ["png", "tiff"])
def test_a_command_meets_no_shell(tmp_path, format):
    copy = python("import shutil, sys; shutil.copy(*sys.argv[1:3])")
    program = Program(f"{copy.command} ; touch {tmp_path}/a $(touch {tmp_path}/b)", format=format)
    assert np.array_equal(program(photograph(), sigma=1), photograph())
    assert np.allclose(program(noisy(photograph()), sigma=1), noisy(photograph()), atol=0.01)
    assert not list(tmp_path.iterdir())


@needs_imagemagick
@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize("convert", [np.uint8, np.uint16, lambda image: image / 1e4 - 0.01])
def test_imagemagick_gives_values_back_in_their_own_units(convert, colour):
    image = convert(np.dstack([photograph(colour=False)] * 3) if colour else photograph(colour=False))
    result = Program("convert {input} -flip -blur 0x{sigma} {output}")(image, sigma=0.01)
    assert np.allclose(result, image[::-1], atol=np.ptp(image) / 1e4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"function": blur}, "1 to 4 parameters"),
        ({"function": "convert {input} {output}", "sigma": SIGMA}, "needs the field {sigma}"),
        ({"function": "convert {input} {sigma} {radius} {output}", "sigma": SIGMA}, "{radius} is not a parameter"),
        ({"function": blur, "sigma": SIGMA, "reach": -1}, "reach"),
    ],
)
def test_wrap_refuses_mistakes(arguments, message):
    with pytest.raises(PixtuneError, match=message):
        pixtune.wrap(arguments["function"], **{key: value for key, value in arguments.items() if key != "function"})


@pytest.mark.bounds
@pytest.mark.parametrize(("height", "width", "colour"), [(37, 45, True), (1, 19, False), (4, 3, False)])
def test_bilateral_equals_its_definition(height, width, colour):
    image = noisy(photograph(height, width, colour))
    spatial, tonal = np.random.default_rng(0).uniform(0.5, 4, (2, height, width))
    result = pixtune.filters.bilateral(image, sigma=20, spatial_sigma=spatial, range_sigma=tonal, radius=4)
    assert np.allclose(np.atleast_3d(result), plain_bilateral(np.atleast_3d(image), spatial, 20 * tonal, 4), atol=0.02)
