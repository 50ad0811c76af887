"""Finding a team or player from a name as someone typed it."""

from collections.abc import Callable

from plyodds_common.chess.names import fold, name_key, suggestion
from plyodds_common.tournament.model import Team
from plyodds_dashboard.views.event_state import EventState, MissingError

_SMALL_WORDS = ("of", "and", "the")


def entrant_named(event_state: EventState, typed: str) -> str:
    """The one entrant that a name fits: whole, by federation or initials, or by part of it."""
    teams = event_state.teams
    if typed in teams:
        return typed
    words = fold(typed).split()
    tests: tuple[Callable[[Team], bool], ...] = (
        lambda team: name_key(team.name) == name_key(typed),
        lambda team: event_state.rules.has_teams and [fold(team.federation or "")] == words,
        lambda team: set(words) <= set(fold(team.name).split()),
        lambda team: all(f" {word}" in f" {fold(team.name)}" for word in words),
        lambda team: [_initials(team.name)] == words,
    )
    for test in tests if words else ():
        match [team.name for team in teams.values() if test(team)]:
            case [only]:
                return only
            case [first, second, *_]:
                raise MissingError(f"{typed!r} could be {first!r} or {second!r}")
    raise MissingError(
        f"there is no {event_state.rules.entrant} {typed!r}{suggestion(typed, teams)}"
    )


def _initials(name: str) -> str:
    return "".join(word[0] for word in fold(name).split() if word not in _SMALL_WORDS)
