"""The store's keys. A key's kind, and not its spelling, decides how long its value is kept."""

from enum import Enum, auto
from typing import Literal, NamedTuple

SnapshotName = Literal[
    "forecast", "projection", "status", "markets", "prices", "candidates", "signals", "portfolio"
]


class KeyKind(Enum):
    """What a key holds."""

    SNAPSHOT = auto()  # the latest messages, which users read; written again if Redis loses them
    SAVED = auto()  # private work that is kept until it is replaced
    CACHE = auto()  # private work that is dropped when it has lain unused


class Key(NamedTuple):
    """A place in the store: its name in Redis, and what it holds."""

    name: str
    kind: KeyKind


def snapshot_key(event: str, name: SnapshotName) -> Key:
    return Key(_name(event, name), KeyKind.SNAPSHOT)


def saved_key(event: str, name: str) -> Key:
    return Key(_name(event, name), KeyKind.SAVED)


def cache_key(event: str, name: str) -> Key:
    # Users are told that keys under `analyses:` are private and expire, whatever they hold.
    return Key(_name(event, f"analyses:{name}"), KeyKind.CACHE)


def _name(event: str, name: str) -> str:
    return f"plyodds:v1:{event}:{name}"
