"""A file of the venues' own JSON messages: what is listed, then books and changes."""

import json
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from plyodds_common.errors import InputError
from plyodds_common.files import read_text
from plyodds_market.model.updates import BookSnapshot
from plyodds_market.settings import MarketSettings
from plyodds_market.venues.kalshi.recorded import KalshiReader
from plyodds_market.venues.polymarket.recorded import PolymarketReader
from plyodds_market.venues.recorded.recording import Recorder
from plyodds_market.venues.recorded.recording import Recording as Recording
from plyodds_market.venues.wire import first_fault

log = logging.getLogger(__name__)

_MAX_BYTES = 2**30  # once unpacked, as all of it is held in memory
_ON_A_PAGE = {"events", "next_cursor", "pagination", "cursor", "milestones"}
_BETWEEN_MESSAGES = re.compile(r"(?:\s|PING|PONG)*")


def read_recording(path: Path, settings: MarketSettings) -> Recording:
    recorder, unknown = Recorder(), []
    readers = KalshiReader(recorder, settings), PolymarketReader(recorder, settings)
    for line, message in _messages(path):
        try:
            if not (isinstance(message, dict) and any(each.read(message) for each in readers)):
                unknown.append(line)
        except ValidationError as error:
            raise InputError(f"{path}, line {line}: {first_fault(error)}") from error
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from error
    for reader in readers:
        reader.finish()
    recording = recorder.recording()
    booked = {news.asset for _, news in recording.news if isinstance(news, BookSnapshot)}
    if not booked:
        raise InputError(f"{path} holds no order book or price history of Polymarket's or Kalshi's")
    if not any(c.asset in booked for listing in recording.listings for c in listing.contracts):
        raise InputError(
            f"{path} does not say which team any book is for: add the venue's reply for the event, "
            'or an "outcome" to each of Polymarket\'s books'
        )
    if unknown:
        log.warning(
            "%s: %d messages are no venue's and were left out; the first is on line %d",
            *(path, len(unknown), unknown[0]),
        )
    return recording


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
            raise InputError(f"{path}, line {line}: not a venue's message") from error
        if isinstance(value, dict) and value.keys() <= _ON_A_PAGE:
            value = value.get("events")
        for message in value if isinstance(value, list) else [value]:
            yield line, message
