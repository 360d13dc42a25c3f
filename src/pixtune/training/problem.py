"""What an optimiser sees: crops, and the score that some weights earn on them."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from pixtune.core.types import Array, Planes
from pixtune.filters.base import Filter
from pixtune.metrics.base import Metric
from pixtune.metrics.squared_error import mean_squared_error
from pixtune.model.quadratic import logits, to_maps
from pixtune.tiling.threads import run_all
from pixtune.tiling.tiles import Tile, round_up
from pixtune.training.basis import Basis
from pixtune.training.examples import Example
from pixtune.training.pieces import random_window

BATCH_PIXELS = 12 * 96 * 96
_LEAST_CROPS = 4
_LEAST_TRUSTED_ERROR = 0.05  # of the input's variance

Compared = tuple[Array, Array]


def estimated_psnr(error: float, least: float, data_range: float) -> float:
    """An estimate of the error may be zero or less, so below `least` this goes on along its tangent."""
    trusted = max(error, least)
    return 10 * (math.log10(data_range**2 / trusted) + (1 - error / trusted) / math.log(10)) if trusted else math.inf


def true_error(crops: Sequence[Example], pairs: Sequence[Compared]) -> float:
    """The mean squared error of crops of one image, less what a noisy target adds."""
    errors = [
        mean_squared_error(*pair) - (float(crop.noise.excess[crop.frame.core].mean()) if crop.noise else 0)
        for crop, pair in zip(crops, pairs, strict=True)
    ]
    return float(np.average(errors, weights=[target.size for target, _ in pairs]))


def least_error(crop: Example) -> float:
    """On a few crops, an estimate of the error cannot be told from zero below this."""
    return _LEAST_TRUSTED_ERROR * crop.noise.input_variance if crop.noise else 0.0


@dataclass(eq=False)
class Problem:
    """A *run* is one pass of the filter over a batch of crops. Weights are (parameters, basis size)."""

    filter: Filter
    metric: Metric
    examples: Sequence[Example]
    basis: Basis
    rng: np.random.Generator
    workers: int | None

    fixed_batches: int = 2
    """How many batches the fixed crops make."""

    whole: bool = False
    """The fixed crops are the examples themselves, uncut."""

    _standardised: dict[Example, Array] = field(default_factory=dict, init=False)

    @property
    def sign(self) -> int:
        """Optimisers maximise sign · score."""
        return 1 if self.metric.higher_is_better else -1

    def batch(self, times: int = 1) -> list[Example]:
        """Fresh crops, spread evenly over the examples, each with enough halo to behave as in its image."""
        side = round_up(self.metric.crop, self.filter.align)
        count = times * max(BATCH_PIXELS // side**2, _LEAST_CROPS)
        # Small examples are soon seen whole, and more crops of them would tell nothing new.
        count = min(count, sum(math.ceil(example.pixels / side**2) for example in self.examples))
        crops = []
        for number in np.resize(self.rng.permutation(len(self.examples)), count).tolist():
            example = self.examples[number]
            halo = round_up(self.filter.influence(example.frame.context), self.filter.align)
            for _attempt in range(20):
                window = random_window(example.frame.shape, side, self.filter.align, self.rng)
                if not np.isnan(example.target[0, *window]).all():
                    crops.append(example.crop(Tile.around(window, halo, example.frame.shape)))
                    break
        return crops or list(self.examples)

    @cached_property
    def fixed_crops(self) -> list[Example]:
        if self.whole:
            return list(self.examples)
        if not self.metric.pointwise or self.filter.reach(self.examples[0].frame.context):
            return self.batch(self.fixed_batches)
        # Single pixels from all over tell far more than as many neighbours do.
        align = self.filter.align
        side = round_up(math.isqrt(self.fixed_batches * BATCH_PIXELS // len(self.examples)) + 1, align)
        return [
            e if e.pixels <= side**2 or min(e.frame.shape) < align else e.scattered(side, align, self.rng)
            for e in self.examples
        ]

    @cached_property
    def by_image(self) -> list[list[Example]]:
        """The fixed crops, grouped as they are scored."""
        groups = defaultdict(list)
        for crop in self.fixed_crops:
            groups[crop.image].append(crop)
        return list(groups.values())

    def standardised(self, crop: Example) -> Array:
        """The crop's features in this basis. Those of the fixed crops are kept."""
        if crop in self._standardised:
            return self._standardised[crop]
        values = self.basis.standardised(crop)
        if crop in self.fixed_crops:
            self._standardised[crop] = values
        return values

    def logits(self, crop: Example, weights: Array) -> Array:
        return logits(self.standardised(crop), weights @ self.basis.matrix)

    def result(self, crop: Example, values: Array) -> Planes:
        """The filter's result for one plane of logits a parameter."""
        return self.filter.run(crop.frame, to_maps(values, self.filter.parameters))

    def image_score(self, crops: Sequence[Example], pairs: Sequence[Compared]) -> float:
        """One image's score, from what `compared` made of its crops' results."""
        if crops[0].noise:
            return estimated_psnr(true_error(crops, pairs), least_error(crops[0]), crops[0].data_range)
        return self.metric.pooled(pairs, crops[0].data_range)

    def score(self, weights: Array) -> float:
        """The mean score on the fixed crops."""
        crops = self.fixed_crops
        pairs = run_all(lambda crop: crop.compared(self.result(crop, self.logits(crop, weights))), crops, self.workers)
        found = dict(zip(crops, pairs, strict=True))
        return mean_score(
            run_all(lambda own: self.image_score(own, [found[c] for c in own]), self.by_image, self.workers)
        )


def mean_score(scores: Sequence[float]) -> float:
    """A perfect result, whose PSNR is infinite, must leave the mean a number."""
    return float(np.clip(scores, -1e30, 1e30).mean())


@dataclass(eq=False)
class Trace:
    """The learning curve and the best weights so far, which is what Ctrl-C keeps."""

    sign: int
    best: Array
    on_record: Callable[[int, float], None]
    curve: list[tuple[int, float]] = field(default_factory=list)
    _best_score: float = -np.inf

    def record(self, runs: int, weights: Array, score: float) -> None:
        if self.sign * score > self._best_score:
            self.best, self._best_score = weights.copy(), self.sign * score
        self.curve.append((runs, score))
        self.on_record(runs, score)
