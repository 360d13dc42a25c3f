"""Make the README's picture: a noisy crop, the restored crop and a parameter map.

The photograph is `skimage.data.coffee`, by Rachel Michetti, courtesy of Pikolo Espresso Bar (CC0).
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from skimage import data

from pixtune.core.arrays import cast
from pixtune.core.context import Known
from pixtune.metrics import psnr
from pixtune.restore.denoising import METHODS, denoiser

SIGMA = 25
CROP = np.s_[95:335, 200:440]
SIDE, GAP, CAPTION = 480, 16, 64  # in pixels of the picture; a crop's pixel is 2 × 2 of them
MAX_BYTES = 400_000


def draw(panels: dict[str, np.ndarray], map_name: str, values: np.ndarray) -> Figure:
    width, height = 3 * SIDE + 4 * GAP, SIDE + GAP + CAPTION
    figure = Figure((width / 100, height / 100), dpi=100)

    def place(left: float, bottom: float, across: float, up: float):
        return figure.add_axes((left / width, bottom / height, across / width, up / height))

    low, high = np.percentile(values, [1, 99])
    for number, (caption, pixels) in enumerate({**panels, f"Learned {map_name}": values}.items()):
        left = GAP + number * (SIDE + GAP)
        axes = place(left, CAPTION, SIDE, SIDE)
        shown = axes.imshow(pixels, vmin=low, vmax=high, interpolation="nearest")
        axes.set_axis_off()
        figure.text(left / width, 0.4 * CAPTION / height, caption, size=16, color="#1b222b")
    bar = figure.colorbar(shown, place(left + SIDE - 180, CAPTION - 26, 170, 12), orientation="horizontal")
    bar.ax.locator_params(nbins=4)
    bar.ax.tick_params(labelsize=12)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", choices=METHODS, default="auto")
    parser.add_argument("--map", help="the parameter to draw (default: the one that varies most)")
    parser.add_argument("-o", "--output", type=Path, default=Path(__file__).parents[1] / "docs/before-after.jpg")
    options = parser.parse_args()

    clean = data.coffee()
    noisy = cast(clean + SIGMA * np.random.default_rng(0).standard_normal(clean.shape), np.uint8)
    result, maps = denoiser(options.method).run(noisy, Known(), "auto", np.uint8, None, keep_maps=True)
    name = options.map or max(maps, key=lambda name: maps[name][CROP].std() / np.abs(maps[name][CROP]).mean())
    if name not in maps:
        parser.error(f"--map must be one of: {', '.join(maps)}")
    panels = {
        f"{caption}: {psnr(clean[CROP], image[CROP]):.1f} dB": image[CROP]
        for caption, image in (("Noisy", noisy), ("Restored", result))
    }
    figure = draw(panels, name.rpartition(".")[2].replace("_", " "), maps[name][CROP])
    options.output.parent.mkdir(exist_ok=True)
    figure.savefig(options.output, pil_kwargs={"quality": 82, "subsampling": 0, "optimize": True})
    size = options.output.stat().st_size
    print(f"{options.output}: {size // 1000} kB, showing {name} of {', '.join(maps)}")
    if size > MAX_BYTES:
        raise SystemExit(f"that is over {MAX_BYTES // 1000} kB")


if __name__ == "__main__":
    main()
