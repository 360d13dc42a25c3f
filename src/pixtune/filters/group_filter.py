"""Non-local refinement of an earlier stage's result."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from msgspec import Meta

from pixtune.core.colour import from_opponent, to_opponent
from pixtune.core.context import Context
from pixtune.core.frame import Frame
from pixtune.core.lanes import LANES
from pixtune.core.ranges import Range
from pixtune.core.types import Maps, Planes
from pixtune.filters.denoiser import Denoiser
from pixtune.patches.grid import reference_grid
from pixtune.patches.groups import GroupSettings, filter_groups
from pixtune.patches.search import MAX_WINDOW, nearest_patches


@dataclass(frozen=True)
class Groups(Denoiser):
    """Gathers similar patches by the latest result, and Wiener-filters the input with their covariance."""

    name = "groups"
    side: Annotated[int, Meta(ge=4, le=12)] = 6
    count: Annotated[int, Meta(ge=LANES, le=128, multiple_of=LANES)] = 32
    window: Annotated[int, Meta(ge=13, le=MAX_WINDOW)] = 31
    step: Annotated[int, Meta(ge=1, le=8)] = 4

    joint: bool = True
    """Filter a patch's channels as one vector, rather than luminance and chrominances one by one."""

    residual: Annotated[float, Meta(gt=0, le=1)] = 1.0
    """What is filtered is the latest result plus this share of what it removed."""

    @property
    def parameters(self) -> Mapping[str, Range]:
        gains = ("gain",) if self.joint else ("gain", "colour_gain")
        return {
            **dict.fromkeys(gains, Range(0.2, 6, log=True)),
            "trust": Range(0, 1.3),
            "share": Range(0.1, 10, log=True),
        }

    @property
    def start(self) -> Mapping[str, float]:
        return {"trust": 0.85}

    @property
    def features(self) -> tuple[str, ...]:
        return (
            "detail:0:window=7:source=-1",
            "detail:0:window=21:source=-1",
            "coherence:0:source=-1",
            "colour-detail:0:window=7:source=-1",
            "change:9",
            "noise-level",
        )

    def reach(self, context: Context) -> int:
        return self.window + self.side

    def tile_size(self, context: Context) -> int:
        return 384

    def run(self, frame: Frame, maps: Maps) -> Planes:
        guide = to_opponent(frame.source(-1))
        noisy = guide + np.float32(self.residual) * (to_opponent(frame.image) - guide)
        margin = self.window // 2 + self.side
        # Each stage has its own grid, so that their patterns do not add up.
        shifted = replace(frame, context=frame.context.moved(len(frame.images), 2 * len(frame.images)))
        rows, columns = reference_grid(shifted, min(self.step, self.side - 1), margin - self.side // 2)
        sides = np.full((len(rows), len(columns)), self.side)
        found = nearest_patches(guide, rows, columns, sides, window=self.window | 1, count=self.count)
        tops, lefts = [
            part.reshape(-1, self.count) for part in (rows[:, None, None] + found.down, columns[:, None] + found.right)
        ]
        at = {name: values[np.ix_(rows, columns)].ravel() for name, values in maps.items()}
        results = []
        for channels in [slice(0, 3)] if self.joint else [slice(channel, channel + 1) for channel in range(len(guide))]:
            noise = at["colour_gain" if channels.start else "gain"] * self.residual**2
            settings = GroupSettings(noise, at["trust"], at["share"])
            results.append(filter_groups(noisy[channels], guide[channels], tops, lefts, self.side, margin, settings))
        return from_opponent(np.concatenate(results))
