"""An event as it stood at one moment: now, before the first round, or after some round."""

from functools import cached_property

from plyodds_common.chess.names import suggestion
from plyodds_common.errors import InputError
from plyodds_common.messages import Forecast, Origin, Projection, Round, State, Status, topics
from plyodds_common.tournament.model import Rules, Team
from plyodds_dashboard.journal.index import Run, Stream
from plyodds_dashboard.journal.query import JournalQuery
from plyodds_dashboard.journal.stream_keys import EARLIER


class MissingError(InputError):
    """The error for something that the journal does not hold."""


def latest_runs(query: JournalQuery) -> dict[str, Run]:
    """By event."""
    return {run.event: run for run in sorted(query.runs())}


def _no_run(query: JournalQuery, event: str | None, run: int | None) -> MissingError:
    events = {each.event for each in query.index.runs}
    if events and event is not None and event not in events:
        return MissingError(f"there is no event {event!r}{suggestion(event, events)}")
    if run is not None and not JournalQuery(query.index).candidates(event, run):
        return MissingError(f"there is no run {run}")
    return MissingError("nothing has been published yet")


class EventState:
    """An event's rounds, forecast and status as the journal had them at one time."""

    def __init__(
        self,
        query: JournalQuery,
        event: str | None = None,
        state: str = "live",
        run: int | None = None,
    ) -> None:
        self.query = query
        self._candidates = query.candidates(event, run)
        if not self._candidates:
            raise _no_run(query, event, run)
        self.after = None if state == "live" else State.parse(state).round  # None is the present
        for candidate in self._candidates:
            self.run = candidate
            if self.after is None or self.has_finished(self.after):
                return
        raise MissingError(f"{self.run.event} has not reached the state {state!r}")

    def with_round(self, number: int | None) -> "EventState":
        """This state or, if only another run of the event priced that round, that run's."""
        if number is None or self.after is not None:
            return self
        other = next((run for run in self._candidates if number in self.query.games(run)), None)
        if other is None or number in self.query.games(self.source(number)):
            return self
        return EventState(self.query, other.event, run=other.number)

    def with_game(self, game: str) -> "EventState":
        """Likewise for the round of a game."""
        streams = (self.query.stream(topics.GAMES, run, game) for run in self._candidates)
        return self.with_round(next((stream.round for stream in streams if stream), None))

    @property
    def origin(self) -> Origin:
        return self.query.index.runs[self.run].origin

    @property
    def is_followed(self) -> bool:
        """Whether services on this dashboard's bus are working on the run."""
        index = self.query.index
        followed = index.own_run or latest_runs(self.query).get(self.run.event)
        return index.hears_leases and self.run == followed

    @cached_property
    def field(self) -> Round | None:
        """The rules and teams, which a loose set of games does not have."""
        return self.sheet(0)

    @cached_property
    def rules(self) -> Rules:
        """A loose set of games counts as a round of individuals."""
        return (self.field and self.field.rules) or Rules(format="round-robin", rounds=1)

    @cached_property
    def teams(self) -> dict[str, Team]:
        return {team.name: team for team in self.field.teams} if self.field else {}

    @cached_property
    def paired(self) -> int:
        """The last round that has pairings or games, at the present."""
        sheets = (each.round or 0 for each in self.query.streams(topics.ROUNDS, self.run))
        return max((*sheets, *self.query.games(self.run)), default=0)

    @property
    def round(self) -> int:
        """The last round that had begun."""
        return self.paired if self.after is None else self.after

    @cached_property
    def status(self) -> Status | None:
        """The heartbeat of the source that relays the most games."""
        return max(self.statuses, key=lambda s: (s.feed, s.games, s.event_time), default=None)

    @cached_property
    def statuses(self) -> list[Status]:
        streams = self.query.streams(topics.STATUS, self.run)
        return list(filter(None, (self.query.latest(topics.STATUS, each) for each in streams)))

    @cached_property
    def forecast(self) -> Forecast | None:
        if self.after is not None:
            return self.forecast_after(self.after)
        streams = self.query.streams(topics.FORECASTS, self.run)
        return self.query.latest(topics.FORECASTS, *(s for s in streams if s.part != EARLIER))

    @cached_property
    def projection(self) -> Projection | None:
        if self.after is not None:
            state = str(State(self.after))
            runs = self._witnesses(self.after)
            found = (self.query.stream(topics.PROJECTIONS, run, state) for run in runs)
            return self.query.latest(topics.PROJECTIONS, next(filter(None, found), None))
        if self.forecast is None:
            return None
        stream = self.query.stream(topics.PROJECTIONS, self.run, self.forecast.state)
        return self.query.latest(topics.PROJECTIONS, stream)

    def sheet(self, number: int) -> Round | None:
        stream = self.query.stream(topics.ROUNDS, self.run, str(number))
        return self.query.latest(topics.ROUNDS, stream)

    def forecast_after(self, number: int) -> Forecast | None:
        return self.query.latest(topics.FORECASTS, self.stream_after(number))

    def stream_after(self, number: int) -> Stream | None:
        """The forecasts made when that round had ended, or else those worked out later."""
        found = (
            self.query.stream(topics.FORECASTS, run, str(State(number)), part)
            for part in ("", EARLIER)
            for run in self._witnesses(number)
        )
        return next(filter(None, found), None)

    def source(self, number: int) -> Run:
        """The run that priced a round's games: ours, or else the last replay of that round."""
        earlier = number < self.paired or self.origin == "live"
        if number in self.query.games(self.run) or not (self.field and earlier):
            return self.run
        family = (self.run.event, f"{self.run.event}-replay")
        replays = (run for run in self.query.runs() if run.event in family)
        return max((run for run in replays if number in self.query.games(run)), default=self.run)

    def _witnesses(self, number: int) -> tuple[Run, Run]:
        return self.run, self.source(number)

    def has_finished(self, number: int) -> bool:
        sheet = self.sheet(number)
        return sheet is not None and (number == 0 or sheet.finished)
