"""The model file: JSON, described in docs/model-file.md."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np
from msgspec import Meta, Struct

from pixtune.core.errors import PixtuneError
from pixtune.core.ranges import Range
from pixtune.filters.blending import Named
from pixtune.io.atomic import replacing
from pixtune.model.quadratic import Quadratic, Scaling, term_count
from pixtune.model.record import Training
from pixtune.model.stage import Stage
from pixtune.model.supplied import Supplied

VERSION = 1
MAX_BYTES = 16 << 20
MAX_STAGES = 32
MAX_FEATURES = 64

_Number = Annotated[float, Meta(ge=-1e30, le=1e30)]


class _Feature(Named):
    low: _Number
    high: _Number
    mean: _Number
    deviation: Annotated[float, Meta(ge=1e-30, le=1e30)]


class _Parameter(Struct, forbid_unknown_fields=True):
    range: Range
    coefficients: list[_Number]


class _Stage(Struct, forbid_unknown_fields=True):
    filter: Named
    features: Annotated[list[_Feature], Meta(max_length=MAX_FEATURES)]
    parameters: dict[str, _Parameter]
    training: Training | None = None


class _Header(Struct):
    format: Literal["pixtune-model"]
    version: Annotated[int, Meta(ge=1)]


class _File(_Header, forbid_unknown_fields=True):
    stages: Annotated[list[_Stage], Meta(min_length=1, max_length=MAX_STAGES)]


def _to_entry(stage: Stage) -> _Stage:
    rule = stage.rule
    return _Stage(
        Named(stage.filter.name, stage.filter.settings()),
        [
            _Feature(feature.name, feature.settings(), **asdict(scaling))
            for feature, scaling in zip(rule.features, rule.scalings, strict=True)
        ],
        {
            name: _Parameter(replace(limits, low=float(limits.low), high=float(limits.high)), row.tolist())
            for (name, limits), row in zip(stage.ranges.items(), rule.coefficients, strict=True)
        },
        stage.training,
    )


def _from_entry(entry: _Stage, supplied: Supplied, folder: Path) -> Stage:
    filter = supplied.filter(entry.filter.name, entry.filter.settings).with_files(folder)
    if entry.parameters.keys() != filter.parameters.keys():
        raise PixtuneError(f"`parameters` must be {list(filter.parameters)}, not {list(entry.parameters)}")
    parameters = {name: entry.parameters[name] for name in filter.parameters}
    terms = term_count(len(entry.features))
    for name, parameter in parameters.items():
        allowed = filter.parameters[name]
        if len(parameter.coefficients) != terms:
            raise PixtuneError(f"`coefficients` of {name} has {len(parameter.coefficients)} numbers, not {terms}")
        if parameter.range.low < allowed.low or parameter.range.high > allowed.high:
            raise PixtuneError(f"`range` of {name} must lie within {allowed.low:g} to {allowed.high:g}")
        if allowed.integer and (not parameter.range.integer or parameter.range.step != allowed.step):
            raise PixtuneError(f"`range` of {name} must keep to whole numbers, {allowed.step} apart")
    for feature in entry.features:
        if feature.low > feature.high:
            raise PixtuneError(f"`low` of the feature {feature.name} is above its `high`")
    rule = Quadratic(
        tuple(supplied.feature(feature.name, feature.settings) for feature in entry.features),
        tuple(Scaling(feature.low, feature.high, feature.mean, feature.deviation) for feature in entry.features),
        np.reshape([parameter.coefficients for parameter in parameters.values()], (-1, terms)),
    )
    return Stage(filter, {name: parameter.range for name, parameter in parameters.items()}, rule, entry.training)


def write_stages(stages: Sequence[Stage], path: str | os.PathLike[str]) -> None:
    text = msgspec.json.encode(_File("pixtune-model", VERSION, [_to_entry(stage) for stage in stages]))
    with replacing(path) as partial:
        for stage in stages:
            stage.filter.save_files(Path(path).parent)
        partial.write_bytes(msgspec.json.format(text, indent=1) + b"\n")


def read_stages(path: str | os.PathLike[str], supplied: Supplied) -> tuple[Stage, ...]:
    try:
        if Path(path).stat().st_size > MAX_BYTES:
            raise PixtuneError(f"a model file may not exceed {MAX_BYTES >> 20} MB")
        content = json.loads(Path(path).read_bytes())
        if (version := msgspec.convert(content, _Header).version) > VERSION:
            raise PixtuneError(f"format version {version} is newer than this pixtune reads ({VERSION}); upgrade it")
        return tuple(
            _from_entry(entry, supplied, Path(path).parent) for entry in msgspec.convert(content, _File).stages
        )
    except OSError as error:
        raise PixtuneError(f"{path}: {error.strerror}") from None
    except (msgspec.ValidationError, PixtuneError) as error:
        raise PixtuneError(f"{path}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise PixtuneError(f"{path}: not a model file, or one that is cut short: {error}") from None
