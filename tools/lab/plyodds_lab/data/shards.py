"""A batch of games from one file, which is the unit of the lab's work and of its cache."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from plyodds_common.chess.clocks import Clocks
from plyodds_common.messages import Play, Search
from plyodds_ingest.pgn.game import PgnGame
from plyodds_ingest.tables.squads import PlayerList
from plyodds_lab.data.games import OUTCOMES, least_rating, without_result_signal
from plyodds_lab.data.probes import Searcher, searches_from
from plyodds_lab.data.table import KINDS
from plyodds_pricer.features.clocks import game_seconds

Moment = tuple[int, float]  # a ply, and the seconds since it was made

_FEWEST_PLIES = 10
_EVALUATED_SHARE = 0.8
_THINKING_ROWS = 8  # for a player who uses all the time that a usual game gives
_LONGEST_THINK = 3600


@dataclass(frozen=True)
class LabGame:
    """A finished game, with what engines have said of its plies."""

    play: Play
    probes: Mapping[int, Search]
    evals: Mapping[int, int]  # for White, on the scale of the file
    outcome: int
    least_rating: int
    day: int

    def moments(self, plies: Sequence[int], clocks: Sequence[Clocks]) -> Iterator[Moment]:
        """Each of the plies, and moments drawn evenly from the time spent thinking after it."""
        dice, every = (
            random.Random(" ".join(self.play.moves)),
            game_seconds(clocks[2]) / _THINKING_ROWS,
        )
        for ply in plies:
            yield ply, 0
            if 0 < ply < len(self.play.moves):
                spent = (clocks[ply + 1].black if ply % 2 else clocks[ply + 1].white).spent or 0
                thinking = every * (1 - dice.random())
                while thinking < min(spent, _LONGEST_THINK):
                    yield ply, thinking
                    thinking += every

    def columns(self, moments: Sequence[Moment], clocks: Sequence[Clocks]) -> dict[str, Any]:
        """Those of `Table`."""
        plies, thinking = zip(*moments, strict=True)
        return {
            "game": np.zeros(len(plies), "i4"),
            "ply": np.array(plies, "i2"),
            "thinking": np.array(thinking, "f4"),
            "outcome": np.full(len(plies), self.outcome, "i1"),
            "least_rating": np.full(len(plies), self.least_rating, "i2"),
            "kind": np.full(len(plies), KINDS.index(clocks[_FEWEST_PLIES].kind), "i1"),
            "day": np.full(len(plies), self.day, "i4"),
        }


@dataclass(frozen=True)
class Shard:
    """Some games of one file, and where their probes come from."""

    games: Sequence[PgnGame]
    probes: dict[int, pl.DataFrame]  # by the game's number
    to_probe: frozenset[int]
    searcher: Searcher | None
    birth_years: PlayerList
    day: int

    def fingerprint(self) -> str:
        probes = {number: table["scores"].to_list() for number, table in self.probes.items()}
        players = [self.birth_years.with_ages(game.heading) for game in self.games]
        return repr((self.games, probes, sorted(self.to_probe), self.searcher, players, self.day))

    def read(self) -> Iterator[LabGame]:
        """Those that are whole games, and have probes or %eval."""
        for game in self.games:
            parsed = without_result_signal(game.parse())
            play = self.birth_years.with_ages(parsed.play)
            plies = len(play.moves)
            if parsed.fault or play.start_fen or plies < _FEWEST_PLIES:
                continue
            searches = searches_from(self.probes[game.number]) if game.number in self.probes else []
            if self.searcher and game.number in self.to_probe:
                searches = self.searcher.search(play, range(plies + 1))
            probes = {ply: search for ply, search in enumerate(searches[: plies + 1]) if search}
            evals = {ply: score for ply, score in enumerate(parsed.evals, 1) if score is not None}
            evals = evals if len(evals) >= _EVALUATED_SHARE * plies else {}
            if probes or evals:
                outcome = OUTCOMES[game.result]
                yield LabGame(play, probes, evals, outcome, least_rating(game), self.day)
