"""Commands about games: price and volatility."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from plyodds.cli import options
from plyodds.cli.console import progress
from plyodds.cli.output import Format, print_records, print_rows, writing
from plyodds_common.errors import InputError
from plyodds_common.messages import PROBE_NODES
from plyodds_common.settings import load_settings

if TYPE_CHECKING:
    from plyodds.tasks.price_pgn import PricedGame

log = logging.getLogger(__name__)

PRICE_COLUMNS = [
    *("game", "ply", "move", "white", "draw", "black"),
    *("anchor_white", "anchor_draw", "anchor_black", "tier", "flags", "factors", "error"),
]
_MOST_CHARTED_GAMES = 12
_MOST_BARS = 40


class Tier(StrEnum):
    FULL = "full"
    LIGHT = "light"
    RATINGS = "ratings"


TierOption = Annotated[
    Tier, Option(help="light uses Stockfish, full adds PLYODDS_NET, ratings uses neither.")
]
Nodes = Annotated[int, Option(min=0, help="Add a deeper search of this many nodes.")]
UseEvals = Annotated[bool, Option("--use-evals", help="Take the file's %eval for a deep search.")]


def price(
    pgn: options.PgnPath,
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

    if annotate and annotate.resolve() == pgn.resolve():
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


def volatility(
    pgn: options.PgnPath,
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
    from plyodds.tasks.price_pgn import Recipe, price_games
    from plyodds_engine.stockfish.locate import stockfish_or_warning
    from plyodds_ingest.tables.squads import read_player_list

    if tier == Tier.RATINGS and (nodes or use_evals):
        raise InputError("--tier ratings uses no engine, so it takes no --nodes or --use-evals")
    if 0 < nodes <= PROBE_NODES:
        log.warning("--nodes adds nothing unless it is over the probe's %d", PROBE_NODES)
    if not pgn.exists():
        raise InputError(f"{pgn}: no such file")
    settings = load_settings()
    recipe = Recipe(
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
        for priced in price_games(pgn, recipe, settings.engines, spawn):
            advance(1)
            yield priced


def price_rows(priced: "PricedGame", most_factors: int | None = None) -> Iterator[tuple[Any, ...]]:
    for ply, (move, quote) in enumerate(zip(priced.sans, priced.quotes, strict=True)):
        reasons = " ".join(factor.text for factor in quote.factors[:most_factors])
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
