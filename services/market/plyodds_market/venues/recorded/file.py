"""A file of Polymarket's messages: Gamma's description of the markets, then books and changes."""

import json
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from plyodds_common.errors import InputError
from plyodds_common.files import read_text
from plyodds_market.model.contracts import Contract, Listing, is_other
from plyodds_market.model.state import News
from plyodds_market.model.updates import BookSnapshot, Update, assets_of
from plyodds_market.settings import MarketSettings
from plyodds_market.venues.polymarket.gamma import GammaEvent, GammaMarket
from plyodds_market.venues.polymarket.wire import (
    NOT_ABOUT_BOOKS,
    PriceHistory,
    first_fault,
    read_update,
)

log = logging.getLogger(__name__)

_MAX_BYTES = 2**30  # once unpacked, as all of it is held in memory
_BETWEEN_MESSAGES = re.compile(r"(?:\s|PING|PONG)*")


@dataclass(frozen=True)
class Recording:
    """What a file says of a venue, and when each thing happened."""

    listings: tuple[Listing, ...]  # as they first stood
    news: list[tuple[datetime, News]]  # in order of time


def read_recording(path: Path, settings: MarketSettings) -> Recording:
    reader, unknown = _RecordingReader(settings), []
    for line, message in _messages(path):
        try:
            if not (isinstance(message, dict) and reader.read(message)):
                unknown.append(line)
        except ValidationError as error:
            raise InputError(f"{path}, line {line}: {first_fault(error)}") from error
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from error
    recording = reader.recording()
    booked = {news.asset for _, news in recording.news if isinstance(news, BookSnapshot)}
    if not booked:
        raise InputError(f"{path} holds no order book or price history in Polymarket's format")
    if not any(c.asset in booked for listing in recording.listings for c in listing.contracts):
        raise InputError(
            f"{path} does not say which team any book is for: add Gamma's reply for the event, "
            'or an "outcome" to each book'
        )
    if unknown:
        log.warning(
            "%s: %d messages are not Polymarket's and were left out; the first is on line %d",
            *(path, len(unknown), unknown[0]),
        )
    return recording


class _RecordingReader:
    def __init__(self, settings: MarketSettings) -> None:
        self._half_spread = Decimal(str(settings.history_spread)) / 2
        self._depth = Decimal(str(settings.history_depth))
        self._listings: dict[str, Listing] = {}
        self._loose: dict[str, Contract] = {}  # by asset: those of no event
        self._news: list[tuple[int, News]] = []  # at times in epoch ms, or 0 if there is none
        self._now = 0
        self._latest: dict[str, int] = {}  # by asset

    def read(self, message: dict[str, Any]) -> bool:
        """False for a message of no kind that we know."""
        if "markets" in message:
            self._list(GammaEvent.model_validate(message).listing())
        elif "clobTokenIds" in message or "positionIds" in message:
            self._loose |= {c.asset: c for c in GammaMarket.model_validate(message).contracts()}
        elif "history" in message:
            self._add_history(PriceHistory.model_validate(message))
        elif update := read_update(message):
            self._add_update(update, str(message.get("outcome") or ""))
        else:
            return message.get("event_type") in NOT_ABOUT_BOOKS
        return True

    def recording(self) -> Recording:
        listings = list(self._listings.values())
        listed = {contract.asset for listing in listings for contract in listing.contracts}
        if loose := tuple(c for asset, c in self._loose.items() if asset not in listed):
            listings.append(_before_the_result(Listing("unnamed", "", loose)))
        start = min((ms for ms, _ in self._news if ms), default=0)
        timed = ((datetime.fromtimestamp((ms or start) / 1000, UTC), n) for ms, n in self._news)
        return Recording(tuple(listings), sorted(timed, key=lambda each: each[0]))

    def _list(self, listing: Listing) -> None:
        listing = _before_the_result(replace(listing, slug=listing.slug or "winner"))
        if listing.slug in self._listings:
            self._news.append((self._now, listing))
        else:
            self._listings[listing.slug] = listing

    def _add_history(self, history: PriceHistory) -> None:
        if history.asset_id is None:
            raise InputError('a price history needs an "asset_id" beside it, to say whose it is')
        for point in history.history:
            prices = point.p - self._half_spread, point.p + self._half_spread
            bids, asks = ({price: self._depth} if 0 < price < 1 else {} for price in prices)
            book = BookSnapshot(history.asset_id, bids, asks, assumed=True)
            self._news.append((1000 * point.t, book))

    def _add_update(self, update: Update, outcome: str) -> None:
        """`outcome` is not Polymarket's: it lets a file's book name its team directly."""
        if isinstance(update, BookSnapshot) and (outcome or not update.asset.isdigit()):
            asset, label = update.asset, outcome or update.asset
            self._loose.setdefault(asset, Contract(asset, label, other=is_other(label)))
        assets = assets_of(update)
        # A snapshot bears the time of its last change, so it can seem older than a delta before it.
        earlier = (self._latest.get(asset, 0) for asset in assets)
        self._now = max(update.venue_time or self._now, *earlier, 0)
        self._latest |= dict.fromkeys(assets, self._now)
        self._news.append((self._now, update))


def _before_the_result(listing: Listing) -> Listing:
    """Gamma's reply may have been saved afterwards, and a replay must not learn from it."""
    contracts = (
        replace(c, open=bool(c.asset) and c.active, payout=None) for c in listing.contracts
    )
    return replace(listing, contracts=tuple(contracts))


def _messages(path: Path) -> Iterator[tuple[int, Any]]:
    """JSON values one after another, on one line each or not; an array is several messages."""
    text, decoder = read_text(path, _MAX_BYTES), json.JSONDecoder()
    if not text.strip():
        raise InputError(f"{path} is empty")
    at = counted = 0
    line = 1
    while (gap := _BETWEEN_MESSAGES.match(text, at)) and gap.end() < len(text):
        line += text.count("\n", counted, gap.end())
        counted = gap.end()
        try:
            value, at = decoder.raw_decode(text, counted)
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, line {error.lineno}: not JSON: {error.msg}") from error
        except (RecursionError, ValueError) as error:
            raise InputError(f"{path}, line {line}: not a message of Polymarket's") from error
        if isinstance(value, dict) and value.keys() <= {"events", "next_cursor", "pagination"}:
            value = value.get("events")  # a page of Gamma's
        for message in value if isinstance(value, list) else [value]:
            yield line, message
