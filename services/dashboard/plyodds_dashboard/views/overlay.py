"""What a stream overlay shows. None of it comes from a market."""

from plyodds_dashboard.views.boards import round_matches
from plyodds_dashboard.views.cards import Card, CardBuilder
from plyodds_dashboard.views.document import Document, Part, heading
from plyodds_dashboard.views.event_state import EventState, MissingError
from plyodds_dashboard.views.game import locate
from plyodds_dashboard.views.labels import round_names
from plyodds_dashboard.views.matches import MatchCard, RoundReader
from plyodds_dashboard.views.names import entrant_named
from plyodds_dashboard.views.race import no_odds
from plyodds_dashboard.views.summary import Pulse, pulse


class Runner(Part):
    """A team in the overlay's list of favourites."""

    team: str
    p_win: float
    p_before: float | None
    """Before the round."""


class Overlay(Document):
    """The contents of a stream overlay. One of `board`, `match` and `race` is set."""

    round: int
    round_name: str
    has_teams: bool
    pulse: Pulse
    board: Card | None = None
    match: MatchCard | None = None
    race: list[Runner] | None = None


def overlay(event_state: EventState, game: str | None, team: str | None, top: int) -> Overlay:
    number = event_state.round if game is None else locate(event_state, game)
    frame = Overlay(
        **heading(event_state),
        round=number,
        round_name=round_names(event_state).get(number, f"Round {number}" if number else ""),
        has_teams=event_state.rules.has_teams,
        pulse=pulse(event_state),
    )
    if game is not None:
        return frame.model_copy(update={"board": CardBuilder(event_state, number).card(game)})
    reader = RoundReader(event_state, event_state.round)
    if team is not None:
        team = entrant_named(event_state, team)
        matches, _ = round_matches(event_state, event_state.round)
        match = next((each for each in matches if team in (each.white, each.black)), None)
        if match is None:
            raise MissingError(f"{team} has no match in round {event_state.round}")
        return frame.model_copy(update={"match": reader.card(match)})
    if event_state.forecast is None:
        raise no_odds(event_state)
    runners = [
        Runner(team=each.team, p_win=each.p_win, p_before=reader.before.get(each.team))
        for each in event_state.forecast.teams[:top]
    ]
    return frame.model_copy(update={"race": runners})
