"""From PGN files to rows, on every core, and cached so that it can be stopped and resumed."""

import hashlib
import inspect
import multiprocessing
from collections import defaultdict, deque
from collections.abc import Callable, Container, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median

import numpy as np

from plyodds_common.chess import board as board_state
from plyodds_common.chess import clocks
from plyodds_common.errors import InputError
from plyodds_common.ratings import model as ratings_model
from plyodds_common.ratings.model import RatingsModel
from plyodds_common.settings import usable_cores
from plyodds_ingest.pgn import game as pgn
from plyodds_ingest.pgn.game import PgnGame
from plyodds_ingest.tables.squads import PlayerList
from plyodds_lab.data import games, net_views, rows
from plyodds_lab.data.games import classical_games, heading
from plyodds_lab.data.net_views import NetSource
from plyodds_lab.data.probes import ProbeTable, Searcher, searches_from, write_whole
from plyodds_lab.data.rows import Rows, Shard, shard_rows
from plyodds_lab.training import monotonic_pairs
from plyodds_pricer.features import full as net_features
from plyodds_pricer.features import light as features
from plyodds_pricer.game import history, matchup, position, timeline
from plyodds_pricer.game.history import probe_score
from plyodds_pricer.game.matchup import DrawTendencies, player_key
from plyodds_pricer.models import pgn_eval_scales
from plyodds_pricer.models.pgn_eval_scales import EvalScales

_SHARD_GAMES = 200
_SCALE_GAMES_PER_FILE = 20
_SCALE_RANGE = range(40, 300)  # centipawns: clear of zero, and short of decided
_ROW_MAKERS = (
    *(board_state, clocks, ratings_model, pgn, games, monotonic_pairs, rows),
    *(pgn_eval_scales, features, history, matchup, position, timeline, net_features, net_views),
)


@dataclass(frozen=True)
class Sources:
    files: Sequence[Path]
    table: ProbeTable
    birth_years: PlayerList
    cache: Path
    searcher: Searcher | None  # probes the games that the table lacks,
    probe_above: int  # if both players have this rating
    min_rating: int = 0
    since: int = 0  # leaves out events that ended before this YYYYMMDD
    net: NetSource | None = None  # keeps only the games with probes


def fit_eval_scales(sources: Sources) -> EvalScales:
    """The median size of a year's %eval beside the probe's score, which is one fixed engine's."""
    ratios: dict[int, list[float]] = defaultdict(list)
    for path in sources.files:
        probed = sources.table.of_file(path)
        both = (g for g in classical_games(path) if g.number in probed and "%eval" in g.movetext)
        for game in islice(both if probed else (), _SCALE_GAMES_PER_FILE):
            searches = searches_from(probed[game.number])[1:]
            for index, (search, deep) in enumerate(zip(searches, game.parse().evals, strict=False)):
                shallow = probe_score(search, white_to_move=index % 2 == 1) or 0
                if game.year and deep is not None and abs(shallow) in _SCALE_RANGE:
                    ratios[game.year].append(deep / shallow)
    return {
        year: round(median(each), 2) for year, each in sorted(ratios.items()) if len(each) > 500
    }


def build_rows(
    sources: Sources,
    ratings: RatingsModel,
    tendencies: DrawTendencies,
    eval_scales: EvalScales,
    progress: Callable[[int], None] = lambda _: None,
) -> Rows:
    """`progress` is told of each game that is done."""
    code = hashlib.sha256("".join(map(inspect.getsource, _ROW_MAKERS)).encode()).hexdigest()
    workers = sources.net.processes(usable_cores()) if sources.net else usable_cores()
    parts: list[Rows] = []
    pending: deque[tuple[Future[Rows], int]] = deque()

    def collect(until: int) -> None:
        while len(pending) > until:
            future, size = pending.popleft()
            parts.append(future.result())
            progress(size)

    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        for shard in _shards(sources, ratings, tendencies, eval_scales):
            path = sources.cache / "rows" / f"{_digest(shard, code)}.npz"
            pending.append((pool.submit(_cached_rows, shard, path), len(shard.games)))
            collect(until=4 * workers)
        collect(until=0)
    if not sum(map(len, parts)):
        raise InputError(
            "no usable games: they must be classical and finished, with both ratings, "
            "and have %eval comments or probes"
        )
    return Rows.joined(parts)


def wanted_games(sources: Sources, path: Path) -> Iterator[PgnGame]:
    return (game for game in classical_games(path) if _least_rating(game) >= sources.min_rating)


def _is_among(numbers: Container[int], game: PgnGame) -> bool:
    return game.number in numbers


def _least_rating(game: PgnGame) -> int:
    return min(game.white.rating or 0, game.black.rating or 0)


def _cached_rows(shard: Shard, path: Path) -> Rows:
    if not path.exists():
        write_whole(path, shard_rows(shard).to_bytes())
    with np.load(path) as saved:
        return Rows(**saved)


def _shards(
    sources: Sources, ratings: RatingsModel, tendencies: DrawTendencies, eval_scales: EvalScales
) -> Iterator[Shard]:
    for path in sources.files:
        probed = sources.table.of_file(path)
        days = (game.day for game in classical_games(path))
        day = max((int(f"{each:%Y%m%d}") for each in days if each), default=0)
        stream = wanted_games(sources, path) if day >= sources.since else iter(())
        if sources.net and not sources.searcher:
            stream = filter(partial(_is_among, probed), stream)
        while batch := list(islice(stream, _SHARD_GAMES)):
            plays = [heading(game, sources.birth_years) for game in batch]
            people = [player for play in plays for player in (play.white, play.black)]
            keys = sorted({player_key(player.name) for player in people} & tendencies.keys())
            strong = (game.number for game in batch if _least_rating(game) >= sources.probe_above)
            to_probe = frozenset(strong) - probed.keys() if sources.searcher else frozenset()
            yield Shard(
                games=batch,
                probes={g.number: probed[g.number] for g in batch if g.number in probed},
                to_probe=to_probe,
                searcher=sources.searcher if to_probe else None,
                birth_years=PlayerList(list(dict.fromkeys(p for p in people if p.birth_year))),
                ratings=ratings,
                tendencies={key: tendencies[key] for key in keys},
                eval_scales=eval_scales,
                day=day,
                net=sources.net,
            )


def _digest(shard: Shard, code: str) -> str:
    probes = {number: table["scores"].to_list() for number, table in shard.probes.items()}
    ages = [heading(game, shard.birth_years) for game in shard.games]
    inputs = (
        shard.games,
        probes,
        sorted(shard.to_probe),
        shard.searcher,
        ages,
        shard.ratings.games,
    )
    known = (shard.tendencies, shard.eval_scales, shard.day, shard.net)
    return hashlib.sha256(repr((code, inputs, known)).encode()).hexdigest()[:24]
