"""The tournament onto whose boards a broadcast's games are put."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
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
    # Lichess's ids by their boards', in an individual event that was made from the broadcast.
    boards: Mapping[str, str] = field(default_factory=dict)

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
        # Once it has been caught up with, a broadcast of individuals stays so.
        if not ((games or file.players) and (caught_up or self.boards)):
            return known
        try:
            event, boards = _event_of(name, file, games)
        except InputError as error:
            return replace(known, why_none=str(error))
        return replace(known.from_event(event, with_age), boards=boards)


def _event_of(name: str, file: EventFile, games: Sequence[Relayed]) -> tuple[Event, dict[str, str]]:
    """From the broadcast alone. `games` are given the tournament's names and round numbers."""
    counted = [each for each in games if each.regular or file.has_ties]
    own = [replace(each.game, number=place) for place, each in enumerate(counted, start=1)]
    event = build_event(Path(name), file.without_sources(), own)
    for each, game in zip(counted, event.games, strict=True):
        each.game, each.round = game, game.round_and_table[0] or each.round
    if not event.tournament or event.tournament.rules.has_teams:
        return event, {}
    return event, {board: counted[game.number - 1].id for board, game in event.seats.items()}
