"""Which of two messages is the later word. Every service decides that here, so all agree."""

from collections.abc import Iterator, Mapping
from typing import TypeVar

from plyodds_common.messages.base import Message
from plyodds_common.messages.pricing import Price

T = TypeVar("T")
PriceOrder = tuple[int, int, bool, int, int, float, float]


def price_order(price: Price) -> PriceOrder:
    """A game's current price is the greatest of those marked `current`, in any order of arrival.

    A later word on the game comes first. Of one position, a deeper search is never given up for
    a shallower one, and at one depth the longer think is the later.
    """
    over = price.result != "*"
    depth = price.nodes, price.thinking
    return price.feed, price.revision, over, price.ply, *depth, price.produced_at.timestamp()


def replaces(price: Price, known: Price | None) -> bool:
    """Whether `price` is its game's current price, given the one that was."""
    return price.current and (known is None or price_order(known) <= price_order(price))


class LatestFeeds(Mapping[str, T]):
    """What a service holds about each event or game, for its latest feed alone."""

    def __init__(self) -> None:
        self._held: dict[str, tuple[int, T]] = {}

    def is_new(self, key: str, message: Message) -> bool:
        """Whether the message's feed is later than any so far, so that `start` is due."""
        return key not in self._held or self._held[key][0] < message.feed

    def start(self, key: str, feed: int, state: T) -> None:
        self._held[key] = feed, state

    def of(self, key: str, message: Message) -> T | None:
        """None unless the message is of the feed that is held."""
        feed, state = self._held.get(key, (None, None))
        return state if feed == message.feed else None

    def drop(self, key: str) -> None:
        self._held.pop(key, None)

    def __getitem__(self, key: str) -> T:
        return self._held[key][1]

    def __iter__(self) -> Iterator[str]:
        return iter(self._held)

    def __len__(self) -> int:
        return len(self._held)
