"""A file of Polymarket messages: Gamma's description of the markets, then books and changes."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from plyodds_common.errors import InputError
from plyodds_common.files import read_text
from plyodds_market.wire import GammaEvent, GammaMarket, WireBook, WirePriceChange

Frame = WireBook | WirePriceChange

_BETWEEN_MESSAGES = re.compile(r"(?:\s|PING|PONG)*")


@dataclass(frozen=True)
class Recording:
    outcomes: dict[str, str]  # by asset
    frames: list[tuple[int, Frame]]  # in the order received, each with its time in epoch ms
    synthetic: bool


def read_recording(path: Path) -> Recording:
    outcomes: dict[str, str] = {}
    frames: list[Frame] = []
    synthetic = False
    for line, message in _messages(path):
        try:
            if "markets" in message:
                event = GammaEvent.model_validate(message)
                synthetic |= event.synthetic
                for market in event.markets:
                    outcomes |= market.assets()
            elif "clobTokenIds" in message or "positionIds" in message:
                outcomes |= GammaMarket.model_validate(message).assets()
            elif "price_changes" in message:
                frames.append(WirePriceChange.model_validate(message))
            elif "bids" in message or "asks" in message:
                frames.append(book := WireBook.model_validate(message))
                if book.outcome or not book.asset_id.isdigit():
                    outcomes.setdefault(book.asset_id, book.outcome or book.asset_id)
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"]))
            raise InputError(f"{path}, line {line}: {where}: {first['msg']}") from error
    books = [frame for frame in frames if isinstance(frame, WireBook)]
    if not books:
        raise InputError(f"{path} holds no order book in Polymarket's format")
    if not any(book.asset_id in outcomes for book in books):
        raise InputError(
            f"{path} does not say which team any book is for: add Gamma's reply for the event, "
            'or an "outcome" to each book'
        )
    return Recording(outcomes, _timed(frames), synthetic)


def _timed(frames: list[Frame]) -> list[tuple[int, Frame]]:
    """A snapshot's own time may be older than its neighbours', so time only moves forward."""
    now = next((frame.timestamp for frame in frames if frame.timestamp), 0)
    return [(now := max(now, frame.timestamp or 0), frame) for frame in frames]


def _messages(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """JSON values one after another, on one line each or not; an array is several messages."""
    text, decoder = read_text(path), json.JSONDecoder()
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
        for message in value if isinstance(value, list) else [value]:
            if isinstance(message, dict):
                yield line, message
