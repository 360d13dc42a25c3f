"""A patch prior and its .npz file."""

import hashlib
import os
import zipfile
import zlib
from collections.abc import Mapping
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from pixtune.core.errors import PixtuneError
from pixtune.core.types import Array
from pixtune.io.atomic import replacing
from pixtune.priors.mixture import Mixture
from pixtune.tiling.threads import serial_blas

VERSION = 1
MAX_BYTES = 512 << 20
MAX_SIDE = 12
SHIPPED = Path(__file__).with_name("shipped")
SHIPPED_DIGEST = "2c8155f0702011954e929f19ccafb07786d7d038a80e840028bc937be8879d36"
"""The SHA-256 of the grey and colour priors' digests. Users' models name it, so these priors must stay."""

_TYPES = {"weights": "<f4", "vectors": "<f2", "variances": "<f4", "tail": "<f4"}


class Prior:
    """What patches of clean images look like, in units of their image's contrast.

    A patch is scored under the few `coarse` Gaussians first. The likeliest names a row of `shortlists`,
    which lists the `fine` components with the most useful first. A prior is made from its file's arrays,
    so it gives the same pixels before and after saving.
    """

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._arrays = dict(arrays)
        if (version := int(arrays["version"].item())) > VERSION:
            raise PixtuneError(f"format version {version} is newer than this pixtune reads ({VERSION}); upgrade it")
        self.side, self.channels = (int(number) for number in arrays["shape"])
        if not 2 <= self.side <= MAX_SIDE or self.channels not in (1, 3):
            raise PixtuneError(f"`shape` must be a side of 2 to {MAX_SIDE} and 1 or 3 channels")
        self.fine, self.coarse = self._mixture("fine"), self._mixture("coarse")
        self.shortlists = arrays["shortlists"].astype(np.int64)
        counts = len(self.coarse.weights), len(self.fine.weights)
        if self.shortlists.shape != counts or (np.sort(self.shortlists) != np.arange(counts[1])).any():
            raise PixtuneError("each row of `shortlists` must list every fine component once")

    @classmethod
    def of(cls, fine: Mixture, coarse: Mixture, shortlists: Array) -> "Prior":
        arrays = {"version": VERSION, "shape": [fine.side, fine.channels], "shortlists": shortlists}
        stored = {name: np.array(values, "<i4") for name, values in arrays.items()}
        for level, mixture in (("fine", fine), ("coarse", coarse)):
            stored |= {f"{level}_{name}": getattr(mixture, name).astype(kind) for name, kind in _TYPES.items()}
        return cls(stored)

    def _mixture(self, level: str) -> Mixture:
        weights, vectors, variances, tail = (
            self._arrays[f"{level}_{name}"].astype(np.float32, order="C") for name in _TYPES
        )
        count, rank = variances.shape
        size = self.side**2 * self.channels
        if vectors.shape != (count, rank, size) or not weights.shape == tail.shape == (count,) or not 0 < rank < size:
            raise PixtuneError(f"the shapes of the {level} arrays do not agree")
        if not (np.isfinite(vectors).all() and all(((a > 0) & (a < np.inf)).all() for a in (weights, variances, tail))):
            raise PixtuneError(f"the {level} arrays must be finite, with weights and variances above zero")
        # Half precision leaves the vectors a thousandth from orthonormal, which one Newton step repairs.
        vectors += (0.5 * np.eye(rank, dtype=np.float32) - 0.5 * (vectors @ vectors.mT)) @ vectors
        return Mixture(self.side, self.channels, weights, vectors, variances, tail)

    @cached_property
    def digest(self) -> str:
        """The SHA-256 of the contents, by which a model file names its prior."""
        return hashlib.sha256(b"".join(self._arrays[name].tobytes() for name in sorted(self._arrays))).hexdigest()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an .npz file, whole or not at all."""
        with replacing(path) as partial, partial.open("wb") as file:
            np.savez(file, allow_pickle=False, **self._arrays)


def load_prior(path: str | os.PathLike[str]) -> Prior:
    """Read a prior that `Prior.save` wrote."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise PixtuneError(f"a prior may not exceed {MAX_BYTES >> 20} MB")
        with np.load(path, allow_pickle=False) as arrays, serial_blas():
            return Prior(arrays)
    except OSError as error:
        raise PixtuneError(f"{path}: {error.strerror}") from None
    except PixtuneError as error:
        raise PixtuneError(f"{path}: {error}") from None
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError, MemoryError) as error:
        raise PixtuneError(f"{path}: not a pixtune prior, or a damaged one: {error}") from None


@cache
def shipped_prior(channels: int) -> Prior:
    """The prior that comes with pixtune, for grey (1) or colour (3)."""
    return load_prior(SHIPPED / f"{'colour' if channels == 3 else 'grey'}.npz")
