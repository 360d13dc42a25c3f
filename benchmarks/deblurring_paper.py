"""Table 3 of Dong, Frosio and Kautz: TV weights trained on the odd Kodak images and scored on the even."""

from common import grey, kodak, paper_scores, parser, print_table
from deblurring import PAPER_PSF, exposed

import pixtune

TRAININGS = (
    ("Global", (), "psnr"),
    ("Global", (), "ms-ssim"),
    ("The paper's features", "paper-deblurring", "psnr"),
    ("The paper's features", "paper-deblurring", "ssim"),
    ("The paper's features", "paper-deblurring", "ms-ssim"),
    ("Default features", None, "psnr"),
)


def rows(data):
    odd, even = ([grey(image) for image in half] for half in kodak(data))
    images = exposed(even, [PAPER_PSF] * len(even), 1024)
    for weight in (0.07, 0.09, 0.11):
        results = [pixtune.filters.tv_deblur(image, PAPER_PSF, weight=weight) for image in images]
        yield "Fixed", "", weight, *paper_scores(even, results)
    for name, features, metric in TRAININGS:
        model = pixtune.train(
            "tv-deblur",
            odd,
            degrade="blur:2:7,photons:1024",
            data_range=255,
            features=features,
            metric=metric,
            progress=False,
        )
        results = [model.apply(image, psf=PAPER_PSF) for image in images]
        weight = f"{model.training.global_setting['weight']:.3f}" if features == () else "a map"
        yield name, metric, weight, *paper_scores(even, results)


if __name__ == "__main__":
    print_table(("Weight", "Trained for", "Value", "PSNR", "SSIM", "MS-SSIM"), rows(parser(__doc__).parse_args().data))
