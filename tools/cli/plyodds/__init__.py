"""Live chess prices and title odds."""

from plyodds_common.errors import InputError, PlyoddsError

TYPE_CHECKING = False  # importing typing takes as long as all else here
if TYPE_CHECKING:
    from plyodds.api import fair, portfolio, price, quote, read_journal, simulate, standings

__all__ = [
    "InputError",
    "PlyoddsError",
    "fair",
    "portfolio",
    "price",
    "quote",
    "read_journal",
    "simulate",
    "standings",
]


def __getattr__(name: str) -> object:
    """The API is imported on first use, so that the command can handle Ctrl-C sooner."""
    if name not in __all__:
        raise AttributeError(f"module 'plyodds' has no attribute {name!r}")
    from plyodds import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
