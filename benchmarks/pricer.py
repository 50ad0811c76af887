"""The time to price one ply: the position, features, ONNX Runtime, the reasons and the message.

Usage: python -m benchmarks.pricer PROBES PGN
"""

import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from plyodds_common.chess.line_hash import line_hashes
from plyodds_common.messages import Analysis, Game, Stamp
from plyodds_common.ratings.model import shipped_ratings
from plyodds_ingest.pgn.reader import read_pgn
from plyodds_lab.data.probes import ProbeTable, searches_from
from plyodds_pricer.game_pricer import GamePricer
from plyodds_pricer.models.full import Models
from plyodds_pricer.models.light import Model


def main(probes: Path, pgn: Path) -> None:
    model, table, now = Models(Model()), ProbeTable(probes).of_file(pgn), datetime.now(UTC)
    stamp = Stamp(event="benchmark", feed=0, origin="replay", event_time=now, observed_at=now)
    times = []
    for source in (game for game in read_pgn(pgn) if game.number in table):
        play, game_pricer = source.parse().play, GamePricer(model, shipped_ratings().model, 0)
        lines = line_hashes(None, play.moves)
        for ply, search in enumerate(searches_from(table[source.number])):
            if search and search.kind != model.light.card.search:
                sys.exit(f"The model does not use the {search.kind} searches in {probes}")
            so_far = dict(play) | {"moves": play.moves[:ply], "clocks": play.clocks[:ply]}
            game = Game(**stamp, **so_far, game="1", round=1, revision=ply)
            analysis = Analysis(
                **stamp, game="1", ply=ply, line=lines[ply], engine="any", search=search
            )
            began = time.perf_counter()
            (_,) = game_pricer.on_game(game) + game_pricer.on_analysis(analysis)
            times.append(1000 * (time.perf_counter() - began))
    median, slow = np.percentile(times, [50, 99])
    print(f"{len(times):,} plies: median {median:.2f} ms, 99th percentile {slow:.2f} ms")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
