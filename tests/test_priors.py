import hashlib

import numpy as np
import pytest
from references import denoising as plain
from scenes import frame_of, noisy, photograph
from sklearn.mixture import GaussianMixture

import pixtune
from pixtune.cli.app import run
from pixtune.filters.epll_filter import Epll
from pixtune.filters.epll_solver import follow_gradients
from pixtune.patches.grid import patch_lattice
from pixtune.priors import em
from pixtune.priors.prior import SHIPPED, SHIPPED_DIGEST, shipped_prior
from pixtune.priors.scoring import Choices, Search
from pixtune.priors.wiener import wiener_pass


def small_prior(colour, **options):
    images = [photograph(200, 200, colour, top, 100) for top in (0, 200)]
    return pixtune.train_prior(images, components=5, patch_size=4, patches=3000, progress=False, **options)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_em_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    half = np.vstack([rng.normal(size=(size, 9)) @ rng.normal(size=(9, 9)) for size in (200, 400, 600)])
    data = em.Patches(2 * len(half), 3, 1)
    data.rows[:] = np.vstack([half, -half])  # symmetry keeps scikit-learn's means at zero, as ours are
    data.rows -= data.rows.mean(axis=1, keepdims=True)
    labels = np.tile(rng.integers(3, size=len(half)), 2)
    ours = em.maximise(data, Choices(np.arange(len(labels)), labels, np.ones(len(labels), np.float32)), 3, 8, 1)
    basis = np.linalg.svd(np.ones((1, 9)))[2][1:].T
    start = {"weights_init": ours.weights, "precisions_init": np.linalg.inv(basis.T @ ours.covariances() @ basis)}
    theirs = GaussianMixture(3, max_iter=30, tol=0, means_init=np.zeros((3, 8)), **start)
    theirs.fit(data.rows.astype(float) @ basis)
    for _ in range(30):
        ours = em.maximise(data, em.expect(data, ours, labels, rng, 1), 3, 8, 1)
    np.testing.assert_allclose(ours.weights, theirs.weights_, atol=1e-3)
    np.testing.assert_allclose(basis.T @ ours.covariances() @ basis, theirs.covariances_, atol=0.05)
    np.testing.assert_allclose(np.sort(ours.weights), [1 / 6, 2 / 6, 3 / 6], atol=0.02)


@pytest.mark.bounds
@pytest.mark.parametrize(("colour", "height", "width"), [(True, 21, 18), (False, 1, 30), (False, 3, 2)])
def test_a_wiener_pass_equals_the_reference(colour, height, width):
    prior = small_prior(colour)
    image = noisy(photograph(height, width, colour)) / 30
    frame = frame_of(np.moveaxis(np.atleast_3d(image), -1, 0), contrast=8.0)
    ours = wiener_pass(frame, frame.image, prior, step=2, search=Search(5, tolerance=0), taper=0)
    places = patch_lattice(frame, 2, 4, 0)
    truth = plain.wiener_pass(frame.image, *places, 4, prior.fine.weights, 64 * prior.fine.covariances(), 1)
    np.testing.assert_allclose(ours, truth, atol=2e-3)


@pytest.mark.bounds
def test_the_gradient_step_solves_its_equation():
    rng = np.random.default_rng(0)
    mixed, smoothed = rng.standard_normal((2, 1, 5, 6), np.float32)
    weight, alpha = rng.uniform(2, 5, (5, 6)).astype(np.float32), rng.uniform(0, 1, (5, 6)).astype(np.float32)
    unit = np.eye(30).reshape(5, 6, 30)
    down, across = (np.diff(unit, axis=axis).reshape(-1, 30) for axis in (0, 1))
    stiffness = down.T * alpha[:-1].ravel() @ down + across.T * alpha[:, :-1].ravel() @ across
    truth = np.linalg.solve(
        np.diag(weight.ravel()) + stiffness, (weight * mixed).ravel() + stiffness @ smoothed.ravel()
    )
    np.testing.assert_allclose(follow_gradients(mixed, weight, smoothed, alpha).ravel(), truth, atol=5e-3)


def test_the_shipped_priors_are_those_that_models_name():
    digests = shipped_prior(1).digest + shipped_prior(3).digest
    assert hashlib.sha256(digests.encode()).hexdigest() == SHIPPED_DIGEST
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 10e6


def test_fitting_is_repeatable_for_any_workers():
    assert (
        small_prior(False, workers=1).digest
        == small_prior(False, workers=2).digest
        != small_prior(False, seed=1).digest
    )


def test_a_users_prior_travels_with_the_model(tmp_path):
    clean = [photograph(colour=False, top=top) for top in (0, 200)]
    model = pixtune.train(
        Epll(small_prior(False), betas=(1,)), clean, degrade="noise:20", runs=2, global_runs=0, progress=False
    )
    model.save(tmp_path / "model.json")
    image = noisy(clean[0])
    np.testing.assert_array_equal(
        pixtune.load(tmp_path / "model.json").apply(image, sigma=20), model.apply(image, sigma=20)
    )
    with pytest.raises(pixtune.PixtuneError, match="prior is for grey"):
        model.apply(photograph(), sigma=20)
    (beside,) = tmp_path.glob("*.npz")
    small_prior(False, seed=1).save(beside)
    with pytest.raises(pixtune.PixtuneError, match="not the prior"):
        pixtune.load(tmp_path / "model.json")
    beside.unlink()
    with pytest.raises(pixtune.PixtuneError, match="same folder"):
        pixtune.load(tmp_path / "model.json")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": np.array(2)}, "version 2 is newer"),
        ({"fine_tail": np.zeros(5)}, "above zero"),
        ({"shortlists": np.full((5, 5), 99)}, "shortlists"),
        ({"fine_vectors": np.zeros((5, 2, 2))}, "do not agree"),
        ({"shape": np.array([{}])}, "not a pixtune prior"),
    ],
)
def test_a_damaged_prior_is_named(tmp_path, change, message):
    path = tmp_path / "prior.npz"
    small_prior(False).save(path)
    np.savez(path, **{**dict(np.load(path)), **change})
    with pytest.raises(pixtune.PixtuneError, match=f"prior.npz: .*{message}"):
        pixtune.load_prior(path)


def test_the_command_fits_a_prior(tmp_path, capsys):
    pixtune.io.write(tmp_path / "in" / "colour.png", photograph())
    pixtune.io.write(tmp_path / "in" / "grey.png", photograph(colour=False))
    command = [
        "train-prior",
        str(tmp_path / "in"),
        "-o",
        str(tmp_path / "prior.npz"),
        "--components=3",
        "--patches=999",
    ]
    assert run(command) == 1
    assert "grey.png: grey and colour" in capsys.readouterr().err
    assert run([*command, "--grey"]) == 0
    assert pixtune.load_prior(tmp_path / "prior.npz").fine.vectors.shape == (3, 63, 64)
