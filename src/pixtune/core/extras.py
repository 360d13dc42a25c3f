"""Libraries that come with an extra."""

from importlib import import_module
from types import ModuleType

from pixtune.core.errors import PixtuneError

_EXTRAS = {"astropy": "fits", "dask": "dask", "distributed": "dask", "rawpy": "raw", "zarr": "dask"}


def require(name: str) -> ModuleType:
    """Import a library, or say how to install it."""
    try:
        return import_module(name)
    except ImportError:
        raise PixtuneError(f'this needs {name}, which comes with: pip install "pixtune[{_EXTRAS[name]}]"') from None
