"""Filters whose parameters are maps. The functions here run one with parameters of your choice."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
