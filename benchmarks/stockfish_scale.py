"""Measures each Stockfish version's scale, writes the pricer's tables, and checks them.

Some games fit the tables, from three-line probes; one table serves every kind of search. On a
stretch of each of some others, the model's prices from every version are set beside those from
the first program, which should be the one that the model was fitted on.

Usage: python -m benchmarks.stockfish_scale FOLDER_OF_PGNS PROGRAM...
"""

import asyncio
import random
import re
import sys
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import numpy as np

from plyodds_common.messages import THREE_LINES, Play, Search
from plyodds_common.ratings.model import shipped_ratings
from plyodds_common.settings import load_settings
from plyodds_engine.stockfish.pool import Pool
from plyodds_lab.data.games import classical_games, pgn_files
from plyodds_pricer.game.timeline import GameTimeline
from plyodds_pricer.models.engine_scales import MATERIAL, SCALES, Scale, rescaled
from plyodds_pricer.models.full import load_models
from plyodds_pricer.models.light import Model
from plyodds_pricer.quote import Quoter

FITTING_GAMES, PLIES_EACH = 600, 2
CHECKING_GAMES, STRETCH = 120, 6
QUANTILES = (0.25, 0.4, 0.55, 0.7, 0.8, 0.88, 0.94, 0.98)
DECIDED = 2_000  # centipawns
Spot = tuple[GameTimeline, int]


def sample(folder: Path) -> tuple[list[Spot], list[Spot]]:
    dice = random.Random(0)
    games = [game for path in pgn_files([folder]) for game in classical_games(path)]
    plays = (game.parse().play for game in dice.sample(games, len(games)))
    timelines = (
        GameTimeline(play) for play in plays if len(play.moves) > 30 and not play.start_fen
    )
    fitting, checking = [], []
    for _, timeline in zip(range(FITTING_GAMES), timelines, strict=False):
        fitting += [(timeline, ply) for ply in dice.sample(open_plies(timeline), PLIES_EACH)]
    for _, timeline in zip(range(CHECKING_GAMES), timelines, strict=False):
        last = dice.choice(open_plies(timeline))
        checking += [(timeline, ply) for ply in range(last - STRETCH + 1, last + 1)]
    return fitting, checking


def open_plies(timeline: GameTimeline) -> list[int]:
    return [
        ply for ply in range(10, len(timeline.positions)) if not timeline.positions[ply].certain
    ]


async def probe(program: str, kind: str, spots: Sequence[Spot]) -> tuple[str, list[Search]]:
    async with Pool(program, load_settings().engines, kind, seconds=60) as pool:
        found = await asyncio.gather(*(pool.search(None, r.play.moves[:ply]) for r, ply in spots))
    version = re.search(r"\d+(\.\d)?", pool.name or "")
    assert version and all(found), f"{program} failed"
    return version[0], [search for search in found if search]


def scale_of(searches: Sequence[Search], spots: Sequence[Spot]) -> Scale:
    sizes: tuple[list[int], list[int]] = ([], [])
    for search, (timeline, ply) in zip(searches, spots, strict=False):
        sizes[timeline.positions[ply].material > sum(MATERIAL) / 2].extend(
            min(abs(score), DECIDED) for score in search.scores
        )
    steps = np.arange(1, len(QUANTILES) + 1) / 10  # so that they strictly rise
    ending, middlegame = (tuple((np.quantile(s, QUANTILES) + steps).round(1)) for s in sizes)
    depth = np.mean([min(search.depth, 30) for search in searches[: len(spots)]])
    return Scale(quantiles=(ending, middlegame), depth=round(depth, 2))


def prices(searches: Sequence[Search], spots: Sequence[Spot]) -> np.ndarray:
    models, odds = load_models(load_settings()), []
    for start in range(0, len(spots), STRETCH):
        play: Play = spots[start][0].play
        timeline = GameTimeline(play)
        for search, (_, ply) in zip(searches[start:], spots[start : start + STRETCH], strict=False):
            timeline.add_probe(ply, search)
        odds.append(
            Quoter(models, shipped_ratings().model, timeline).quote(ply, reasons=False).odds
        )
    return np.array(odds)


def main(folder: Path, programs: Sequence[str]) -> None:
    fitting, checking = sample(folder)
    scales: dict[str, Scale] = {}
    reference = np.zeros(0)
    print("version  mean gap in points, raw and mapped  shift in P(draw), raw and mapped")
    for program in programs:
        version, searches = asyncio.run(probe(program, THREE_LINES, fitting))
        scales[version] = scale_of(searches, fitting)
        _, raw = asyncio.run(probe(program, Model().card.search, checking))
        first = next(iter(scales.values()))
        mapped = [
            rescaled(search, timeline.positions[ply].material, scales[version], first)
            for search, (timeline, ply) in zip(raw, checking, strict=True)
        ]
        reference = reference if len(reference) else prices(raw, checking)
        gaps = [100 * (prices(each, checking) - reference) for each in (raw, mapped)]
        figures = [np.abs(gap).mean() for gap in gaps] + [gap[:, 1].mean() for gap in gaps]
        print(f"{version:8} {'  '.join(f'{figure:5.2f}' for figure in figures)}", flush=True)
    shipped = Path(str(files("plyodds_pricer.models") / "data/scales.json"))
    shipped.write_bytes(SCALES.dump_json(scales) + b"\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
