"""How the hot loop is compiled: without the GIL or the allocator, and cached on disk."""

import hashlib
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

from plyodds_common.settings import load_settings

F = TypeVar("F", bound=Callable[..., Any])

# numba notices a change to a function's own file only, not to what it calls, so the cache is
# named after this file and all that import it.
_SOURCES = [path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))]
_COMPILED = b"".join(source for source in _SOURCES if b"monte_carlo.jit import" in source)
_DIGEST = hashlib.sha256(_COMPILED).hexdigest()[:16]
_SETTINGS = load_settings()
_CACHE = str((_SETTINGS.compiled or _SETTINGS.cache / "numba") / _DIGEST)

# With numba's runtime off, an allocation is a compile error and arrays are not reference counted.
_OPTIONS = {"_nrt": False, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

# A Swiss's state begins with an Olympiad's, so code that is compiled for the one serves the other.
warnings.filterwarnings("ignore", "(?s).*subtype of", numba.NumbaExperimentalFeatureWarning)


def _whole(value: int) -> int:
    return cast(int, np.int64(value))


# numba compiles a function anew for each literal that is passed to it, and these are not literals.
ZERO, ONE = _whole(0), _whole(1)


def compiled(function: F) -> F:
    """For a function that Python calls."""
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _CACHE
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = usual


def inner(function: F) -> F:
    """For a function that only compiled code calls."""
    return cast(F, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def small(function: F) -> F:
    """For an inner function that costs less than the call to it."""
    return cast(F, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))
