"""The Elo calculator."""

from enum import StrEnum
from typing import Annotated, Any

from typer import Argument, Option

from plyodds import options
from plyodds.output import Format, print_rows
from plyodds_common import elo as arithmetic
from plyodds_common.errors import InputError

_RATINGS = (100, 4000)


class Colour(StrEnum):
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
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Expected score, win/draw/loss odds, rating change and performance rating.

    `expected` is Elo's formula, per game. `win`, `draw`, `loss` and `fitted` come from real games.
    """
    import numpy as np

    from plyodds_common.ratings_model import modern_rating, shipped_ratings

    for given in (rating, *opponents):
        if not _RATINGS[0] <= given <= _RATINGS[1]:
            raise InputError(
                f"{given:g} is not a rating: give one from {_RATINGS[0]} to {_RATINGS[1]}"
            )
    faced = opponents * games
    if score is not None and not 0 <= score <= len(faced):
        raise InputError(f"--score {score:g} is impossible in {len(faced)} games; see --games")
    model = shipped_ratings().model.games
    own, others = modern_rating(rating, None), [modern_rating(each, None) for each in faced]
    sides = {Colour.WHITE: model.wdl(own, others), Colour.BLACK: model.wdl(others, own)[:, ::-1]}
    win, draw, loss = (
        np.vstack([sides[colour]] if colour else [*sides.values()]).mean(axis=0).tolist()
    )
    row: dict[str, Any] = {
        "expected": sum(arithmetic.expected_score(rating, each) for each in faced) / len(faced),
        "win": win,
        "draw": draw,
        "loss": loss,
        "fitted": win + draw / 2,
    }
    if score is None:
        for name, points in (("win", 1), ("draw", 0.5), ("loss", 0)):
            row[f"change_if_{name}"] = k * (points - row["expected"])
    else:
        row["change"] = arithmetic.rating_change(rating, faced, score, k)
        row["performance_linear"] = arithmetic.linear_performance(faced, score)
        row["performance"] = arithmetic.performance(faced, score)
    styles = {n: "+.1f" if "change" in n else ".0f" if "performance" in n else ".2f" for n in row}
    print_rows(list(row), [list(row.values())], form, styles)
