"""The two ways of running a network, behind one interface."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Sequence

from plyodds_common.errors import InputError
from plyodds_common.messages import NetView
from plyodds_common.settings import Settings
from plyodds_engine.lc0.download import find_lc0, find_net
from plyodds_engine.lc0.onnx_net import CPU, Evaluation, OnnxNet
from plyodds_engine.lc0.uci_engine import Lc0
from plyodds_engine.scheduling.net_queue import NetJob
from plyodds_engine.uci.process import BackOff

_REMEMBERED_LINES = 2048


class NetBackend(ABC):
    """A way of running an Lc0 network on up to `batch` positions at once."""

    batch: int
    on_cpu: bool  # and so in Stockfish's way
    back_off: BackOff

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def description(self) -> str: ...

    @abstractmethod
    async def view(self, jobs: Sequence[NetJob]) -> list[NetView | None]: ...

    @abstractmethod
    async def stop(self) -> None: ...


class OnnxBackend(NetBackend):
    """A network run in ONNX Runtime, with no search."""

    batch = 256

    def __init__(self, network: OnnxNet) -> None:
        self.network, self.on_cpu, self.back_off = network, network.provider == CPU, BackOff()
        self._recent: dict[str, Evaluation] = {}  # by line, since games share openings

    @property
    def name(self) -> str:
        return self.network.name

    @property
    def description(self) -> str:
        return f"{self.name} in ONNX Runtime, on {self.network.provider}"

    async def view(self, jobs: Sequence[NetJob]) -> list[NetView | None]:
        new = {job.line: job.position for job in jobs if job.line not in self._recent}
        try:
            found = await asyncio.to_thread(self.network.evaluate, [*new.values()]) if new else []
        except Exception as error:  # ONNX Runtime's errors share no base class
            self.back_off.fail(self.name, error)
            return [None] * len(jobs)
        self.back_off.succeed()
        self._recent |= zip(new, found, strict=True)
        views = [self.network.view(self._recent[job.line], job.game) for job in jobs]
        for line in list(self._recent)[:-_REMEMBERED_LINES]:
            del self._recent[line]
        return [*views]

    async def stop(self) -> None:
        self._recent.clear()


class UciBackend(NetBackend):
    """A network searched by the lc0 program."""

    batch, on_cpu = 1, True  # whatever its backend, its search takes a core

    def __init__(self, lc0: Lc0, net: str) -> None:
        self.lc0, self._net, self.back_off = lc0, net, lc0.back_off

    @property
    def name(self) -> str:
        return f"{self.lc0.name or 'Lc0'} with {self._net}"

    @property
    def description(self) -> str:
        return f"{self.name}, over UCI"

    async def view(self, jobs: Sequence[NetJob]) -> list[NetView | None]:
        return [await self.lc0.view(job.game, job.position.white_to_move) for job in jobs]

    async def stop(self) -> None:
        await self.lc0.stop()


def open_backend(settings: Settings) -> NetBackend | None:
    """The program if PLYODDS_LC0 is set or the net is not ONNX. None if neither is set."""
    net = find_net(settings, ".pb.gz" if settings.lc0 else ".onnx")
    if net and net.suffix == ".onnx" and not settings.lc0:
        return OnnxBackend(OnnxNet(net, settings.device))
    if not (net or settings.lc0):
        return None
    program = find_lc0(settings)
    if program is None:
        raise InputError(f"{net} needs the lc0 program: put it on PATH, or set PLYODDS_LC0")
    name = net.name.removesuffix(".pb.gz") if net else "its own net"
    return UciBackend(Lc0(program, net, settings.lc0_nodes, settings.lc0_options), name)
