"""Libraries that come with an extra."""

from importlib import import_module
from types import ModuleType

from pixtune.core.errors import PixtuneError

_EXTRAS = {"astropy": "fits", "dask": "dask", "distributed": "dask", "rawpy": "raw", "zarr": "dask"}


def require(name: str) -> ModuleType:
    """Import a library, or say how to install it."""
    package = name.partition(".")[0]
    try:
        return import_module(name)
    except ImportError:
        raise PixtuneError(
            f'this needs {package}, which comes with: pip install "pixtune[{_EXTRAS[package]}]"'
        ) from None
