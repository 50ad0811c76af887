"""The journal as flat rows."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from plyodds_common.messages import Price, topics
from plyodds_common.messages.ordering import PriceOrder, price_order
from plyodds_common.messages.topics import Topic

Row = dict[str, Any]
Messages = Iterable[Row]

_STAMP = ("origin", "event", "event_time", "feed", "observed_at", "produced_at")


@dataclass(frozen=True)
class _Shape:
    columns: str
    rows: Callable[[Messages], Messages] = iter


def flatten(topic: Topic[Any], messages: Messages) -> tuple[list[str], Iterator[list[Any]]]:
    """Column names, and rows. What is still nested is written as JSON."""
    own = (name for name in topic.message.model_fields if name not in _STAMP)
    shape = _SHAPES.get(topic.short_name) or _Shape(" ".join(own))
    columns = list(dict.fromkeys([*shape.columns.split(), *_STAMP]))
    return columns, ([_cell(row.get(name)) for name in columns] for row in shape.rows(messages))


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
            order = price_order(Price.model_validate(price))
            price["factors"] = [factor["text"] for factor in price["factors"]]
            if key not in plies or plies[key][0] <= order:
                plies[key] = order, price
    for key, (_, price) in plies.items():
        yield price | {"result": results.get(key)}


def _games(messages: Messages) -> Messages:
    for game in messages:
        sides = {f"{side}_{k}": v for side in ("white", "black") for k, v in game[side].items()}
        last = {"move": (game["moves"] or [None])[-1], "clock": (game["clocks"] or [None])[-1]}
        yield game | sides | last | {"ply": len(game["moves"])}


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
    ),
    topics.FORECASTS.short_name: _Shape(
        "team p_win state p_win_se p_top_shared p_medal points effective_runs backfill",
        _each("teams"),
    ),
    topics.SIGNALS.short_name: _Shape(
        "outcome model bid ask mid gap origin withheld model_se state book_time"
    ),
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
        "connected overround teams unmatched why_unmatched overrounds recorded shifted"
    ),
    topics.FOCUS.short_name: _Shape("game leverage", _each("boards")),
}
