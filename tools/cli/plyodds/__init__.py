"""Live chess prices and title odds."""

from plyodds.api import price, quote, simulate
from plyodds_common.errors import InputError, PlyoddsError

__all__ = ["InputError", "PlyoddsError", "price", "quote", "simulate"]
