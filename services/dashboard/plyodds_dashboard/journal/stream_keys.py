"""The stream that a message belongs to, and the values that a chart needs of it."""

import json
from typing import Any, NamedTuple

from plyodds_common.messages import (
    AboutGame,
    AboutOutcome,
    Forecast,
    Game,
    Message,
    Price,
    Projection,
    Round,
    Signal,
    Status,
    is_replayed,
)
from plyodds_common.messages.topics import Topic

EARLIER = "earlier"  # the part for news about the past, which is never the latest word
GAME_PART = "game/"  # then the id of the game that a contract is on
_CHART_DIGITS = 5


class StreamKey(NamedTuple):
    """The name of a stream: messages of which each replaces the one before."""

    topic: str
    event: str
    run: int  # each replay stands alone, and all the feeds of a live event are run 0
    subject: str = ""
    part: str = ""


def run_number(event: str, feed: int) -> int:
    return feed if is_replayed(event) else 0


def stream_key(topic: Topic[Any], message: Message) -> StreamKey:
    run = run_number(message.event, message.feed)
    return StreamKey(topic.short_name, message.event, run, *_subject_and_part(message))


def _subject_and_part(message: Message) -> tuple[str, str]:
    match message:
        case Price():
            return message.game, "" if message.current else EARLIER
        case Signal():
            return message.outcome, GAME_PART + message.game if message.game else message.state
        case Forecast():
            return message.state, EARLIER if message.backfill else ""
        case Projection():
            return message.state, ""
        case AboutGame():
            return message.game, ""
        case AboutOutcome():
            return message.outcome, ""
        case Round():
            return str(message.round), ""
        case Status():
            return message.source, ""
    return "", ""


def round_of(message: Message) -> int | None:
    return message.round if isinstance(message, Game | Round) else None


def chart_values(message: Message) -> str | None:
    """What a chart needs of a forecast or a signal."""
    if isinstance(message, Signal):
        return compact([message.bid, message.ask])
    if isinstance(message, Forecast):
        odds = ((each.team, round(each.p_win, _CHART_DIGITS)) for each in message.teams)
        return compact({team: p_win for team, p_win in odds if p_win})
    return None


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
