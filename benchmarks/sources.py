"""The live source: from bytes received to `games` published, and its memory over a round.

Usage: python -m benchmarks.sources FOLDER_OF_PGNS
"""

import asyncio
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.clocked_round import assemble, moves_between
from benchmarks.live_stack import Stack
from benchmarks.peak_memory import resident_bytes
from plyodds.runtime.sources import running_event
from plyodds_common.bus.memory import MemoryBus
from plyodds_common.messages import Game, topics
from plyodds_common.store.memory import MemoryStore
from tests.support.builders import started, until
from tests.support.mocks.server import served

DUMP_PLIES = 80


async def follow(stack: Stack, dump_only: bool) -> None:
    """The stand-in runs in this process too, so its time and memory count against us."""
    bus, shown, waits = MemoryBus(), dict[str, int](), []

    async def on_game(game: Game) -> None:
        shown[game.game] = ply = len(game.moves)
        if ply in (119, 120) and (sent_at := stack.sent_at.get((game.game, ply))):
            waits.append(1000 * (game.produced_at.timestamp() - sent_at))

    bus.subscribe("benchmark").on(topics.GAMES, on_game)
    source = running_event(stack.folder / "event.toml").source(bus, MemoryStore())
    async with started(bus, source):
        await until(lambda: len(shown) == len(stack.boards) and len(stack.lichess.streams) == 4)
        began = time.perf_counter()
        for place in range(len(stack.boards)):
            stack.push(place, DUMP_PLIES * dump_only)
        if dump_only:
            whole = sum(min(len(board.times), DUMP_PLIES) for board in stack.boards)
            await until(lambda: sum(shown.values()) >= 0.999 * whole)  # a king move may be held
            print(f"{len(shown)} new games at move 40: {time.perf_counter() - began:.2f} s")
            return
        for count, (_, board, ply) in enumerate(moves_between(stack.boards, 0, 10**6)):
            if ply in (119, 120) or count % 50 == 0:
                await until(lambda: not any(waiting for _, waiting in stack.lichess.streams))
                await asyncio.sleep(0.05 * (ply in (119, 120)))
            stack.push(int(board.id) - 1, ply)
            await asyncio.sleep(0.05 * (ply in (119, 120)))
            if count % 5000 == 0:
                stack.sent_at.clear()
                print(f"after {count:6,} moves: {resident_bytes(os.getpid()) / 1e6:.0f} MB")
    median, slow = np.percentile(waits, [50, 95])
    print(f"{len(waits)} updates at move 60: median {median:.1f} ms, 95th percentile {slow:.1f} ms")


def main(games: Path) -> None:
    boards = assemble(games)
    for dump_only in (True, False):
        with tempfile.TemporaryDirectory() as name:
            stack = Stack(boards, Path(name))
            stack.begin(1)
            text = f"lichess = {list(stack.lichess.tours)}\nchess_results = 1\n"
            (stack.folder / "event.toml").write_text(text)
            with served(stack.lichess.routes()) as lichess, served(stack.site.routes()) as site:
                os.environ.update(PLYODDS_LICHESS_URL=lichess, PLYODDS_CHESS_RESULTS_URL=site)
                os.environ.update(PLYODDS_LICHESS_TOKEN="none", PLYODDS_LOOK_UP_AGES="false")
                os.environ.update(PLYODDS_CHESS_RESULTS_GAP_SECONDS="0")
                asyncio.run(follow(stack, dump_only))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
