"""What the shipped denoisers' maps add over the best global setting that their training found (even Kodak)."""

from dataclasses import replace

import numpy as np
from common import kodak, mean_score, parser, print_table, with_noise

from pixtune import Model
from pixtune.model.quadratic import Quadratic
from pixtune.restore.denoising import METHODS
from pixtune.restore.shipped import shipped_model


def global_stage(stage):
    fractions = np.array(
        [[limits.fraction(stage.training.global_setting[name])] for name, limits in stage.ranges.items()]
    )
    fractions = fractions.clip(1e-6, 1 - 1e-6)
    return replace(stage, rule=Quadratic((), (), np.log(fractions / (1 - fractions))))


def rows(clean, sigma=20):
    noisy = with_noise(clean, sigma)
    for method in METHODS:
        learned = shipped_model(f"denoise-{method}-colour")
        models = Model(tuple(map(global_stage, learned.stages))), learned
        before, after = (mean_score(clean, [model.apply(image, sigma=sigma) for image in noisy]) for model in models)
        yield method, f"{before:.2f}", f"{after:.2f}", f"{after - before:+.2f}"


if __name__ == "__main__":
    print_table(("σ 20", "Best global", "Learned maps", "Gain"), rows(kodak(parser(__doc__).parse_args().data)[1]))
