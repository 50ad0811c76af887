"""Live chess prices and title odds."""

from plyodds.api import simulate
from plyodds_common.errors import InputError, PlyoddsError

__all__ = ["InputError", "PlyoddsError", "simulate"]
