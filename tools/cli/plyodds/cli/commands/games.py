"""Commands about games: price, quote and volatility."""

import logging
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from enum import StrEnum
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from plyodds.cli import options
from plyodds.cli.console import progress
from plyodds.cli.output import Format, print_records, print_rows, writing
from plyodds_common.errors import InputError
from plyodds_common.messages import PROBE_NODES
from plyodds_common.messages.pricing import reasons_in
from plyodds_common.settings import load_settings

if TYPE_CHECKING:
    from plyodds.tasks.price_pgn import PricedGame

log = logging.getLogger(__name__)

PRICE_COLUMNS = [
    *("game", "ply", "move", "white", "draw", "black"),
    *("anchor_white", "anchor_draw", "anchor_black", "tier", "flags", "factors", "error"),
]
QUOTE_COLUMNS = ["white", "draw", "black", "error", "tier"]
CANDIDATE_COLUMNS = ["move", "likelihood", "white", "draw", "black"]
_STDIN = Path("/dev/stdin")
_MOST_CHARTED_GAMES = 12
_MOST_BARS = 40


class Tier(StrEnum):
    """The engines that `price` may use."""

    FULL = "full"
    LIGHT = "light"
    RATINGS = "ratings"


TierOption = Annotated[
    Tier, Option(help="light uses Stockfish, full adds PLYODDS_NET, ratings uses neither.")
]
Pgn = Annotated[Path, Argument(metavar="PGN", help="It may be .zst, .gz or .zip; - is stdin.")]
Nodes = Annotated[int, Option(min=0, help="Add a deeper search of this many nodes.")]
UseEvals = Annotated[bool, Option("--use-evals", help="Take the file's %eval for a deep search.")]


def price(
    pgn: Pgn,
    tier: TierOption = Tier.LIGHT,
    nodes: Nodes = 0,
    use_evals: UseEvals = False,
    annotate: Annotated[Path | None, Option(help="Also write a PGN with the prices.")] = None,
    chart: Annotated[Path | None, Option(help="Also draw the first games, as PNG or SVG.")] = None,
    birth_years: options.BirthYears = None,
    model: options.ModelPath = None,
    form: options.FormatOption = Format.TABLE,
) -> None:
    """The odds of a White win, a draw and a Black win after every ply."""
    from plyodds.cli.extras import lab_extra
    from plyodds.tasks.annotate import annotated_pgn

    if annotate and annotate.resolve() == _or_stdin(pgn).resolve():
        raise InputError("--annotate would overwrite the file that is being priced")
    if chart:
        with lab_extra():
            from plyodds_lab.evaluation.charts import plot_prices
    charted: list[tuple[str, Any, Any]] = []

    def rows() -> Iterator[tuple[Any, ...]]:
        with ExitStack() as stack:
            annotated = None
            for priced in priced_games(pgn, tier, nodes, use_evals, birth_years, model):
                if annotate:
                    annotated = annotated or stack.enter_context(writing(annotate))
                    annotated.write(annotated_pgn(priced))
                if chart and len(charted) < _MOST_CHARTED_GAMES:
                    odds, anchors = zip(*((q.odds, q.anchor) for q in priced.quotes), strict=True)
                    charted.append((priced.source.label, odds, anchors))
                yield from price_rows(priced, most_factors=1 if form == Format.TABLE else None)

    print_rows(PRICE_COLUMNS, rows(), form, dict.fromkeys(PRICE_COLUMNS, ".1%"))
    if chart and charted:
        plot_prices(chart, charted)


def quote(
    fen: Annotated[list[str], Argument(metavar="FEN", help="The position, and whose move it is.")],
    ratings: Annotated[
        tuple[str, str] | None, Option(metavar="W B", help="Default: unrated.")
    ] = None,
    clocks: Annotated[
        tuple[str, str] | None, Option(metavar="W B", help="Time left, in seconds or h:mm:ss.")
    ] = None,
    time_control: Annotated[
        str | None, Option(metavar="TC", help="Such as 180+2 or 40/5400+30:1800+30.")
    ] = None,
    nodes: Nodes = 0,
    candidates: Annotated[
        bool, Option("--candidates", help="List the likely moves, and the odds after each.")
    ] = False,
    model: options.ModelPath = None,
    form: options.FormatOption = Format.TABLE,
) -> None:
    """The odds of a White win, a draw and a Black win in one position."""
    with progress("Searching"):
        columns, rows = quote_table(
            " ".join(fen), ratings, clocks, time_control, nodes, candidates, model
        )
    print_rows(columns, rows, form, dict.fromkeys(columns, ".1%"))


def quote_table(
    fen: str,
    ratings: Sequence[object] | None,
    clocks: Sequence[object] | None,
    time_control: str | None,
    nodes: int,
    candidates: bool,
    model: Path | None,
) -> tuple[list[str], list[tuple[Any, ...]]]:
    from plyodds.tasks.quote_position import quote_position, typed_position

    play = typed_position(fen, ratings, clocks, time_control)
    _warn_of_idle_nodes(nodes)
    found = quote_position(play, load_settings(), model, nodes, candidates)
    if candidates:
        return CANDIDATE_COLUMNS, list(map(attrgetter(*CANDIDATE_COLUMNS), found.candidates))
    return QUOTE_COLUMNS, [(*found.quote.odds, found.quote.error, found.quote.tier)]


def volatility(
    pgn: Pgn,
    exponent: Annotated[float, Option("--exponent", "-a", help="Higher stresses big swings.")] = 2,
    by_player: Annotated[bool, Option("--by-player", help="Average each player's games.")] = False,
    chart: Annotated[Path | None, Option(help="Also draw the ranking, as PNG or SVG.")] = None,
    nodes: Nodes = 0,
    use_evals: UseEvals = False,
    model: options.ModelPath = None,
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Rank games by how wild they were: the power mean of each ply's change in expected score."""
    from plyodds.cli.extras import lab_extra
    from plyodds_lab.evaluation import volatility as wildness

    if not 0 < exponent <= 100:
        raise InputError(f"--exponent is {exponent:g}; give a number above 0, up to 100")
    if chart:
        with lab_extra():
            from plyodds_lab.evaluation.charts import plot_ranking
    priced = priced_games(pgn, Tier.LIGHT, nodes, use_evals, None, model, reasons=False)
    games = wildness.rank_games(((g.source, [q.odds for q in g.quotes]) for g in priced), exponent)
    if by_player:
        players = wildness.rank_players(games)
        print_records(wildness.PlayerVolatility, players, form)
        bars = [(row.player, row.volatility) for row in players]
    else:
        print_records(wildness.GameVolatility, games, form)
        bars = [(f"{row.game}. {row.white} - {row.black}", row.volatility) for row in games]
    if chart and bars:
        plot_ranking(chart, f"Volatility (a = {exponent:g})", bars[:_MOST_BARS])


def priced_games(
    pgn: Path,
    tier: Tier,
    nodes: int,
    use_evals: bool,
    birth_years: Path | None,
    model: Path | None,
    reasons: bool = True,
    spawn: bool = True,
) -> Iterator["PricedGame"]:
    from plyodds.tasks.price_pgn import PricingOptions, price_games
    from plyodds_engine.stockfish.locate import stockfish_or_warning
    from plyodds_ingest.tables.squads import read_player_list

    if tier == Tier.RATINGS and (nodes or use_evals):
        raise InputError("--tier ratings uses no engine, so it takes no --nodes or --use-evals")
    _warn_of_idle_nodes(nodes)
    pgn = _or_stdin(pgn)
    if not pgn.exists():
        raise InputError(f"{pgn}: no such file")
    if spawn:  # so that the workers are shut down in good order
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    settings = load_settings()
    pricing = PricingOptions(
        settings=settings,
        stockfish=None if tier == Tier.RATINGS else stockfish_or_warning(settings),
        model=model,
        full=tier == Tier.FULL,
        nodes=nodes,
        use_evals=use_evals,
        birth_years=read_player_list(birth_years, "birth_year") if birth_years else None,
        reasons=reasons,
    )
    with progress("Pricing games") as advance:
        for priced in price_games(pgn, pricing, settings.engines, spawn):
            advance(1)
            yield priced


def _or_stdin(pgn: Path) -> Path:
    return _STDIN if pgn == Path("-") else pgn


def _warn_of_idle_nodes(nodes: int) -> None:
    if 0 < nodes <= PROBE_NODES:
        log.warning("--nodes adds nothing unless it is over the probe's %d", PROBE_NODES)


def price_rows(priced: "PricedGame", most_factors: int | None = None) -> Iterator[tuple[Any, ...]]:
    for ply, (move, quote) in enumerate(zip(priced.sans, priced.quotes, strict=True)):
        reasons = " ".join(reasons_in(quote.factors)[:most_factors])
        flags = " ".join(quote.flags)
        yield (
            priced.source.number,
            ply,
            move,
            *quote.odds,
            *quote.anchor,
            quote.tier,
            flags,
            reasons,
            quote.error,
        )
