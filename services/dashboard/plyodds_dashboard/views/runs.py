"""The front page: every event in the journal, and each run of it."""

from itertools import groupby

from plyodds_dashboard.journal.index import Run
from plyodds_dashboard.journal.query import JournalQuery
from plyodds_dashboard.views.document import Document, Part, heading
from plyodds_dashboard.views.event_state import EventState
from plyodds_dashboard.views.summary import Pulse, event_name, pulse


class ListedRun(Part):
    """A live event's whole record, or one replay of an event."""

    run: int
    """What other routes take as `run`. It is 0 for a live event."""
    started: float
    """By the wall clock."""
    rounds: list[int]
    """Those whose games it priced."""
    pulse: Pulse
    favourite: str | None
    p_win: float | None
    """The favourite's latest title odds."""


class ListedEvent(Document):
    """An event, and its runs."""

    name: str
    runs: list[ListedRun]
    """Newest first."""


class Runs(Part):
    """What the journal holds."""

    events: list[ListedEvent]
    """The one that was last heard of comes first."""


def runs(query: JournalQuery) -> Runs:
    newest_first = sorted(query.runs(), reverse=True)
    events = [
        _event(query, list(group)) for _, group in groupby(newest_first, lambda run: run.event)
    ]
    events.sort(key=lambda event: -max(run.pulse.last_tick or 0 for run in event.runs))
    return Runs(events=events)


def _event(query: JournalQuery, its_runs: list[Run]) -> ListedEvent:
    states = [EventState(query, run.event, run=run.number) for run in its_runs]
    latest = states[0]
    return ListedEvent(**heading(latest), name=event_name(latest), runs=list(map(_run, states)))


def _run(event_state: EventState) -> ListedRun:
    query, run, forecast = event_state.query, event_state.run, event_state.forecast
    favourite = forecast.teams[0] if forecast and forecast.teams else None
    return ListedRun(
        run=run.number,
        started=query.index.stored_at(query.index.runs[run].first),
        rounds=sorted(query.games(run)),
        pulse=pulse(event_state),
        favourite=favourite.team if favourite else None,
        p_win=favourite.p_win if favourite else None,
    )
