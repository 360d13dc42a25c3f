"""The last stage of a demosaicer: learned steps towards, or away from, cheap second opinions."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from pixtune.core.context import Context
from pixtune.core.errors import PixtuneError
from pixtune.core.frame import Frame
from pixtune.core.ranges import Range
from pixtune.core.types import Array, Maps, Planes
from pixtune.filters.demosaic.base import COLOUR_FEATURES, Demosaicer
from pixtune.filters.demosaic.residual import bilinear
from pixtune.filters.demosaic.sheet import Sheet, choose
from pixtune.filters.demosaic.stencils import separable

_OPINIONS = ("prediction", "corrected", "smooth", "earlier")
_NAMES = [[f"{opinion}.{colour}" for colour in ("red", "green", "blue")] for opinion in _OPINIONS]
_RIDGE = np.float32(3)
_ROUNDING = np.float32(1e-5)  # of a mean square: float32 cannot tell a smaller variance from none
_LEAST_MISFIT = np.float32(0.1)


def _from_other_colours(sheet: Sheet, image: Array) -> Array:
    """Each colour as an affine function of the other two, fitted in 5×5 windows that count by how well they fit."""
    mean = partial(separable, steps=sheet.axes, taps=(0.2,) * 5)
    means = mean(image)
    variances = mean(image * image) - means * means
    ridged = np.maximum(variances, 0) + _RIDGE + _ROUNDING * means * means
    # Each colour's entry is the covariance of the other two.
    across = [
        mean(image[colour - 1] * image[colour - 2]) - means[colour - 1] * means[colour - 2] for colour in range(3)
    ]
    result = np.empty_like(image)
    for colour in range(3):
        first, second = colour - 1, colour - 2
        alone = across[second] / ridged[first], across[first] / ridged[second]
        mutual = across[colour] / ridged[first], across[colour] / ridged[second]
        independence = np.maximum(1 - mutual[0] * mutual[1], _ROUNDING)
        a, b = (alone[0] - mutual[0] * alone[1]) / independence, (alone[1] - mutual[1] * alone[0]) / independence
        weight = 1 / (np.maximum(variances[colour] - a * across[second] - b * across[first], 0) + _LEAST_MISFIT)
        offset = means[colour] - a * means[first] - b * means[second]
        result[colour] = mean(weight * a) * image[first] + mean(weight * b) * image[second] + mean(weight * offset)
        result[colour] /= mean(weight)
    return result


@dataclass(frozen=True)
class Polish(Demosaicer):
    """latest + Σ weight·(opinion − latest), with a weight for each colour that may be negative.

    The opinions are each colour predicted from the other two; that prediction with its residual interpolated;
    the latest result with smoother colours; and the result before it. Features find the latest result and then
    these as candidates.
    """

    name = "polish"

    @property
    def parameters(self) -> Mapping[str, Range]:
        return {name: Range(-1.5, 1.5) for names in _NAMES for name in names}

    @property
    def features(self) -> tuple[str, ...]:
        return (*COLOUR_FEATURES, "colour-roughness", *(f"disagreement:second={layer}" for layer in (1, 2, 4)))

    def reach(self, context: Context) -> int:
        return 0

    def prepare_reach(self, context: Context) -> int:
        return 5

    def prepare(self, frame: Frame) -> Array:
        results = frame.images[1:]
        if not results or len(results[-1]) != 3:
            raise PixtuneError("polish improves another model's result; train it with after=")
        sheet = Sheet.of(frame, self.prepare_reach(frame.context))
        latest = sheet.flatten(results[-1])
        predicted, grey = _from_other_colours(sheet, latest), latest.mean(axis=0)
        opinions = (
            predicted,
            predicted + bilinear(sheet, sheet.samples - predicted),
            grey + separable(latest - grey, sheet.axes, (0.25, 0.5, 0.25)),
        )
        kept = (sheet.to_planes(*choose(sheet.sites, sheet.samples, opinion)) for opinion in opinions)
        return np.stack([results[-1], *kept, results[-2:][0]])

    def run(self, frame: Frame, maps: Maps) -> Planes:
        assert frame.prepared is not None
        latest, result = frame.prepared[0], frame.prepared[0].copy()
        for names, opinion in zip(_NAMES, frame.prepared[1:], strict=True):
            for colour, name in enumerate(names):
                result[colour] += maps[name] * (opinion[colour] - latest[colour])
        return result

    def slopes(self, frame: Frame, maps: Maps, gradient: Planes) -> Maps:
        assert frame.prepared is not None
        slopes = (frame.prepared[1:] - frame.prepared[0]) * gradient
        return dict(zip(self.parameters, slopes.reshape(-1, *frame.shape), strict=True))
