"""How a filter names its prior, and how a user's prior travels with a model file."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import msgspec

from pixtune.core.errors import PixtuneError
from pixtune.filters.base import Filter
from pixtune.priors.prior import SHIPPED_DIGEST, Prior, load_prior, shipped_prior

_DIGEST = re.compile(r"[0-9a-f]{64}")


def _beside(folder: Path, digest: str) -> Path:
    return folder / f"prior-{digest[:16]}.npz"


@dataclass(frozen=True)
class PriorFilter(Filter):
    """A filter that reads a patch prior. A model file holds the prior's hash, and a user's own lies beside it."""

    prior: Any = None
    """A `Prior`, the path of one, or None for those that come with pixtune."""

    @cached_property
    def _own(self) -> Prior | None:
        if self.prior in (None, SHIPPED_DIGEST):
            return None
        return self.prior if isinstance(self.prior, Prior) else load_prior(self.prior)

    def prior_for(self, channels: int) -> Prior:
        if self._own is not None and self._own.channels != channels:
            kinds = ("grey", "colour") if channels == 3 else ("colour", "grey")
            raise PixtuneError("the prior is for {} images, but this one is {}".format(*kinds))
        return self._own or shipped_prior(channels)

    def settings(self) -> dict[str, Any]:
        return msgspec.to_builtins(replace(self, prior=self._own.digest if self._own else SHIPPED_DIGEST))

    def save_files(self, folder: Path) -> None:
        if self._own:
            self._own.save(_beside(folder, self._own.digest))

    def with_files(self, folder: Path) -> Self:
        if self.prior == SHIPPED_DIGEST:
            return replace(self, prior=None)
        if not isinstance(self.prior, str) or not _DIGEST.fullmatch(self.prior):
            raise PixtuneError("`prior` must be the hash of a prior")
        path = _beside(folder, self.prior)
        if not path.exists():
            raise PixtuneError(f"its prior, {path.name}, must be in the same folder")
        if (prior := load_prior(path)).digest != self.prior:
            raise PixtuneError(f"{path.name} is not the prior that it was trained with")
        return replace(self, prior=prior)
