"""Table 1 of Dong, Frosio and Kautz beside ours. With --optimizers, also score against runs of the filter."""

from common import best_time, kodak, machine, mean_score, paper_scores, parser, print_table, timed, with_noise
from matplotlib.figure import Figure
from rivals import opencv

import pixtune

SIGMA = 20
FIXED = {(5, 0.40): "30.06, 0.8952, 0.9417", (9, 0.51): "30.27, 0.8992, 0.9445", (19, 0.49): "30.00, 0.9006, 0.9461"}
LEARNED = {"psnr": "30.80, 0.9056, 0.9480", "ms-ssim": "30.48, 0.9084, 0.9496"}


def rows(training, clean, noisy):
    yield "Noisy input, clipped", "", ", ".join(paper_scores(clean, noisy)), ""
    for (size, strength), printed in FIXED.items():
        results = [pixtune.filters.nlm(image, sigma=SIGMA, patch_size=size, strength=strength) for image in noisy]
        yield f"Patch {size}, strength {strength:.2f}", printed, ", ".join(paper_scores(clean, results)), ""
    call = best_time(opencv, noisy[0], SIGMA)
    for metric, features in (("psnr", "paper-denoising"), ("psnr", None), ("ms-ssim", None)):
        model, seconds = timed(
            pixtune.train, "nlm", training, degrade=f"noise:{SIGMA}", metric=metric, features=features, progress=False
        )
        scores = paper_scores(clean, [model.apply(image, sigma=SIGMA) for image in noisy])
        name = f"Learned for {metric.upper()}, {'its' if features else 'our'} features"
        yield name, LEARNED[metric], ", ".join(scores), f"{seconds:.0f} s = {seconds / call:.0f} OpenCV calls"


def compare_optimizers(training, clean, noisy, path):
    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    for optimizer, runs in (("perturbation", 30), ("perturbation", 300), ("cma-es", 1000), ("nelder-mead", 1000)):
        model = pixtune.train("nlm", training, degrade=f"noise:{SIGMA}", optimizer=optimizer, runs=runs, progress=False)
        axes.plot(*zip(*model.training.curve[1:], strict=True), label=f"{optimizer}, {runs} runs")
        yield optimizer, runs, f"{mean_score(clean, [model.apply(image, sigma=SIGMA) for image in noisy]):.2f}"
    axes.set(xscale="log", xlabel="runs of the filter", ylabel="PSNR on training crops (dB)")
    axes.legend()
    figure.savefig(path, dpi=110)


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--optimizers", metavar="PLOT", help="compare the optimisers instead, and plot them here")
    options = arguments.parse_args()
    training, clean = kodak(options.data)
    noisy = with_noise(clean, SIGMA)
    print(machine())
    if options.optimizers:
        print_table(("Optimiser", "Runs", "Test PSNR"), compare_optimizers(training, clean, noisy, options.optimizers))
    else:
        print_table(("", "Paper: PSNR, SSIM, MS-SSIM", "Ours", "Training"), rows(training, clean, noisy))


if __name__ == "__main__":
    main()
