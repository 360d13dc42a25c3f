from dataclasses import dataclass
from itertools import count

import numpy as np
import pytest
from scenes import noisy, photograph
from tunables import SIGMA, Soften, blur, gain, mean_error, roughness, scenes, train

import pixtune
from pixtune import PixtuneError
from pixtune.core.context import Known
from pixtune.metrics import psnr
from pixtune.training.recorruption import Recorruption

FEW = ("variance:3", "detail:1")
BLUR = pixtune.wrap(blur, sigma=SIGMA)


def coefficients(model):
    return model.stages[-1].rule.coefficients.tolist()


@pytest.mark.parametrize("filter", [Soften(), BLUR], ids=["perturbation", "l-bfgs"])
def test_the_seed_alone_decides_the_model(filter):
    first, again, other = (train(filter, runs=10, seed=seed, workers=n) for seed, n in ((1, 1), (1, 3), (2, 1)))
    assert coefficients(first) == coefficients(again) != coefficients(other)


@pytest.mark.parametrize(
    ("optimizer", "runs"),
    [("l-bfgs", 20), ("adam", 40), ("perturbation", 60), ("tiles", 80), ("Nelder_Mead", 120), ("cma-es", 120)],
)
def test_every_optimizer_beats_the_global_setting(optimizer, runs):
    model = train(BLUR, optimizer=optimizer, runs=runs, features=FEW)
    assert model.training.optimizer == optimizer.lower().replace("_", "-")
    assert model.training.kept == "adaptive"
    assert gain(model) > 0.7


@pytest.mark.parametrize(
    ("metric", "optimizer", "least"),
    [("ssim", "l-bfgs", 0.03), ("ms_ssim", "l-bfgs", 0.004), ("fsim", "l-bfgs", 0.01), (mean_error, "tiles", 0.5)],
)
def test_every_metric_is_improved(metric, optimizer, least):
    runs = 40 if callable(metric) else 8
    model = train(BLUR, scenes(176)[:4], degrade="noise:20", metric=metric, features=FEW, runs=runs, global_runs=6)
    assert model.training.optimizer == optimizer
    assert model.training.higher_is_better != callable(metric)
    assert gain(model) > least


def test_the_held_out_score_is_what_apply_earns():
    clean = scenes()
    inputs = [noisy(image, seed=seed) for seed, image in enumerate(clean)]
    model = train(Soften(), inputs, clean, runs=40, sigma=20)
    earned = [
        psnr(truth, model.apply(image, sigma=20).clip(0, 255)) for truth, image in zip(clean, inputs, strict=True)
    ]
    assert min(abs(score - model.training.held_out.adaptive) for score in earned) < 1e-3


def test_a_rule_that_loses_on_held_out_data_is_dropped(caplog):
    image = noisy(np.full((32, 160), 100, np.float32))
    wants_blur = np.indices(image.shape)[0] < 16
    wants_blur[:, 128:] ^= True  # the held-out strip
    target = np.where(wants_blur, 100, image)
    model = train(Soften(), image, target, features=[lambda image: np.indices(image.shape)[0]], runs=60)
    assert model.training.kept == "global"
    assert gain(model) < 0
    assert np.ptp(model.maps(image)["amount"]) == 0
    assert "no better on held-out data" in caplog.text


@pytest.mark.parametrize(("calls", "kept"), [(12, "global"), (400, "adaptive")])
def test_ctrl_c_keeps_the_best_model_so_far(calls, kept, caplog):
    counter = count()

    @dataclass(frozen=True)
    class Interrupted(Soften):
        def run(self, frame, maps):
            if next(counter) == calls:
                raise KeyboardInterrupt
            return super().run(frame, maps)

    record = train(Interrupted(), runs=10_000 if kept == "global" else 200).training
    assert (record.interrupted, record.kept) == (True, kept)
    assert record.held_out.best_global > record.held_out.input
    assert "interrupted" in caplog.text


def test_global_only_finds_the_setting_that_made_the_targets():
    inputs = [image.astype(np.float32) for image in scenes(48)]
    model = train(BLUR, inputs, [blur(image, 1.7) for image in inputs], features=())
    assert model.training.global_setting["sigma"] == pytest.approx(1.7, rel=0.03)
    assert model.training.held_out.adaptive is None


def test_a_filter_without_parameters_is_a_stage():
    first = train(Soften(), features=())
    model = train("earlier:1", after=first)
    assert model.training.held_out.best_global == pytest.approx(first.training.held_out.best_global)
    assert np.array_equal(model.apply(photograph()), first.apply(photograph()))


def test_a_filter_without_features_gets_a_global_setting():
    class Plain(Soften):
        features = ()

    assert train(Plain()).training.kept == "global"


def test_own_features_see_the_whole_image():
    shapes = set()

    def feature(image):
        shapes.add(image.shape)
        return roughness(image)

    model = train(BLUR, features=[feature])
    assert gain(model) > 0.7
    model.apply(noisy(photograph(300, 280)))
    assert shapes == {(96, 96), (300, 280, 3)}


def test_gaps_units_and_a_single_image():
    clean = photograph(128, 256, colour=False) * 1e-6
    image = noisy(clean, 20e-6)
    image[:9] = image[50, 60] = np.nan
    assert gain(train(BLUR, image, clean, features=FEW)) > 0.5


def frames(kind, seed):
    rng = np.random.default_rng(seed)
    clean = scenes(160)
    if kind == "photons":
        return [image / 8 for image in clean], [rng.poisson(image / 8).astype(np.uint16) for image in clean]
    clean = [image + 1000.0 for image in clean]  # beyond white, so that paired training does not clip either
    return clean, [image + 20 * rng.standard_normal(image.shape) for image in clean]


@pytest.mark.parametrize("kind", ["gaussian", "photons"])
@pytest.mark.parametrize("way", ["single", "second frame", "burst"])
def test_training_without_clean_images_matches_pairs_and_knows_its_score(kind, way):
    (clean, inputs), second, third = frames(kind, 0), frames(kind, 1)[1], frames(kind, 2)[1]
    options = {"features": FEW, "data_range": 255, "runs": 15, "global_runs": 8}
    paired = train(BLUR, inputs, [image.astype(float) for image in clean], **options)
    if way == "single":
        model = train(BLUR, inputs, **options, **{"sigma": 20} if kind == "gaussian" else {})
    elif way == "second frame":
        model = train(BLUR, inputs, second, noisy_targets=True, **options)
    else:
        model = train(
            BLUR, [np.stack(burst) for burst in zip(inputs, second, third, strict=True)], bursts=True, **options
        )
    ours, theirs = (
        np.mean([psnr(a, m.apply(b), data_range=255) for a, b in zip(clean, third, strict=True)])
        for m in (model, paired)
    )
    assert ours > theirs - 0.15
    assert model.training.held_out.adaptive == pytest.approx(paired.training.held_out.adaptive, abs=0.5)
    assert "estimate" in model.training.summary()
    assert "estimate" not in paired.training.summary()


def test_counts_are_split_into_independent_halves():
    rng = np.random.default_rng(0)
    image = 100 + 2.5 * rng.poisson(np.linspace(0.2, 3, 400), (1, 400, 400))
    recorruption = Recorruption.of(image[None], Known(gain=2.5, offset=100))
    assert recorruption.photon == (2.5, 100)
    first = recorruption.noisier(image, 1.0, rng)
    second, truth = 2 * image - first, 100 + 2.5 * np.linspace(0.2, 3, 400)
    assert min(first.min(), second.min()) == 100
    assert abs(np.corrcoef((first - truth).ravel(), (second - truth).ravel())[0, 1]) < 0.01


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((blur, scenes()), {}, "pixtune.wrap"),
        (("nlm", []), {}, "no input images"),
        (("nlm", scenes(), scenes()[:2]), {}, "5 inputs but 2 targets"),
        (("nlm", scenes(), scenes(90)), {}, "input 0 has the shape"),
        (("nlm", scenes(), [257 * image.astype(np.uint16) for image in scenes()]), {}, "same units"),
        (("nlm", scenes(), scenes()), {"degrade": "noise:5"}, "only one of"),
        (("nlm", scenes()), {"metric": "ssim"}, "only psnr"),
        (("nlm", scenes()), {"degrade": "fog:1"}, "no degradation"),
        (("nlm", scenes()), {"optimizer": "luck"}, "no optimizer"),
        (("nlm", scenes()), {"bursts": True}, "two or more frames"),
        (("nlm", [np.zeros((9, 9))]), {"degrade": "noise:5"}, "hold data out"),
        (("demosaic", scenes()), {"pattern": "RGGB"}, "only denoising"),
        ((Soften(), scenes(), scenes()), {"optimizer": "lbfgs"}, "knows its slopes"),
        ((Soften(), scenes(), scenes()), {"metric": lambda a, b: np.nan}, "returned NaN"),
        ((Soften(), scenes(), scenes()), {"features": [np.mean]}, "feature mean failed"),
    ],
)
def test_mistakes_are_named(arguments, options, message):
    with pytest.raises(PixtuneError, match=message):
        train(*arguments, **options)
