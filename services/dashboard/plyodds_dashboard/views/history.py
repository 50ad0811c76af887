"""P(win) over time, sampled for a chart."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from plyodds_common.messages import State, topics
from plyodds_dashboard.journal.index import Run, Stream
from plyodds_dashboard.views.document import Document, Part, heading
from plyodds_dashboard.views.event_state import EventState
from plyodds_dashboard.views.names import entrant_named
from plyodds_dashboard.views.quotes import WinnerMarket
from plyodds_dashboard.views.race import no_odds

Window = Literal["15m", "1h", "3h", "round", "tournament"]

_SECONDS = {"15m": 900, "1h": 3600, "3h": 10_800}
_SAMPLES = 400  # at most, across a chart
_FAVOURITE = 0.1
_OUTSIDER = 0.001
_LINES = 8  # in a chart: as many as there are colours that everyone can tell apart


class Line(Part):
    """One team's title odds over time."""

    team: str
    number: int
    p_win: list[float]


class Focused(Line):
    """The chosen team's line, with the market's bid and ask."""

    bid: list[float | None]
    ask: list[float | None]


class History(Document):
    """The lines of a chart of title odds."""

    window: Window
    axis: Literal["time", "round"]
    x: list[float]
    """Event times; or rounds, where 2.5 is half-way through the play of round 3."""
    times: list[float]
    """The event time of each point."""
    favourites: list[Line]
    """Those that pass 10% within the window."""
    outsiders: list[Line]
    focus: Focused | None


@dataclass(frozen=True)
class _Stretch:
    """Part of a chart: the times to sample, and whose forecasts."""

    run: Run
    streams: list[Stream]
    times: list[float]
    x: list[float]


def history(event_state: EventState, window: Window, focus: str | None) -> History:
    if event_state.forecast is None:
        raise no_odds(event_state)
    focus = focus and entrant_named(event_state, focus)
    state = event_state.forecast.state
    number = State.parse(state).round
    live = str(State(number, live=True))
    priced = event_state.query.stream(topics.FORECASTS, event_state.source(number), live)
    whole = window == "tournament" or (window == "round" and not priced)
    stretches = _by_round(event_state, state) if whole else _by_time(event_state, state, window)
    if whole and window == "round":  # only its two ends are known
        stretches = [each for each in stretches if each.x[0] >= number - 1]
    odds: list[dict[str, float]] = [
        each or {} for s in stretches for each in event_state.query.values_at(s.streams, s.times)
    ]

    def line(team: str) -> Line:
        number = event_state.teams[team].number if team in event_state.teams else 0
        return Line(team=team, number=number, p_win=[each.get(team, 0) for each in odds])

    favourites, outsiders = _groups(odds)
    focused = None
    if focus:
        books = _books(event_state, focus, stretches)
        bids, asks = ([book[side] if book else None for book in books] for side in (0, 1))
        focused = Focused(**dict(line(focus)), bid=bids, ask=asks)
    return History(
        **heading(event_state),
        window=window,
        axis="round" if whole else "time",
        x=[x for stretch in stretches for x in stretch.x],
        times=[time for stretch in stretches for time in stretch.times],
        favourites=[line(team) for team in favourites],
        outsiders=[line(team) for team in outsiders],
        focus=focused,
    )


def _groups(odds: list[dict[str, float]]) -> tuple[list[str], list[str]]:
    peaks: dict[str, float] = {}
    for sample in odds:
        for team, p_win in sample.items():
            if p_win > peaks.get(team, 0):
                peaks[team] = p_win
    last = odds[-1] if odds else {}
    ranked = sorted(peaks, key=lambda team: (-last.get(team, 0), -peaks[team]))
    favourites = [team for team in ranked if peaks[team] > _FAVOURITE][:_LINES] or ranked[:1]
    outsiders = [team for team in ranked if team not in favourites and peaks[team] >= _OUTSIDER]
    return favourites, outsiders[:_LINES]


def _by_time(event_state: EventState, state: str, window: Window) -> list[_Stretch]:
    query, number = event_state.query, State.parse(state).round
    run = (
        event_state.run
        if event_state.after is None and window != "round"
        else event_state.source(number)
    )
    states = [str(State(number, live=True)), str(State(number)), str(State(max(number - 1, 0)))]
    if State.parse(state).live:
        del states[1]
    streams = list(filter(None, (query.stream(topics.FORECASTS, run, each) for each in states)))
    if window == "round":
        streams = [each for each in streams if State.parse(each.subject).round == number]
    if not streams:
        return []
    start = min(map(query.first_time, streams))
    end = max(row.event_time for row in map(query.last_row, streams) if row)
    if (
        event_state.after is None
        and event_state.status
        and (window != "round" or State.parse(state).live)
    ):
        end = max(end, event_state.status.event_time.timestamp())
    start = max(start, end - _SECONDS.get(window, math.inf))
    times = _grid(start, end, _SAMPLES)
    return [_Stretch(run, streams, times, times)]


def _by_round(event_state: EventState, state: str) -> list[_Stretch]:
    """Nights and rest days are left out, so that each round is as wide as the next."""
    query, last, stretches = event_state.query, State.parse(state).round, []
    for number in range(last + 1):
        run = event_state.source(number)
        live = query.stream(topics.FORECASTS, run, str(State(number, live=True)))
        if live and (row := query.last_row(live)):
            times = _grid(query.first_time(live), row.event_time, _SAMPLES // last)
            x = [number - 1 + (n + 1) / (len(times) + 1) for n in range(len(times))]
            stretches.append(_Stretch(run, [live], times, [round(each, 4) for each in x]))
        over = number < last or not State.parse(state).live
        if over and (after := event_state.stream_after(number)) and (row := query.last_row(after)):
            stretches.append(_Stretch(run, [after], [row.event_time], [number]))
    return stretches


def _grid(start: float, end: float, most: int) -> list[float]:
    """Both ends, and between them times that stay put as the window slides."""
    if end <= start:
        return [end]
    step = 2 ** max(math.ceil(math.log2((end - start) / most)), 0)
    inner = range(math.floor(start / step) + 1, math.ceil(end / step))
    # A stored time must not round to just before itself, so the ends are not rounded.
    return [start, *(float(n * step) for n in inner), end]


def _books(event_state: EventState, team: str, stretches: list[_Stretch]) -> list[Any]:
    signals = {
        run: WinnerMarket(event_state, run).streams_of(team) for run in {s.run for s in stretches}
    }
    return [
        book
        for each in stretches
        for book in event_state.query.values_at(
            (signals[each.run].get(stream.subject) for stream in each.streams), each.times
        )
    ]
