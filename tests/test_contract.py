"""What every filter in the table must keep to. A new filter is tested by being listed there."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scenes import photograph

import pixtune
from pixtune.core.frame import Frame, cut
from pixtune.filters.running import prepared, total_reach
from pixtune.filters.table import FILTERS
from pixtune.model.quadratic import logits, to_maps
from pixtune.tiling.measuring import context_of
from pixtune.tiling.restorer import to_working
from pixtune.tiling.tiles import Tile, round_up
from pixtune.training.degrade import degrade

CHAINS = {"demosaic": "mosaic:GRBG", "deblur": "blur:1,photons:500"}
FIRST = {"demosaic": "directional", "deblur": "tv-deblur", "": "nlm:step=3"}
LATER = {"groups", "touch-up", "polish", "conditional-mean", "epll-deblur", "deblur-touch-up"}
BUILT = {"blend": lambda: pixtune.blend("bilateral", "earlier:0")}
NEED_USERS_CODE = {"wrapped", "interpolated"}  # see test_wrapping.py

every_filter = pytest.mark.parametrize("name", sorted(FILTERS.classes.keys() - NEED_USERS_CODE))


@cache
def case(name):
    """A briefly trained model that ends in the filter, an input, and what is known of it."""
    task = FILTERS.classes[name].partition(".")[0] if "." in FILTERS.classes[name] else ""
    chain = CHAINS.get(task, "noise:15")
    model = pixtune.train(
        BUILT[name]() if name in BUILT else name,
        [photograph(40, 40, top=top) for top in (60, 200)],
        degrade=chain,
        runs=2,
        global_runs=0,
        after=case(FIRST[task].partition(":")[0])[0] if name in LATER else None,
        progress=False,
    )
    image, _, known = degrade(photograph(150, 71), chain, np.random.default_rng(0))
    return model, image, known


def frame_and_maps(name):
    """The last stage's frame, before `prepare`, and maps that wander over the middle of each range."""
    model, image, known = case(name)
    planar = np.moveaxis(np.atleast_3d(image), -1, 0)
    context = context_of(model, planar, known, slice(None))
    frame = pixtune.Model(model.stages[:-1]).run_stages(Frame((to_working(planar, context),), context), 1)[0]
    filter = model.stages[-1].filter
    rows, columns = np.indices(frame.shape, np.float32)
    waves = [0.7 * np.sin(rows / 9 + columns / 7 + phase) for phase in range(len(filter.parameters))]
    return filter, frame, to_maps(waves, filter.parameters)


@every_filter
def test_run_gives_finite_planes_and_changes_no_argument(name):
    filter, frame, maps = frame_and_maps(name)
    frame = prepared(filter, frame, 1)
    arguments = [*frame.images, *maps.values(), *([] if frame.prepared is None else [frame.prepared])]
    before = [array.copy() for array in arguments]
    result = filter.run(frame, maps)
    assert result.shape == (3, *frame.shape) and result.dtype == np.float32 and result.flags.c_contiguous
    assert np.isfinite(result).all()
    assert all(map(np.array_equal, arguments, before))


@every_filter
def test_a_tile_with_the_declared_halo_leaves_no_seam(name):
    filter, frame, maps = frame_and_maps(name)
    whole = filter.run(prepared(filter, frame, 1), maps)
    core = slice(round_up(110, filter.align), 150), slice(0, 71)
    tile = Tile.around(core, round_up(total_reach(filter, frame.context), filter.align), frame.shape)
    part = replace(prepared(filter, frame.crop(tile.outer), 1), wanted=tile.inner)
    result = filter.run(part, {key: cut(values, tile.outer) for key, values in maps.items()})
    levels = np.abs(cut(result, tile.inner) - cut(whole, core)) * 255 / np.ptp(whole)
    assert levels.mean() < 0.02 and levels.max() < 2


@every_filter
def test_a_saved_model_gives_the_same_pixels_for_any_workers(name, tmp_path):
    model, image, known = case(name)
    model.save(tmp_path / "model.json")
    loaded = pixtune.load(tmp_path / "model.json")
    np.testing.assert_array_equal(
        loaded.apply(image, workers=1, **vars(known)), model.apply(image, workers=3, **vars(known))
    )
    for stage in loaded.stages[-1:]:
        assert list(stage.ranges) == list(stage.filter.parameters)


@every_filter
def test_declared_slopes_match_finite_differences(name):
    filter, frame, maps = frame_and_maps(name)
    frame = prepared(filter, frame, 1)
    gradient = filter.run(frame, maps) - filter.run(
        frame, {key: values * 0 + values.mean() for key, values in maps.items()}
    )
    slopes = filter.slopes(frame, maps, gradient) if maps else None
    if slopes is None:
        pytest.skip("the filter declares none")
    pushes = {key: 0.03 * (values - values.mean()) for key, values in maps.items()}
    up, down = (filter.run(frame, {key: maps[key] + sign * pushes[key] for key in maps}) for sign in (1, -1))
    predicted = sum((slopes[key] * pushes[key]).sum(dtype=float) for key in maps)
    assert predicted == pytest.approx((gradient * (up - down)).sum(dtype=float) / 2, rel=0.1)


def test_the_rule_is_a_quadratic_in_the_features():
    rng = np.random.default_rng(0)
    features, coefficients = rng.standard_normal((4, 5, 7), np.float32), rng.normal(size=(2, 10))
    first, second = np.triu_indices(4)
    plain = np.tensordot(coefficients, features[first] * features[second], 1)
    np.testing.assert_allclose(logits(features, coefficients), plain, atol=1e-4)
