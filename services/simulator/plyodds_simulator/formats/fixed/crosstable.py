"""The table of a round robin or a match, and its tie-breaks."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from plyodds_common.ratings.model import Floats
from plyodds_common.tournament.model import Match, Tournament
from plyodds_simulator.formats.olympiad.state import team_index
from plyodds_simulator.model.match_odds import Ints

_KEY_STEP = 2**13  # more than any tie-break's value


class Crosstable:
    """Results so far in many runs at once. Points are in halves."""

    def __init__(self, tournament: Tournament, runs: int) -> None:
        self._rules, self._index = tournament.rules, team_index(tournament)
        players = len(self._index)
        self._annulled = np.isin(list(self._index), list(tournament.annulled))
        self.against = np.zeros((runs, players, players), np.int16)
        self.points, self.wins, self.black_wins = np.zeros((3, runs, players), np.int64)

    def add_finished(self, matches: Iterable[Match]) -> None:
        for match in (each for each in matches if each.finished):
            white, black = (int(2 * (gp or 0)) for gp in (match.white_gp, match.black_gp))
            self.add(
                self._index[match.white], self._index[match.black], white, black, match.forfeit
            )

    def add(
        self, white: int, black: int, white_halves: Any, black_halves: Any, forfeit: bool = False
    ) -> None:
        if self._annulled[white] or self._annulled[black]:
            return
        for player, rival, halves in ((white, black, white_halves), (black, white, black_halves)):
            self.against[:, player, rival] += halves
            self.points[:, player] += halves
            self.wins[:, player] += halves == 2
        if not forfeit:  # FIDE counts only wins with Black over the board
            self.black_wins[:, black] += black_halves == 2

    def sonneborn(self) -> Ints:
        """In quarter points."""
        products: Ints = np.einsum("rab,rb->ra", self.against, self.points)
        return products

    def rank_keys(self, playoff_luck: Floats | None) -> Ints:
        """Higher is better. A play-off is among those tied for first at its place in the list."""
        keys: Ints = self.points - self._annulled  # which puts those players last
        applied = set()
        for tiebreak in self._rules.tiebreaks:
            if tiebreak == "direct-encounter":  # the only one that can help again
                keys = self._by_direct_encounter(keys)
            elif tiebreak in applied:
                continue
            elif tiebreak == "playoff":
                keys = 2 * keys + self._playoff_winner(keys, playoff_luck)
            elif tiebreak == "sonneborn-berger":
                keys = keys * _KEY_STEP + self.sonneborn()
            else:
                keys = keys * _KEY_STEP + (self.wins if tiebreak == "wins" else self.black_wins)
            applied.add(tiebreak)
        return keys

    def _by_direct_encounter(self, keys: Ints) -> Ints:
        """The games among those who are level decide, again and again while that parts any."""
        places = _players_behind(keys)
        unsettled = np.arange(len(places))
        while len(unsettled):
            before = places[unsettled]
            level = before[:, :, None] == before[:, None, :]
            among_level = (self.against[unsettled] * level).sum(axis=2)
            places[unsettled] = _players_behind(before * _KEY_STEP + among_level)
            unsettled = unsettled[(places[unsettled] != before).any(axis=1)]
        return places

    def _playoff_winner(self, keys: Ints, luck: Floats | None) -> Ints:
        tied = keys == keys.max(axis=1, keepdims=True)
        players = np.arange(keys.shape[1])
        if self._rules.playoff_winner:
            won: Ints = tied & (players == self._index[self._rules.playoff_winner])
        elif luck is None:
            won = np.zeros_like(keys)
        else:
            won = players == np.where(tied, luck, -np.inf).argmax(axis=1)[:, None]
        return won


def _players_behind(keys: Ints) -> Ints:
    behind: Ints = (keys[:, :, None] > keys[:, None, :]).sum(axis=2)
    return behind
