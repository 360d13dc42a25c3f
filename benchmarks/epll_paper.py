"""Table 2 of Qin and Sheng by its own protocol: 200 components, 8×8, two million BSDS300 patches."""

import numpy as np
from common import grey, machine, mean_score, parser, print_table, read_set, timed, with_noise
from scipy.ndimage import gaussian_filter, laplace

import pixtune
from pixtune.core.context import LinearUnits
from pixtune.filters.epll_filter import Epll
from pixtune.filters.epll_rule import EpllRule, paper_weights
from pixtune.noise.levels import middle_and_contrast
from pixtune.priors.wiener import wiener_pass

IMAGES = {"Barbara": 9, "House": 2, "Man": 11, "Lena": 8, "Boat": 10}
PRINTED = {"Paper, EPLL": (28.55, 32.15, 29.57, 31.52, 29.62), "Paper, adaptive": (28.72, 32.41, 29.71, 31.70, 29.78)}
PLAIN = {"step": 2, "breadth": 48, "scales": 1, "taper": 0}
"""Without our coarse scale and tapered patches."""


def printed_constants(noisy, sigma, prior):
    """Eq. 11–17 as printed, on a scale of 0 to 1 and with averaged patches."""
    y, variance = noisy[None] / 255, (sigma / 255) ** 2
    frame = pixtune.Frame(
        (y,), pixtune.Context(units=LinearUnits(), contrast=middle_and_contrast(y / (sigma / 255))[1])
    )
    u, smoothed = y[0], gaussian_filter(y[0], 1)
    for beta in (1, 2, 3, 4, 5):
        z = (
            wiener_pass(frame, u[None] / variance**0.5, prior, noise=1 / beta, step=2, seed=beta, taper=0)[0]
            * variance**0.5
        )
        fidelity, gradient = paper_weights(u, smoothed, 1, 0.00025 / variance, 30, 80)
        u = u + 0.004 * (fidelity * (y[0] - u) - beta / variance * (u - z) + gradient * laplace(u - smoothed))
    return 255 * u


def rows(clean, training, prior, sigma):
    def learned(filter, **options):
        return pixtune.train(filter, training, degrade=f"noise:{sigma}", progress=False, **options).apply

    restorers = {
        "Plain EPLL": learned(Epll(prior, **PLAIN, learn=())),
        "Printed constants": lambda image, sigma: printed_constants(image, sigma, prior),
        "Fitted rule": learned(EpllRule(prior, **PLAIN), global_runs=80),
        "Learned λ and α": learned(Epll(prior, **PLAIN, learn=("fidelity", "gradient")), runs=160, global_runs=12),
        '`method="epll"`': lambda image, sigma: pixtune.denoise(image, sigma=sigma, method="epll"),
    }
    scores = dict(PRINTED) if sigma == 25 else {}
    for name, restore in restorers.items():
        pairs = zip(clean, with_noise(clean, sigma), strict=True)
        scores[name] = [mean_score([truth], [restore(image, sigma=sigma)]) for truth, image in pairs]
    return [(name, *(f"{score:.2f}" for score in (*row, np.mean(row)))) for name, row in scores.items()]


def main():
    data = parser(__doc__).parse_args().data
    set12 = read_set(data / "set12")
    training = [grey(image).round().astype(np.uint8) for image in read_set(data / "bsds300-train")]
    prior, seconds = timed(pixtune.train_prior, training, components=200, patch_size=8, patches=2_000_000)
    print(f"The prior took {seconds:.0f} s; {machine()}")
    for sigma in (25, 50):
        clean = [set12[number - 1] for number in IMAGES.values()]
        print_table(
            (f"σ {sigma}", *IMAGES, "Mean"), rows(clean, [image[:256, :256] for image in training[::7]], prior, sigma)
        )


if __name__ == "__main__":
    main()
