"""Trying out this machine's engines, models and rules."""

import asyncio
import time
from collections.abc import Iterator
from datetime import UTC, datetime

import onnxruntime

from plyodds_common.errors import PlyoddsError
from plyodds_common.messages import Game, NetView
from plyodds_common.runtime.diagnostics import Finding
from plyodds_common.settings import Settings
from plyodds_common.tournament.model import Player, Rules, Team, Tournament
from plyodds_common.tournament.preset import PRESETS
from plyodds_common.tournament.stages import Stage
from plyodds_engine.lc0.backends import NetBackend, UciBackend, open_backend
from plyodds_engine.scheduling.net_queue import NetQueue
from plyodds_engine.stockfish.locate import find_stockfish
from plyodds_engine.stockfish.pool import Pool
from plyodds_pricer.endings.tablebase import Tablebase
from plyodds_pricer.models.engine_scales import caveat
from plyodds_pricer.models.full import Models, load_models
from plyodds_simulator.formats.swiss.exact import RULE_BOOK
from plyodds_simulator.formats.swiss.table import pair_round

# A Queen's Gambit Declined, for positions as heavy as any in a real game.
_MOVES = (
    *("d2d4", "d7d5", "c2c4", "e7e6", "b1c3", "g8f6", "c4d5", "e6d5", "c1g5", "c7c6", "e2e3"),
    *("f8e7", "f1d3", "b8d7", "d1c2", "e8g8", "g1e2", "f8e8", "e1g1", "d7f8", "f2f3", "c8e6"),
)
_PROBES_PER_ENGINE = 40
_BUSIEST_SECONDS_PER_PLY = 10  # on each board, in a round's first minutes


def check_machine(settings: Settings) -> list[Finding]:
    models = load_models(settings)
    stockfish, capacity = asyncio.run(_stockfish(settings, models))
    network, view = asyncio.run(_network(settings))
    full = models.for_net(view.signature) if view else None
    tiers = ["full"] * bool(full and capacity) + ["light"] * bool(capacity) + ["ratings"]
    shadow = "; the network runs in shadow, as no model is fitted for it" * bool(view and not full)
    return [
        stockfish,
        *_tables(settings),
        Finding("providers", True, ", ".join(onnxruntime.get_available_providers()) + " installed"),
        network,
        Finding("tiers", True, ", ".join(tiers) + shadow),
        *([capacity] if capacity else []),
        Finding("presets", True, ", ".join(PRESETS)),
        _swiss_pairer(),
    ]


def _swiss_pairer() -> Finding:
    """Its library is first needed when a Swiss's next round is paired, in the midst of an event."""
    teams = tuple(Team(name=name, number=n) for n, name in enumerate("ABCD", start=1))
    rules = Rules(format="round-robin", rounds=1, stages=(Stage(kind="swiss", rounds=1),))
    try:
        pair_round(Tournament(rules, teams, ()), 1, {team.name for team in teams})
    except ImportError as error:
        return Finding("Swiss pairings", False, f"{error}; install plyodds again")
    return Finding("Swiss pairings", True, RULE_BOOK)


async def _stockfish(settings: Settings, models: Models) -> tuple[Finding, Finding | None]:
    try:
        program = find_stockfish(settings)
    except PlyoddsError as error:
        return Finding("Stockfish", False, str(error)), None
    async with Pool(program, settings.engines, models.light.card.search) as pool:
        if not all(await asyncio.gather(*(pool.search(None, ()) for _ in range(pool.size)))):
            return Finding("Stockfish", False, f"{program} does not work"), None
        lines = [_MOVES[: 12 + n % 10] for n in range(_PROBES_PER_ENGINE * pool.size)]
        began = time.perf_counter()
        await asyncio.gather(*(pool.search(None, moves) for moves in lines))
        rate = len(lines) / (time.perf_counter() - began)
    doubt = caveat(pool.name or program, models.light.card.engine)
    boards = (
        f"about {round(rate * _BUSIEST_SECONDS_PER_PLY, -1):.0f} at a round's busiest "
        f"({rate:.0f} probes a second from {pool.size} processes)"
    )
    found = f"{pool.name} at {program}" + (f". {doubt}" if doubt else "")
    return Finding("Stockfish", True, found), Finding("boards", True, boards)


def _tables(settings: Settings) -> Iterator[Finding]:
    try:
        counts = Tablebase.of(settings).counts
    except PlyoddsError as error:
        yield Finding("tablebases", False, str(error))
        return
    yield from (Finding(kind, True, f"{count} tables") for kind, count in counts.items() if count)
    if not any(counts.values()):
        yield Finding("tablebases", True, "none; rules cover the well-known endings")


async def _network(settings: Settings) -> tuple[Finding, NetView | None]:
    try:
        backend = open_backend(settings)
    except PlyoddsError as error:
        return Finding("Lc0", False, str(error)), None
    if backend is None:
        return Finding("Lc0", True, "none is set; see `plyodds net --help`"), None
    try:
        view = (await _views(backend, [1]))[0]
        if view is None:
            cause = backend.lc0.fault if isinstance(backend, UciBackend) else "see the warning"
            return Finding("Lc0", False, f"{backend.name} does not work: {cause}"), None
        began = time.perf_counter()
        rate = len(await _views(backend, list(range(2, len(_MOVES))))) / (
            time.perf_counter() - began
        )
    finally:
        await backend.stop()
    calibrated = "calibrated to the ratings" if view.calibrated else "too few draws to calibrate"
    found = f"{backend.description}: {rate:.3g} positions a second, {calibrated}"
    return Finding("Lc0", True, found), view


async def _views(backend: NetBackend, plies: list[int]) -> list[NetView | None]:
    now, player = datetime.now(UTC), Player(name="")
    games = [
        Game(
            event="doctor", origin="synthetic", event_time=now, observed_at=now, game=str(ply),
            round=1, revision=0, white=player, black=player, moves=_MOVES[:ply],
            clocks=(None,) * ply,
        )
        for ply in plies
    ]  # fmt: skip
    return await backend.view(NetQueue().due(games, backend.batch))
