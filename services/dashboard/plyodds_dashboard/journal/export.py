"""The journal as flat rows."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from plyodds_common.chess.line_hash import line_hashes
from plyodds_common.errors import InputError
from plyodds_common.messages import Price, topics
from plyodds_common.messages.ordering import PriceOrder, price_order
from plyodds_common.messages.pricing import reasons_in
from plyodds_common.messages.topics import Topic
from plyodds_common.messages.trading import POLYMARKET
from plyodds_dashboard.journal.writer import read_journal

Row = dict[str, Any]
Messages = Iterable[Row]
Table = tuple[list[str], Iterator[list[Any]]]  # column names, and rows

TOPICS = {topic.short_name: topic for topic in topics.ALL}

_STAMP = ("origin", "event", "event_time", "feed", "observed_at", "produced_at")


@dataclass(frozen=True)
class _Shape:
    """A topic's columns. Released ones keep their places, so later ones follow the stamp."""

    columns: str
    rows: Callable[[Messages], Messages] = iter
    later: str | None = ""  # None: the message's other fields


def topic_named(name: str) -> Topic[Any]:
    topic = TOPICS.get(name.removeprefix("plyodds.").removesuffix(".v1"))
    if topic is None:
        raise InputError(f"there is no topic {name!r}; choose from {', '.join(TOPICS)}")
    return topic


def journal_rows(folder: Path, topic: Topic[Any], event: str | None = None) -> Table:
    """One topic of a saved journal, of one event or of all."""
    games = journal_messages(folder, topics.GAMES, event) if topic == topics.PRICES else ()
    return flatten(topic, journal_messages(folder, topic, event), games)


def journal_messages(folder: Path, topic: Topic[Any], event: str | None) -> Messages:
    return (each for each in read_journal(folder, topic) if event in (None, each["event"]))


def flatten(topic: Topic[Any], messages: Messages, games: Messages = ()) -> Table:
    """What is still nested is written as JSON. Prices get players and clocks from `games`."""
    own = [name for name in topic.message.model_fields if name not in _STAMP]
    shape = _SHAPES.get(topic.short_name) or _Shape(" ".join(own))
    later = own if shape.later is None else shape.later.split()
    columns = list(dict.fromkeys([*shape.columns.split(), *_STAMP, *later]))
    rows = _with_games(shape.rows(messages), games) if games else shape.rows(messages)
    return columns, ([_cell(row.get(name)) for name in columns] for row in rows)


def _cell(value: Any) -> Any:
    if not isinstance(value, list | dict):
        return value
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return " ".join(value)
    return json.dumps(value, ensure_ascii=False)


def _each(field: str) -> Callable[[Messages], Messages]:
    return lambda messages: (message | item for message in messages for item in message[field])


def _each_ply_once(messages: Messages) -> Messages:
    """A ply's best price from when its move was made. A game's result joins its last ply."""
    plies: dict[tuple[str, str, str], tuple[PriceOrder, Row]] = {}
    results: dict[tuple[str, str, str], str] = {}
    for price in messages:
        key = (price["event"], price["game"], price["line"])
        if price["tier"] == "result":
            results[key] = price["result"]
        elif not price["thinking"]:
            parsed = Price.model_validate(price)
            order, price["factors"] = price_order(parsed), reasons_in(parsed.factors)
            if key not in plies or plies[key][0] <= order:
                plies[key] = order, price
    for key, (_, price) in plies.items():
        yield price | {"result": results.get(key)}


def _with_games(prices: Messages, games: Messages) -> Messages:
    """A move that was later corrected takes its clocks from the game as it then stood."""
    versions: defaultdict[tuple[str, str], list[Row]] = defaultdict(list)
    for game in games:
        known = versions[game["event"], game["game"]]
        if known and known[-1]["moves"] == game["moves"][: len(known[-1]["moves"])]:
            known.pop()
        known.append(game)
    by_line = {
        (*key, line): game
        for key, known in versions.items()
        for game in known
        for line in line_hashes(game.get("start_fen"), game["moves"])
    }
    for price in prices:
        found = by_line.get((price["event"], price["game"], price["line"]))
        yield _at_ply(found, price["ply"]) | price if found else price


def _at_ply(game: Row, ply: int) -> Row:
    clocks = list(game.get("start_clocks") or (None, None))
    first = int((game.get("start_fen") or "").split()[1:2] == ["b"])
    for at in range(max(ply - 2, 0), ply):
        clocks[(first + at) % 2] = game["clocks"][at]
    own = {"round": game["round"], "uci": game["moves"][ply - 1] if ply else None}
    return _sides(game) | own | dict(zip(("white_clock", "black_clock"), clocks, strict=True))


def _sides(game: Row) -> Row:
    return {f"{side}_{k}": v for side in ("white", "black") for k, v in game[side].items()}


def _signals(messages: Messages) -> Messages:
    """`edge` is that of the side to trade, or else of the better one."""
    for signal in messages:
        edges = {side: signal.get(f"{side}_edge") for side in ("buy", "sell")}
        best = max((edge for edge in edges.values() if edge is not None), default=None)
        yield (
            {"venue": POLYMARKET} | signal | {"edge": edges.get(signal.get("actionable", ""), best)}
        )


def _games(messages: Messages) -> Messages:
    for game in messages:
        last = {"move": (game["moves"] or [None])[-1], "clock": (game["clocks"] or [None])[-1]}
        yield game | _sides(game) | last | {"ply": len(game["moves"])}


def _analyses(messages: Messages) -> Messages:
    return (analysis | (analysis["search"] or {}) for analysis in messages)


def _rounds(messages: Messages) -> Messages:
    """The teams, and then each match and bye whenever it is new or has changed."""
    seen: dict[tuple[Any, ...], Row] = {}
    for sheet in messages:
        teams = [{"white": team["name"], "table": team["number"]} for team in sheet["teams"]]
        for item in (*teams, *sheet["matches"], *({"white": team} for team in sheet["byes"])):
            key = (sheet["event"], sheet["feed"], sheet["round"], item["white"])
            if seen.get(key) != item:
                seen[key] = item
                yield sheet | item


_SHAPES = {
    topics.PRICES.short_name: _Shape(
        "game ply white draw black tier origin move anchor_white anchor_draw anchor_black "
        "result model nodes line flags factors event event_time feed observed_at produced_at error",
        _each_ply_once,
        "white_name black_name white_clock black_clock uci round white_rating black_rating "
        "white_team black_team",
    ),
    topics.FORECASTS.short_name: _Shape(
        "team p_win state p_win_se p_top_shared p_medal points effective_runs backfill",
        _each("teams"),
    ),
    topics.SIGNALS.short_name: _Shape(
        "outcome model bid ask mid gap origin withheld model_se state book_time",
        _signals,
        "venue bet actionable edge stake shares limit buy_edge sell_edge size held "
        "expected_profit market asset game payout cause",
    ),
    topics.BOOKS.short_name: _Shape(
        "outcome asset bids asks received_at fault tick fee_rate fee_exponent min_size "
        "order_delay assumed",
        lambda books: ({"venue": POLYMARKET} | book for book in books),
        None,
    ),
    topics.REQUESTS.short_name: _Shape("id pins watch runs", later=None),
    topics.REPLIES.short_name: _Shape("id teams error", later=None),
    topics.GAMES.short_name: _Shape(
        "game ply move clock result round white_name black_name white_rating black_rating "
        "white_team black_team flags revision",
        _games,
    ),
    topics.ANALYSES.short_name: _Shape(
        "game ply engine nodes depth scores moves by_depth line", _analyses
    ),
    topics.LOOKAHEAD.short_name: _Shape("game ply move likelihood line", _each("continuations")),
    topics.CANDIDATES.short_name: _Shape(
        "game ply move likelihood white draw black error nodes uci line", _each("moves")
    ),
    topics.ROUNDS.short_name: _Shape("round table white black white_gp black_gp forfeit", _rounds),
    topics.PROJECTIONS.short_name: _Shape(
        "team state mean_mp median_mp p_mp p_rank path next_opponents", _each("teams")
    ),
    topics.STATUS.short_name: _Shape(
        "source alive finished paced delay_seconds round games games_finished no_title_odds "
        "suspect disputed problems"
    ),
    topics.MARKETS.short_name: _Shape(
        "connected overround teams unmatched why_unmatched overrounds recorded shifted",
        later="venues best sure",
    ),
    topics.FOCUS.short_name: _Shape("game leverage", _each("boards")),
}
