"""The step that corrects a model's odds in an ending whose theoretical result is known."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import chess

from plyodds_common.chess.wdl import Wdl
from plyodds_pricer.endings.rates import QUIET_PLIES_TO_DRAW, Circumstances, shipped_rates
from plyodds_pricer.endings.theory import OTHER, Ending, Verdict

# Centipawns between which the engine takes over from a family's usual result.
_SEES_A_WIN, _SEES_A_DRAW = (300, 600), (40, 10)
_MATE = 32_000  # less the moves to it, as in a Search
_LEAST_ODDS = 1e-4  # a game can still be lost by a ringing phone, and a log loss must be finite
_PRIOR_GAMES = 10


class EndingPrice(NamedTuple):
    """A game's odds once its ending is allowed for."""

    odds: Wdl
    trust: float  # the share of them that comes from the rates, and not from the model
    rate_error: float  # the standard error of a rate from so few games
    reason: str

    def error(self, model_error: float | None) -> float:
        return self.trust * self.rate_error + (1 - self.trust) * (model_error or 0)


def price_ending(
    odds: Wdl, score: float, ending: Ending, given: Circumstances, verdicts: Mapping[str, Verdict]
) -> EndingPrice | None:
    """None where theory is unknown. `odds` are the model's, and `score` the engine's for White.

    `verdicts` are those that a tablebase has given.
    """
    exact = verdicts.get(ending.epd)
    verdict = exact or ending.usual
    if verdict is None:
        return None
    lead = score if ending.stronger else -score
    trust = 1 if exact else _trust(ending, verdict, lead)
    if not trust:
        return None
    if exact and verdict.plies and verdict.plies + given.quiet_plies > QUIET_PLIES_TO_DRAW:
        verdict = Verdict(None)
    elif not exact and verdict.plies:
        verdict = verdict._replace(plies=min(verdict.plies, max(2 * round(_MATE - lead), 1)))
    rates = shipped_rates()
    human = rates.odds(ending, verdict, given)
    # The rates are a family's mean, and the model can tell when a win is all but over.
    won = 0 if verdict.winner else 2
    if verdict.winner is not None and odds[won] > human[won] and not ending.pawnless:
        return None
    mixed = [
        max(trust * h + (1 - trust) * o, _LEAST_ODDS) for h, o in zip(human, odds, strict=True)
    ]
    likeliest, games = max(human), rates.games.get(ending.family, 0) + _PRIOR_GAMES
    return EndingPrice(
        Wdl(*(each / sum(mixed) for each in mixed)),
        trust,
        math.sqrt(likeliest * (1 - likeliest) / games),
        _reason(ending, verdict, human, exact is not None),
    )


def _trust(ending: Ending, usual: Verdict, lead: float) -> float:
    """From 1 to 0, as the stronger side's score contradicts the usual result."""
    if usual.winner is not None:
        (full, none), doubt = _SEES_A_DRAW, lead
    else:
        (full, none), doubt = _SEES_A_WIN, -lead if ending.proven else abs(lead)
    return min(max((none - doubt) / (none - full), 0), 1)


def _reason(ending: Ending, verdict: Verdict, human: Wdl, exact: bool) -> str:
    source = "by the tablebase" if exact else "in theory"
    what = "This ending" if ending.family == OTHER else f"With {ending.family}, this"
    if verdict.winner is None:
        result, verb, share = "a draw", "hold", human.draw
    else:
        result, verb = f"a win for {chess.COLOR_NAMES[verdict.winner].title()}", "win"
        share = human.white if verdict.winner else human.black
    often = "nearly always" if share > 0.99 else f"{share:.0%} of the time"
    return f"{what} is {result} {source}, and such players {verb} it {often}"
