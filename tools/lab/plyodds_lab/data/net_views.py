"""A network's views of the lab's games, as extra columns of their rows."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Self

from plyodds_engine.lc0.onnx_net import CPU, OnnxNet
from plyodds_pricer.features.full import VIEW_NAMES, describe_view
from plyodds_pricer.game.timeline import GameTimeline

VIEW_COLUMNS = len(VIEW_NAMES) + 3  # and the net's anchor, which is all zeros for a ply not shown


@dataclass(frozen=True)
class NetSource:
    """A network, and how many plies it is shown: they share one result, so a few will do."""

    name: str
    signature: tuple[float, ...]
    every: int
    path: Path = field(repr=False)
    device: str = field(repr=False)

    @classmethod
    def of(cls, path: Path, device: str, every: int) -> Self:
        network = OnnxNet(path, device)
        used = "cpu" if network.provider == CPU else "cuda"
        return cls(network.name, network.signature, every, path, used)

    def processes(self, cores: int) -> int:
        """Each would take its own copy of the net onto the GPU."""
        return cores if self.device == "cpu" else min(cores, 2)

    def columns(self, timeline: GameTimeline) -> dict[int, list[float]]:
        # An offset that depends on the game's length would tell of its future.
        offset = sum(f"{timeline.play.white.name}{timeline.play.black.name}".encode())
        plies = {ply for ply in timeline.probes if ply and (ply + offset) % self.every == 0}
        plies -= {ply for ply in plies if timeline.positions[ply].certain}
        found = {}
        for ply, view in _network(self.path, self.device).views_of(timeline.play, plies).items():
            values = describe_view(
                view, timeline.probes[ply], timeline.positions[ply].white_to_move
            )
            found[ply] = [*values.values(), *view.anchor]
        return found


@cache
def _network(path: Path, device: str) -> OnnxNet:
    return OnnxNet(path, device)
