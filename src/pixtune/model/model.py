"""A list of stages, applied in turn."""

import math
import os
from dataclasses import dataclass
from typing import Any

from pixtune.core.context import Context, Known
from pixtune.core.frame import Frame
from pixtune.core.types import Array, Map, Maps, Planes
from pixtune.features.base import WHOLE_IMAGE
from pixtune.model.file import read_stages, write_stages
from pixtune.model.record import Training
from pixtune.model.stage import Stage
from pixtune.model.supplied import Supplied
from pixtune.noise.pyramid import pyramid_align, pyramid_reach, pyramid_restore
from pixtune.tiling.restorer import Restorer


@dataclass(frozen=True, eq=False)
class Model(Restorer):
    """What `train` returns. The last stage's result is the model's."""

    stages: tuple[Stage, ...]

    @property
    def training(self) -> Training | None:
        """How the last stage was trained, with its held-out scores."""
        return self.stages[-1].training

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, whole or not at all."""
        write_stages(self.stages, path)

    @property
    def _needs_white_noise(self) -> bool:
        return all(stage.training is None or stage.training.white_noise for stage in self.stages)

    def measure(self, sample: Array, known: Known) -> Context:
        return self.stages[0].filter.measure(sample, known)

    def reach(self, context: Context) -> int | None:
        if any(stage.filter.tile_size(context) is None or stage.rule.reach >= WHOLE_IMAGE for stage in self.stages):
            return None
        reach = sum(stage.reach(context) for stage in self.stages)
        return pyramid_reach(reach, context) if self._needs_white_noise else reach

    def align(self, context: Context) -> int:
        align = math.lcm(*(stage.filter.align for stage in self.stages))
        return pyramid_align(align, context) if self._needs_white_noise else align

    def output_channels(self, channels: int) -> int:
        return self.stages[-1].filter.output_channels(channels)

    def run_stages(self, frame: Frame, workers: int | None) -> tuple[Frame, Maps]:
        """The frame with every stage's result. With several stages, a map's name starts with its stage's number."""
        maps: dict[str, Map] = {}
        for number, stage in enumerate(self.stages, 1):
            result, used = stage.run(frame, workers)
            frame = frame.with_result(result)
            prefix = f"{number}." if len(self.stages) > 1 else ""
            maps |= {prefix + name: values for name, values in used.items()}
        return frame, maps

    def restore(self, planes: Planes, context: Context, workers: int | None) -> tuple[Planes, Maps]:
        if self._needs_white_noise:
            return pyramid_restore(self._restore_one_scale, planes, context, workers)
        return self._restore_one_scale(planes, context, workers)

    def _restore_one_scale(self, planes: Planes, context: Context, workers: int | None) -> tuple[Planes, Maps]:
        frame, maps = self.run_stages(Frame((planes,), context), workers)
        return frame.images[-1], maps


def load(path: str | os.PathLike[str], filter: Any = None, *, features: Any = None) -> Model:
    """Read a model file. It never imports or runs code, so pass again whatever of yours the model uses.

    Parameters
    ----------
    filter
        The function, command or filter that was trained, or a list if the model has several.
    features
        Your own feature functions or classes.
    """
    return Model(read_stages(path, Supplied(filter, features)))
