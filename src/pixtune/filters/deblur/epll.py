"""Deblurring under the patch prior of EPLL (Zoran and Weiss), by half-quadratic splitting."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from pixtune.core.frame import Frame
from pixtune.core.ranges import Range
from pixtune.core.types import Array, Maps
from pixtune.filters.deblur.base import Refiner
from pixtune.filters.deblur.solver import Deconvolution
from pixtune.filters.prior_filter import PriorFilter
from pixtune.optics.context import blur_context
from pixtune.priors.wiener import wiener_pass

_LEAST_ROOT = 0.5


def _stabilised(scene: Array, gain: float) -> tuple[Array, Array]:
    """The scene on a scale where noise of variance 1 + gain·scene is even, and the size of that noise.

    Below the least root the scale is linear, so that it has an inverse everywhere.
    """
    root = np.sqrt(np.maximum(1 + gain * scene, _LEAST_ROOT**2))
    curved = np.maximum(scene, (_LEAST_ROOT**2 - 1) / gain)
    return 2 * curved / (1 + root) + (scene - curved) / _LEAST_ROOT, root


def _unstabilised(values: Array, gain: float) -> Array:
    curved = np.maximum(values, 2 * (_LEAST_ROOT - 1) / gain)
    return curved * (1 + gain / 4 * curved) + (values - curved) * _LEAST_ROOT


@dataclass(frozen=True)
class EpllDeblur(Refiner, PriorFilter):
    """Each pass deconvolves with a pull towards the scene so far, then Wiener-filters its patches.

    `pull` sets how little of the data gets in, and `smoothing` how hard patches are filtered.
    It is made to follow `tv-deblur`, whose result it keeps beside bright points and on the sky between them.
    """

    name = "epll-deblur"
    passes: Annotated[int, Meta(ge=1, le=32)] = 4
    steps: Annotated[int, Meta(ge=1, le=1000)] = 14
    """Of the solver, in each pass."""

    fall: Annotated[float, Meta(ge=1, le=16)] = 2.0
    """The noise that the first pass assumes, over that of the last."""

    @property
    def parameters(self) -> Mapping[str, Range]:
        return {"pull": Range(0.03, 2, log=True), "smoothing": Range(0.15, 8, log=True)}

    @property
    def start(self) -> Mapping[str, float]:
        return {"pull": 0.16, "smoothing": 1.0}

    @property
    def features(self) -> tuple[str, ...]:
        return ("detail:1:source=-1", "detail:2:window=13", "coherence:1:source=-1", "local-noise", "noise-level")

    def solve(self, channels: Sequence[Deconvolution], frame: Frame, maps: Maps) -> None:
        context, prior = blur_context(frame.context), self.prior_for(len(channels))
        gain = max(float(np.mean([line.gain for line in context.lines])), 1e-6)
        steps = round(self.steps * context.effort)
        # What deconvolution leaves is more than the data's noise where there is more to recover.
        last = float(np.clip(context.contrast / 30, 0.2, 9))
        scene = frame.source(-1)
        root = _stabilised(scene, gain)[1]
        for number, noise in enumerate(last * np.geomspace(self.fall**2, 1, self.passes)):
            for channel, anchor, size in zip(channels, scene, root, strict=True):
                channel.follow(anchor, maps["pull"] / (float(noise) * size * size), steps)
            even, root = _stabilised(np.stack([channel.scene for channel in channels]), gain)
            seed = len(frame.images) * self.passes + number
            even = wiener_pass(frame, even, prior, noise=float(noise), gain=maps["smoothing"], seed=seed)
            scene = _unstabilised(even, gain)
        for channel, plane in zip(channels, scene, strict=True):
            channel.move_to(plane)
