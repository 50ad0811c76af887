"""How deep each move's first price is, in one round played at the pace of its clocks.

To save hours, any lull with no move on any board is cut to LONGEST_LULL seconds. No think is made
longer, so at its real pace the round does at least as well. The result depends on the CPU that the
engines got, which is printed: spare-time searches give way to all other programs.

Usage: python -m benchmarks.pondering PGN ROUND [LONGEST_LULL [MOST_MINUTES]]
"""

import asyncio
import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from benchmarks.clocked_round import Board, moves_between, stamp
from plyodds.runtime.wiring import Wiring
from plyodds_common.bus.memory import MemoryBus
from plyodds_common.messages import Candidates, Price, Status, topics
from plyodds_common.settings import load_settings
from plyodds_common.store.memory import MemoryStore
from plyodds_engine.scheduling.deepening import DEEP_ENOUGH_NODES
from plyodds_ingest.pgn.reader import read_pgn
from plyodds_ingest.replay.move_times import move_times
from plyodds_lab.data.games import without_result_signal

START_UP_SECONDS = 5


class Round:
    """A round's moves going through the engine and the pricer, and what comes out."""

    def __init__(self, boards: Sequence[Board]) -> None:
        self.boards, self.bus = boards, MemoryBus()
        self.nodes: dict[tuple[str, int], list[int]] = {}  # of each move's prices, in order
        self.offered: dict[tuple[str, int], set[str]] = {}  # for each ply, before it was played
        self.played: dict[tuple[str, int], str] = {}
        subscription = self.bus.subscribe("benchmark").on(topics.PRICES, self._on_price)
        subscription.on(topics.CANDIDATES, self._on_candidates)

    async def _on_price(self, price: Price) -> None:
        if price.current and price.tier != "result":
            self.nodes.setdefault((price.game, price.ply), []).append(price.nodes)

    async def _on_candidates(self, candidates: Candidates) -> None:
        self.offered[candidates.game, candidates.ply + 1] = {each.uci for each in candidates.moves}

    async def play(self, longest_lull: float, most_seconds: float) -> None:
        status = Status(**stamp(), source="", round=1, games=len(self.boards), games_finished=0)
        await asyncio.sleep(START_UP_SECONDS)
        await self.bus.publish(topics.STATUS, status)
        began, due, last = time.monotonic(), 0.0, 0.0
        for at, board, ply in moves_between(self.boards, 0, float("inf")):
            due, last = due + min(at - last, longest_lull), at
            if due > most_seconds:
                break
            await asyncio.sleep(began + due - time.monotonic())
            await self.bus.publish(topics.GAMES, board.game(ply))
            self.played[board.id, ply] = board.play.moves[ply - 1]
            if ply == len(board.times):  # it leaves the focus, once its last move is priced
                await asyncio.sleep(0.2)
                over = {"result": "1/2-1/2", "revision": ply + 1}
                await self.bus.publish(topics.GAMES, board.game(ply).model_copy(update=over))
        await asyncio.sleep(1)
        print(f"{last / 60:.0f} minutes of play in {due / 60:.1f}")

    def report(self) -> None:
        priced = [self.nodes.get(move, [0]) for move in self.played]
        deep = sum(nodes[0] >= DEEP_ENOUGH_NODES for nodes in priced)
        offered = sum(uci in self.offered.get(move, ()) for move, uci in self.played.items())
        total = sum(len(board.times) for board in self.boards)
        print(f"{len(priced)} of {total} moves, on {len(self.boards)} boards")
        print(f"first price from {DEEP_ENOUGH_NODES:,} nodes or more: {deep / len(priced):.0%}")
        print(f"among the published candidates: {offered / len(priced):.0%}")
        first, last = (median(nodes[at] for nodes in priced) for at in (0, -1))
        print(f"median nodes of a position's first price {first:,.0f}, and of its last {last:,.0f}")


def main(pgn: Path, number: int, longest_lull: float = 3, most_minutes: float = 9.5) -> None:
    games = [game for game in read_pgn(pgn) if game.round_and_table[0] == number]
    plays = [without_result_signal(game.parse()).play for game in games]
    played = Round([Board(str(n), play, move_times(play)) for n, play in enumerate(plays, 1)])
    wiring, began = Wiring(played.bus, MemoryStore(), load_settings()), time.monotonic()
    services = [wiring.engine(), wiring.pricer()]
    asyncio.run(wiring.run(services, until=lambda: played.play(longest_lull, 60 * most_minutes)))
    played.report()
    used = os.times()
    cores = (used.children_user + used.children_system) / (time.monotonic() - began)
    print(f"the engines had {cores:.2f} cores")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), *map(float, sys.argv[3:]))
