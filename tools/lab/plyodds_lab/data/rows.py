"""Games as rows of features, one per ply and kind of engine input."""

import io
import random
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import polars as pl

from plyodds_common.ratings.model import RatingsModel
from plyodds_ingest.pgn.game import PgnGame
from plyodds_ingest.tables.squads import PlayerList
from plyodds_lab.data.games import OUTCOMES, without_result_signal
from plyodds_lab.data.net_views import VIEW_COLUMNS, NetSource
from plyodds_lab.data.probes import Searcher, searches_from
from plyodds_lab.training.monotonic_pairs import nudged
from plyodds_pricer.features.light import NAMES, describe, seconds_left
from plyodds_pricer.game.matchup import DrawTendencies, Matchup
from plyodds_pricer.game.timeline import GameTimeline
from plyodds_pricer.models.pgn_eval_scales import EvalScales, on_probe_scale

_FEWEST_PLIES = 10
_EVALUATED_SHARE = 0.8
_THINKING_EVERY = 900  # seconds of thought per extra row
_SHORTEST_THINK = 15
_NUDGED_SHARE = {False: 0.06, True: 0.012}  # of light and of deep rows


@dataclass(frozen=True)
class Rows:
    """A game's rows are together, light before deep, each in order of time."""

    features: Any  # [row, feature]; with a network, its VIEW_COLUMNS follow
    game: Any
    ply: Any
    deep: Any
    thinking: Any  # seconds; not zero for a row from between two moves
    outcome: Any  # 0 White won, 1 drawn, 2 Black won
    ratings_odds: Any  # [row, outcome]
    least_time: Any  # the shorter clock in seconds; NaN if unknown
    least_rating: Any
    nudge: Any  # 1 or −1 in a twin of the row before that is better for White or for Black
    day: Any  # of the event's last game, as YYYYMMDD

    def __len__(self) -> int:
        return len(self.game)

    def where(self, kept: Any) -> Self:
        return type(self)(*(getattr(self, each.name)[kept] for each in fields(self)))

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, **vars(self))
        return buffer.getvalue()

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Games are renumbered, so that they stay apart."""
        columns = {f.name: np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)}
        sizes = [part.game.max(initial=-1) + 1 for part in parts]
        columns["game"] += np.repeat(np.cumsum([0, *sizes[:-1]]), list(map(len, parts))).astype(
            "i4"
        )
        return cls(**columns)


@dataclass(frozen=True)
class Shard:
    """Some games of one file, with all that their rows depend on."""

    games: Sequence[PgnGame]
    probes: dict[int, pl.DataFrame]
    to_probe: frozenset[int]
    searcher: Searcher | None
    birth_years: PlayerList
    ratings: RatingsModel
    tendencies: DrawTendencies
    eval_scales: EvalScales
    day: int
    net: NetSource | None = None


def shard_rows(shard: Shard) -> Rows:
    features: list[list[float]] = []
    facts: list[tuple[Any, ...]] = []
    unseen = [0.0] * (VIEW_COLUMNS if shard.net else 0)
    for index, game in enumerate(shard.games):
        record = _record(game, shard)
        if record is None or (shard.net and not record.probes):
            continue
        seen = shard.net.columns(record) if shard.net else {}
        play = record.play
        matchup = Matchup.of(play, shard.ratings, shard.tendencies)
        least_rating = min(play.white.rating or 0, play.black.rating or 0)
        whole_game = (OUTCOMES[game.result], shard.ratings.before_play(play), least_rating)
        for deep, scored in ((False, record.probes), (True, record.deep_scores)):
            dice = random.Random(" ".join(play.moves))
            for ply, thinking in _moments(record, sorted(scored), deep, dice):
                views = [(record.history(ply, deep), 0)]
                if ply and not thinking and dice.random() < _NUDGED_SHARE[deep]:
                    views.append(nudged(record, ply, deep, dice))
                for history, nudge in views:
                    features.append(
                        describe(history, matchup, deep, thinking) + seen.get(ply, unseen)
                    )
                    least_time = min(seconds_left(history, thinking) or [np.nan])
                    facts.append((index, ply, deep, thinking, least_time, *whole_game, nudge))
    columns = list(zip(*facts, strict=True)) or [()] * 9
    return Rows(
        features=np.array(features, "f2").reshape(-1, len(NAMES) + len(unseen)),
        game=np.array(columns[0], "i4"),
        ply=np.array(columns[1], "i2"),
        deep=np.array(columns[2], bool),
        thinking=np.array(columns[3], "f4"),
        least_time=np.array(columns[4], "f4"),
        outcome=np.array(columns[5], "i1"),
        ratings_odds=np.array(columns[6], "f4").reshape(-1, 3),
        least_rating=np.array(columns[7], "i2"),
        nudge=np.array(columns[8], "i1"),
        day=np.full(len(facts), shard.day, "i4"),
    )


def _record(game: PgnGame, shard: Shard) -> GameTimeline | None:
    parsed = without_result_signal(game.parse())
    play = shard.birth_years.with_ages(parsed.play)
    plies = len(play.moves)
    if parsed.fault or play.start_fen or plies < _FEWEST_PLIES:
        return None
    record = GameTimeline(play)
    searches = searches_from(shard.probes[game.number]) if game.number in shard.probes else []
    if shard.searcher and game.number in shard.to_probe:
        searches = shard.searcher.search(play, range(plies + 1))
    for ply, search in enumerate(searches[: plies + 1]):
        if search:
            record.add_probe(ply, search)
    evals = {ply: score for ply, score in enumerate(parsed.evals, start=1) if score is not None}
    if len(evals) >= _EVALUATED_SHARE * plies:
        for ply, score in evals.items():
            record.add_deep_score(ply, on_probe_scale(score, play.year, shard.eval_scales))
    return record


def _moments(
    record: GameTimeline, plies: Sequence[int], deep: bool, dice: random.Random
) -> list[tuple[int, float]]:
    """Each undecided ply, and moments drawn evenly from the time spent thinking."""
    moments: list[tuple[int, float]] = []
    for ply in plies:
        position = record.positions[ply]
        if position.certain:
            continue
        moments.append((ply, 0))
        if 0 < ply < len(record.play.moves):
            clocks = record.history(ply + 1, deep).clocks
            spent = (clocks.white if position.white_to_move else clocks.black).spent or 0
            at = _SHORTEST_THINK + dice.random() * _THINKING_EVERY
            while at < min(spent, 3600):
                moments.append((ply, at))
                at += _THINKING_EVERY
    return moments
