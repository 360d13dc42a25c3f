import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from references import denoising as plain
from scenes import frame_of

from pixtune.filters.nlm_filter import Nlm
from pixtune.patches.grid import patch_lattice
from pixtune.patches.groups import GroupSettings, filter_groups
from pixtune.patches.search import nearest_patches

pytestmark = pytest.mark.bounds

shapes = st.tuples(st.sampled_from([1, 3]), st.integers(1, 20), st.integers(1, 40))


@given(shapes, st.sampled_from([5, 17, 21]), st.integers(2, 25))
def test_search_finds_the_nearest_patches(shape, window, count):
    rng = np.random.default_rng(count)
    planes = rng.normal(size=shape).astype(np.float32) * 3
    rows, columns = np.arange(shape[1])[::-9][::-1], np.arange(0, shape[2], 2)
    sides = rng.integers(2, 9, (len(rows), len(columns)))
    found = nearest_patches(planes, rows, columns, sides, window=window, count=count)
    assert not found.down[..., 0].any() and not found.right[..., 0].any()
    padded = plain.mirrored(planes, 30)
    for at in [(0, 0), (-1, -1), (0, len(columns) // 2)]:
        truth = plain.distances(padded, rows[at[0]] + 30, columns[at[1]] + 30, sides[at], window)
        offsets = list(zip(found.down[at], found.right[at], strict=True))
        assert len(set(offsets)) == count
        for expected in (sorted(truth.values())[:count], [truth[offset] for offset in offsets]):
            np.testing.assert_allclose(found.distance[at], expected, rtol=2e-3, atol=0.01)


@pytest.mark.parametrize("shape", [(3, 9, 19), (1, 1, 12), (1, 14, 5)])
def test_nlm_with_maps_equals_the_reference(shape):
    rng = np.random.default_rng(0)
    planes = rng.normal(size=shape) * 1.2
    sides, strengths = rng.choice([3, 5, 9], shape[1:]), rng.uniform(0.3, 1, shape[1:])
    maps = {"patch_size": sides.astype(np.float32), "strength": strengths.astype(np.float32)}
    error = np.abs(Nlm(window=7).run(frame_of(planes), maps) - plain.nlm(planes, sides, strengths, 7))
    # Distances are counted in 64ths, and near ties for the sixteenth place may fall the other way.
    assert np.median(error) < 5e-3 and error.max() < 0.06


@pytest.mark.parametrize(("channels", "side", "count"), [(1, 6, 32), (3, 5, 64), (1, 5, 16), (3, 4, 48)])
def test_group_filter_equals_the_reference(channels, side, count):
    rng = np.random.default_rng(1)
    guide = rng.normal(size=(channels, 13, 17)).cumsum(axis=2).astype(np.float32)
    noisy = guide + rng.standard_normal(guide.shape, np.float32)
    rows, columns = rng.integers(13, size=(5, count)), rng.integers(17, size=(5, count))
    settings = GroupSettings(*rng.uniform(0.3, 1.2, (3, 5)).astype(np.float32))
    arguments = noisy, guide, rows, columns, side, 6, settings
    np.testing.assert_allclose(filter_groups(*arguments), plain.filter_groups(*arguments), atol=2e-3)


@given(shapes, st.floats(1, 8), st.integers(2, 8), st.integers(0, 5), st.integers(0, 50))
def test_the_lattice_covers_every_pixel(shape, step, side, seed, origin):
    rows, columns = patch_lattice(frame_of(np.zeros(shape), origin=(origin, 7)), step, side, seed)
    cover = np.zeros((1, shape[1] + 2 * side, shape[2] + 2 * side))
    for y, x in zip(rows + side, columns + side, strict=True):
        cover[plain.square(y, x, side)] += 1
    assert cover[:, side:-side, side:-side].min() >= 1
