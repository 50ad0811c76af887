"""The tournament onto whose boards a broadcast's games are put."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from plyodds_common.errors import InputError
from plyodds_common.tournament.event_file import EventFile
from plyodds_common.tournament.model import Player, Tournament
from plyodds_ingest.event.loader import Event, build_event
from plyodds_ingest.live.broadcast_state import Relayed
from plyodds_ingest.pgn.to_tournament import why_not_an_olympiad
from plyodds_ingest.tables.squads import with_players


@dataclass(frozen=True)
class KnownTournament:
    """The official tournament, or else the last that could be made from the broadcast's games."""

    tournament: Tournament | None = None
    why_none: str | None = "its rounds are still being read"
    team_matches: bool = False  # whether the broadcast's games have been seen to form them
    warnings: Sequence[str] = ()

    def from_event(self, event: Event, with_age: Callable[[Player], Player]) -> Self:
        tournament = event.tournament and with_players(event.tournament, with_age)
        return replace(
            self, tournament=tournament, why_none=event.unsupported, warnings=event.warnings
        )

    def from_broadcast(
        self,
        name: str,
        file: EventFile,
        games: Sequence[Relayed],
        caught_up: bool,
        with_age: Callable[[Player], Player],
    ) -> Self:
        """Until earlier rounds are `caught_up` with, a tournament would lack their results."""
        known = self
        if games and not self.team_matches:
            known = replace(self, team_matches=not why_not_an_olympiad([e.game for e in games]))
        if not (games and caught_up):
            return known
        try:
            event = _event_of(name, file, games)
        except InputError as error:
            return replace(known, why_none=str(error))
        return known.from_event(event, with_age)


def _event_of(name: str, file: EventFile, games: Sequence[Relayed]) -> Event:
    """From the broadcast alone. `games` are given the tournament's names and round numbers."""
    regular = [each for each in games if each.regular]
    own = [replace(each.game, number=place) for place, each in enumerate(regular, start=1)]
    event = build_event(Path(name), file.without_sources(), own)
    scoring = {game.number for game in event.seats.values()}
    for each, game in zip(regular, event.games, strict=True):
        each.game, each.round = game, game.round_and_table[0] or each.round
        if event.tournament and not event.tournament.rules.is_swiss:
            each.regular = game.number in scoring
    return event
