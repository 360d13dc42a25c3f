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
from pixtune.model.quadratic import logits, to_maps
from pixtune.tiling.threads import run_all
from pixtune.tiling.tiles import Tile, round_up
from pixtune.training.basis import Basis
from pixtune.training.examples import Example, random_window

_BATCH_PIXELS = 12 * 96 * 96
_LEAST_CROPS = 4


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

    _standardised: dict[Example, Array] = field(default_factory=dict, init=False)

    @property
    def sign(self) -> int:
        """Optimisers maximise sign · score."""
        return 1 if self.metric.higher_is_better else -1

    def batch(self, times: int = 1) -> list[Example]:
        """Fresh crops, spread evenly over the examples, each with enough halo to behave as in its image."""
        side = round_up(self.metric.crop, self.filter.align)
        count = times * max(_BATCH_PIXELS // side**2, _LEAST_CROPS)
        if all(max(example.frame.shape) <= side for example in self.examples):
            count = min(count, len(self.examples))
        crops = []
        for number in np.resize(self.rng.permutation(len(self.examples)), count):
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
        context, align = self.examples[0].frame.context, self.filter.align
        if not self.metric.pointwise or self.filter.reach(context):
            return self.batch(self.fixed_batches)
        # Single pixels from all over tell far more than as many neighbours do.
        side = round_up(math.isqrt(self.fixed_batches * _BATCH_PIXELS // len(self.examples)) + 1, align)
        small = [math.prod(e.frame.shape) <= side**2 or min(e.frame.shape) < align for e in self.examples]
        return [
            e if whole else e.scattered(side, align, self.rng) for e, whole in zip(self.examples, small, strict=True)
        ]

    @cached_property
    def by_image(self) -> list[list[Example]]:
        """The fixed crops, grouped as they are scored."""
        groups = defaultdict(list)
        for crop in self.fixed_crops:
            groups[crop.image, crop.data_range].append(crop)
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

    def score(self, weights: Array) -> float:
        """The mean score on the fixed crops."""

        def compare(crop: Example) -> tuple[Array, Array]:
            return crop.compared(self.result(crop, self.logits(crop, weights)))

        by_image = defaultdict(list)
        for crop, pair in zip(self.fixed_crops, run_all(compare, self.fixed_crops, self.workers), strict=True):
            by_image[crop.image, crop.data_range].append(pair)
        scores = run_all(lambda key: self.metric.pooled(by_image[key], key[1]), by_image, self.workers)
        return self.mean(scores)

    @staticmethod
    def mean(scores: Sequence[float]) -> float:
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
