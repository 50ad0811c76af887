"""Live chess prices and title odds."""

from plyodds.api import price, simulate
from plyodds_common.errors import InputError, PlyoddsError

__all__ = ["InputError", "PlyoddsError", "price", "simulate"]
