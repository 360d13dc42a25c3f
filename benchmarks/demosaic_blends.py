"""Table 2 of Dong, Frosio and Kautz: blends trained on McMaster 1–9 and scored on 10–18."""

from functools import partial

from common import parser, print_table, read_set
from demosaic import score

import pixtune
from pixtune import metrics
from pixtune.core.bayer import mosaic_of

PAPER = ("ecc", "ari:2015", "cs")


def models(images):
    train = partial(pixtune.train, inputs=images, degrade="mosaic:RGGB", holdout=0.1, progress=False)
    for name in PAPER:
        yield name, train(name, inputs=[images[0][:64, :64]])  # nothing to learn
    yield "global weights", train(pixtune.blend(*PAPER), features=())
    for metric in ("psnr", "ssim", "ms-ssim"):
        yield (
            f"the paper's features, for {metric}",
            train(pixtune.blend(*PAPER), features="paper-demosaicing", metric=metric),
        )
    yield "demosaic", (first := train("demosaic"))
    yield "demosaic, then polish", train("polish", after=first)


def rows(data):
    images = read_set(data / "mcmaster")
    for name, model in models(images[:9]):
        results = [model.apply(mosaic_of(image, "RGGB"), pattern="RGGB") for image in images[9:]]
        scores = partial(score, images[9:], results)
        yield name, f"{scores():.2f}", f"{scores(metrics.ssim, downsample=True):.4f}", f"{scores(metrics.ms_ssim):.4f}"


if __name__ == "__main__":
    print_table(["Filter", "PSNR", "SSIM", "MS-SSIM"], rows(parser(__doc__).parse_args().data))
