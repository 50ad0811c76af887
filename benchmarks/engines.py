"""The engine worker beside bare Stockfish and bare ONNX Runtime, and 400 moves at once.

Usage: python -m benchmarks.engines FOLDER_OF_PGNS NET.onnx
"""

import asyncio
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.clocked_round import Board, assemble, stamp
from plyodds_common.bus.memory import MemoryBus
from plyodds_common.chess.line_hash import line_hashes
from plyodds_common.messages import ONE_LINE, Analysis, Status, topics
from plyodds_common.settings import load_settings
from plyodds_common.store.memory import MemoryStore
from plyodds_engine.lc0.onnx_net import INPUT, OnnxNet
from plyodds_engine.lc0.planes import PositionHistory, encode
from plyodds_engine.stockfish.engine import PROBE_STEPS
from plyodds_engine.stockfish.locate import find_stockfish
from plyodds_engine.stockfish.pool import Pool
from plyodds_engine.stockfish.worker import StockfishWorker, sent_key
from plyodds_engine.uci.process import search_from_scratch, set_options

SETTINGS = load_settings()
STOCKFISH = find_stockfish(SETTINGS)


class Worker:
    """An engine worker on the embedded bus, which has already probed up to the given plies."""

    def __init__(self) -> None:
        self.bus, self.store = MemoryBus(), MemoryStore()
        self.engine = StockfishWorker(
            self.bus, self.store, Pool(STOCKFISH, SETTINGS.engines, ONE_LINE), SETTINGS
        )
        self.waits: dict[tuple[str, int], float] = {}  # in seconds, in the order answered
        self.bus.subscribe("benchmark").on(topics.ANALYSES, self._on_analysis)

    async def _on_analysis(self, analysis: Analysis) -> None:
        if not analysis.deep:
            waited = datetime.now(UTC) - analysis.observed_at
            self.waits[analysis.game, analysis.ply] = waited.total_seconds()

    async def drain(self) -> None:
        while not self.bus.drained or self.engine.busy:
            await asyncio.sleep(0.01)


@asynccontextmanager
async def worker_at(plies: Sequence[tuple[Board, int]], paced: bool) -> AsyncIterator[Worker]:
    worker = Worker()
    await worker.bus.start()
    tasks = [asyncio.create_task(each) for each in (worker.bus.run(), worker.engine.run())]
    status = Status(**stamp(), source="", paced=paced, round=1, games=0, games_finished=0)
    await worker.bus.publish(topics.STATUS, status)
    for board, ply in plies:
        for line in line_hashes(None, board.play.moves[:ply]):
            await worker.store.put_field(sent_key(board.game(0), ONE_LINE), line, b"0")
        await worker.bus.publish(topics.GAMES, board.game(ply))
    await asyncio.sleep(2)  # for the processes to start
    await worker.drain()
    try:
        yield worker
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def bare_probes_per_second(lines: Sequence[Sequence[str]]) -> float:
    def search(share: Sequence[Sequence[str]]) -> float:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(STOCKFISH, text=True, bufsize=1, **pipes) as engine:  # type: ignore[call-overload]
            print(f"{set_options({'Hash': 1})}isready", file=engine.stdin)
            next(line for line in engine.stdout if line.startswith("readyok"))
            began = time.perf_counter()
            for moves in share:
                main, recheck = PROBE_STEPS
                for commands in (
                    set_options({"MultiPV": 1}) + search_from_scratch(None, moves, main),
                    set_options({"MultiPV": 3}) + f"go nodes {recheck}",
                ):
                    print(commands, file=engine.stdin)
                    next(line for line in engine.stdout if line.startswith("bestmove"))
            return len(share) / (time.perf_counter() - began)

    count = SETTINGS.engines
    with ThreadPoolExecutor(count) as threads:
        return sum(threads.map(search, [lines[n::count] for n in range(count)]))


async def throughput(boards: Sequence[Board]) -> None:
    """From ply 12, where games have parted, to before the last, which may be mate."""
    lines = [b.play.moves[:ply] for b in boards for ply in range(13, len(b.play.moves))]
    bare = bare_probes_per_second(lines)
    async with worker_at([(board, 12) for board in boards], paced=False) as worker:
        began = time.perf_counter()
        for board in boards:
            await worker.bus.publish(topics.GAMES, board.game(len(board.play.moves) - 1))
        await worker.drain()
        ours = len(worker.waits) / (time.perf_counter() - began)
    print(f"probes a second: bare {bare:.1f}, worker {ours:.1f} ({ours / bare:.0%})", flush=True)


def network(boards: Sequence[Board], path: Path) -> None:
    net, histories = OnnxNet(path, SETTINGS.device), [PositionHistory(None) for _ in boards]
    bare = ours = 0.0
    for ply in range(20):
        began = time.perf_counter()
        for history, board in zip(histories, boards, strict=True):
            history.push(board.play.moves[ply])
        inputs = [history.input() for history in histories]
        for evaluation, board in zip(net.evaluate(inputs), boards, strict=True):
            net.view(evaluation, board.play)
        ours += time.perf_counter() - began
        planes, began = encode(inputs), time.perf_counter()
        net.session.run(None, {INPUT: planes})
        bare += time.perf_counter() - began
    count = 20 * len(boards)
    print(
        f"{net.name} on {net.provider}, positions a second in batches of {len(boards)}: "
        f"bare {count / bare:.0f}, ours {count / ours:.0f} ({bare / ours:.0%})",
        flush=True,
    )


async def burst(boards: Sequence[Board]) -> None:
    async with worker_at([(board, 19) for board in boards], paced=True) as worker:
        began = time.perf_counter()
        for board in boards:
            await worker.bus.publish(topics.GAMES, board.game(20))
        await worker.drain()
        seconds = time.perf_counter() - began
    rated = sorted(boards, key=lambda b: -(b.play.white.rating or 0) - (b.play.black.rating or 0))
    focus = max(worker.waits[board.id, 20] for board in rated[: SETTINGS.focus_boards])
    print(f"{len(boards)} moves at once: {seconds:.1f} s; those in focus {focus:.1f} s", flush=True)


async def main(folder: Path, net: Path) -> None:
    boards = assemble(folder)
    await throughput(boards[:16])
    network(boards[: SETTINGS.focus_boards], net)
    await burst(boards)


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]), Path(sys.argv[2])))
