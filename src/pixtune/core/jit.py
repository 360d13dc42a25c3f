"""The only place that names Numba's options."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Never "nnan" or "ninf": they make isnan() false, also in callees.
_FAST_MATH = {"contract", "nsz", "arcp"}


def _compile(function: Function, fast_math: set[str]) -> Any:
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": fast_math}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # nowhere to write a cache
        return numba.njit(**options)(function)


def kernel(function: Function) -> Function:
    """Compile a serial loop on first use. It releases the GIL, so tiles can run on threads."""
    return _compile(function, _FAST_MATH)


def summing_kernel(function: Function) -> Function:
    """A kernel whose float sums may be reordered, which lets them vectorise."""
    return _compile(function, _FAST_MATH | {"reassoc"})
