"""Ties from their games, and the rounds that are made of them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from plyodds_common.errors import InputError
from plyodds_common.tournament.model import Board, Match, Player, RoundSheet, game_id
from plyodds_common.tournament.stages import Series
from plyodds_ingest.pgn.game import PgnGame

Games = Sequence[PgnGame]


class Misfit(InputError):
    """Games that make no event of the stated kind. They can still be priced one by one."""


def in_order(games: Iterable[PgnGame]) -> list[PgnGame]:
    """As they were played, as far as their files and Round tags tell."""
    return sorted(games, key=lambda g: (g.part, *(n or 0 for n in g.round_and_table), g.number))


def by_pair(games: Iterable[PgnGame]) -> dict[frozenset[str], list[PgnGame]]:
    """Each two players' games, in order."""
    pairs = defaultdict(list)
    for game in in_order(games):
        pairs[game.names].append(game)
    return pairs


@dataclass
class Rounds:
    """An event's rounds as they are built, with the game that was played on each board."""

    has_moves: bool  # in a file of results alone, having no moves is no sign of a forfeit
    listed: Mapping[str, Player] = field(default_factory=dict)  # who are believed before any tag
    sheets: list[RoundSheet] = field(default_factory=list)
    seats: dict[str, PgnGame] = field(default_factory=dict)  # by the id of their boards

    def match(self, table: int, games: Games, tie: Sequence[Series]) -> Match:
        """A tie of the next round. Its games are seated."""
        match = self._tie(table, games, tie)
        number = len(self.sheets) + 1
        self.seats |= {b.game: g.in_round(number) for b, g in zip(match.boards, games, strict=True)}
        return match

    def continued(self, first: PgnGame, spare: Games, tie: Sequence[Series]) -> list[PgnGame]:
        """A tie's first game, and those of the `spare` ones that it goes on with."""
        games = [first]
        for game in spare:
            states = self._tie(0, games, tie).tie_states(tie)
            if len(states) <= len(games) or (series := states[-1].series) is None:
                break
            repeats_colours = tie[series].colours == "same" and not states[-1].played
            if not repeats_colours or game.white.name == games[-1].white.name:
                games.append(game)
        return games

    def _tie(self, table: int, games: Games, tie: Sequence[Series]) -> Match:
        boards = tuple(
            Board(
                board=place,
                game=game_id(len(self.sheets) + 1, table, place),
                white=self._entered(game.white),
                black=self._entered(game.black),
                result=game.result,
            )
            for place, game in enumerate(games, start=1)
        )
        match = Match(
            table=table, white=games[0].white.name, black=games[0].black.name, boards=boards
        )
        if (points := match.tie_points(tie)) is None:
            return match
        unplayed = all(game.forfeited or (game.unplayed and self.has_moves) for game in games)
        over = {"white_gp": points[0], "black_gp": points[1], "forfeit": 0 in points and unplayed}
        return match.model_copy(update=over)

    def _entered(self, player: Player) -> Player:
        """As a team of one."""
        listed = self.listed.get(player.name)
        known = {name: value for name, value in listed if value is not None} if listed else {}
        return player.model_copy(update=known | {"team": player.name})
