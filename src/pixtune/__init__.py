"""Classical image restoration with parameters learned per pixel."""

import lazy_loader

__version__ = "0.1.0"

# The exports are listed in __init__.pyi and imported on first use, so that `pixtune --help` loads no Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
