"""The Elo calculator."""

from enum import StrEnum
from typing import Annotated, Any

from typer import Argument, Option

from plyodds.cli import options
from plyodds.cli.output import Format, print_rows
from plyodds_common.errors import InputError

_RATINGS = (100, 4000)


class Colour(StrEnum):
    """The colour that the player has."""

    WHITE = "white"
    BLACK = "black"


def elo(
    rating: Annotated[float, Argument(help="The player's rating.")],
    opponents: Annotated[list[float], Argument(help="Each opponent's rating.")],
    colour: Annotated[
        Colour | None, Option("--colour", "--color", help="Default: either, half the time.")
    ] = None,
    score: Annotated[float | None, Option(help="Points scored, in all the games.")] = None,
    games: Annotated[int, Option(min=1, max=1000, help="Games against each opponent.")] = 1,
    k: Annotated[float, Option("--k", "-k", min=0, help="The K factor.")] = 20,
    time_control: Annotated[
        str | None,
        Option(help="Such as 3+2 or 25+10; or rapid, blitz or armageddon. Default: classical."),
    ] = None,
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Expected score, win/draw/loss odds, rating change and performance rating.

    `expected` is Elo's formula, per game. `win`, `draw`, `loss` and `fitted` come from real games.
    """
    from plyodds_common.ratings.calculator import elo_report

    for given in (rating, *opponents):
        if not _RATINGS[0] <= given <= _RATINGS[1]:
            raise InputError(
                f"{given:g} is not a rating: give one from {_RATINGS[0]} to {_RATINGS[1]}"
            )
    faced = opponents * games
    if score is not None and not 0 <= score <= len(faced):
        raise InputError(f"--score {score:g} is impossible in {len(faced)} games; see --games")
    report = elo_report(rating, faced, colour.value if colour else "either", score, k, time_control)
    outcomes = ("win", "draw", "loss")
    row: dict[str, Any] = {
        "expected": report.expected,
        **dict(zip(outcomes, report.odds, strict=True)),
        "fitted": report.odds.score,
    }
    if score is None:
        row |= {f"change_if_{n}": c for n, c in zip(outcomes, report.change_if, strict=True)}
    else:
        row |= {n: getattr(report, n) for n in ("change", "performance_linear", "performance")}
    styles = {n: "+.1f" if "change" in n else ".0f" if "performance" in n else ".2f" for n in row}
    print_rows(list(row), [list(row.values())], form, styles)
