"""Demosaicing, then denoising, in one pass over the image."""

import math
from dataclasses import dataclass, replace

import numpy as np

from pixtune.core.bayer import BayerContext, pattern_at
from pixtune.core.context import Context, Known
from pixtune.core.types import Array, Maps, Planes
from pixtune.restore.demosaicing import demosaic
from pixtune.tiling.restorer import Restorer


@dataclass(frozen=True, kw_only=True)
class _NoisyContext(BayerContext):
    noise: Context
    """The denoiser's context for the demosaiced image, in the demosaicer's working units."""

    @property
    def colour(self) -> Context:
        return replace(self.noise, shape=(3, *self.shape[1:]), origin=self.origin)


@dataclass(frozen=True)
class Denoised(Restorer):
    """Denoising the four sub-lattices first would lose more detail, and mixing colours first adds noise."""

    demosaicer: Restorer
    denoiser: Restorer

    def measure(self, sample: Array, known: Known) -> Context:
        context = self.demosaicer.measure(sample, known)
        # The quick method leaves much the same noise as the others.
        pieces = (demosaic(piece[0], pattern_at(context), method="fast", workers=1) for piece in sample)
        colour = np.stack([context.units.encode(np.moveaxis(piece, -1, 0)) for piece in pieces])
        return _NoisyContext(**vars(context), noise=self.denoiser.measure(colour, Known()))

    def reach(self, context: Context) -> int | None:
        assert isinstance(context, _NoisyContext)
        first, second = self.demosaicer.reach(context), self.denoiser.reach(context.colour)
        return None if first is None or second is None else first + second

    def align(self, context: Context) -> int:
        assert isinstance(context, _NoisyContext)
        return math.lcm(self.demosaicer.align(context), self.denoiser.align(context.colour))

    def output_channels(self, channels: int) -> int:
        return 3

    def restore(self, planes: Planes, context: Context, workers: int | None) -> tuple[Planes, Maps]:
        assert isinstance(context, _NoisyContext)
        noisy, maps = self.demosaicer.restore(planes, context, workers)
        clean, more = self.denoiser.restore(context.noise.units.encode(noisy), context.colour, workers)
        return context.noise.units.decode(clean), {**maps, **{f"denoise.{name}": more[name] for name in more}}
