"""EPLL with λ and α from the formulas of Qin and Sheng (Eq. 11–14), whose constants training fits."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pixtune.core.boxes import gradients, local_variance
from pixtune.core.frame import Frame
from pixtune.core.ranges import Range
from pixtune.core.types import Map, Maps, Planes
from pixtune.filters.epll_filter import Epll, smoothed_input


def paper_weights(
    estimate: Map, smoothed: Map, white: float, k1: Map | float, k2: Map | float, k3: Map | float
) -> tuple[Map, Map]:
    """λ and α. Eq. 12 scales the 3×3 variance by its extremes; here they are 0 and white²/4, so that tiles agree."""
    slope = np.hypot(*gradients(estimate))
    variance = 1 + 254 * np.minimum(local_variance(estimate, 3) / (white**2 / 4), 1)
    fidelity = k1 * (1 + 2 * np.exp(-np.minimum(2 * slope * variance / k2, 30)))
    power = 2 + 2 / (1 + 0.5 * slope**2)
    return fidelity, 1 / (1 + np.minimum(np.hypot(*gradients(smoothed)) / k3, 1e6) ** power)


@dataclass(frozen=True)
class EpllRule(Epll):
    """The maps are made afresh for each pass, from the image on a scale of 0 to 255. k1 and k4 are in 1/σ².

    k4 scales α: Eq. 13 lies between 0 and 1, whatever the units of the other terms.
    """

    name = "epll-rule"

    @property
    def parameters(self) -> Mapping[str, Range]:
        limits = {"k1": (0.1, 2), "k2": (1, 1e5), "k3": (0.1, 300), "k4": (0.003, 3)}
        return {name: Range(low, high, log=True) for name, (low, high) in limits.items()}

    @property
    def start(self) -> Mapping[str, float]:
        return {"k1": 0.9, "k2": 30, "k3": 80, "k4": 0.05}

    @property
    def features(self) -> tuple[str, ...]:
        return ()

    def weights(self, frame: Frame, maps: Maps, estimate: Planes) -> tuple[Map, Map]:
        levels = np.float32(255 / max(frame.context.contrast, 1))
        current, smoothed = (planes.mean(axis=0) * levels for planes in (estimate, smoothed_input(frame)))
        fidelity, gradient = paper_weights(current, smoothed, 255, maps["k1"], maps["k2"], maps["k3"])
        return fidelity, maps["k4"] * gradient
