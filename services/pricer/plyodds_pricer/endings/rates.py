"""How often people miss an ending's theoretical result. `plyodds train-endings` fits the rates.

A slip is a result that is worse for one side than theory's. Its log odds, against theory's
result, are linear in a few terms, plus a shift for the family of ending.
"""

import math
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Literal, NamedTuple

import chess

from plyodds_common.chess.clocks import Clocks
from plyodds_common.chess.wdl import Wdl
from plyodds_common.tournament.base import FrozenModel
from plyodds_pricer.endings.theory import EFFORTLESS, LEVEL_PIECES, Ending, Verdict

SlipKind = Literal["draws_a_win", "loses_a_win", "loses_a_draw"]

QUIET_PLIES_TO_DRAW = 100
_USUAL_SECONDS = 900  # where the clocks are unknown
_MOVES_OF_INCREMENT = 20


@dataclass(frozen=True, slots=True)
class Circumstances:
    """What decides how well an ending is played, beside the position. Pairs are by colour."""

    strengths: tuple[float, float]
    seconds: tuple[float, float]  # each clock, and what the next moves will add to it
    quiet_plies: int
    sudden_death: bool = False  # a fast game with no increment, which any ending can lose on time

    @classmethod
    def of(
        cls,
        white: float,
        black: float,
        clocks: Clocks,
        quiet_plies: int,
        thought: tuple[float, float] = (0, 0),
    ) -> "Circumstances":
        """`thought` is how long each side, by colour, has been over its next move."""
        coming = _MOVES_OF_INCREMENT * clocks.increment
        fast = clocks.speed != "classical"
        # A run of instant moves in a scramble reads like a frozen clock.
        lefts = (
            clocks.time_left(side) or (side.last_reading if fast else None)
            for side in (clocks.black, clocks.white)
        )
        for_black, for_white = (
            _USUAL_SECONDS if left is None else max(left - spent, 0) + coming
            for left, spent in zip(lefts, thought, strict=True)
        )
        return cls((black, white), (for_black, for_white), quiet_plies, fast and not coming)


class Slip(NamedTuple):
    """One way to miss theory's result."""

    kind: SlipKind
    winner: chess.Color | None  # once it is made
    terms: dict[str, float]


def slips(ending: Ending, verdict: Verdict, given: Circumstances) -> list[Slip]:
    """Those that the material allows."""
    plies_left = max(QUIET_PLIES_TO_DRAW - given.quiet_plies, 1)
    if (winner := verdict.winner) is None:
        found = [
            Slip("loses_a_draw", not side, _drawn_terms(ending, given, side, plies_left))
            for side in chess.COLORS
        ]
    else:
        terms = _player_terms(ending, given, winner)
        own = {f"family: {ending.family}": 1.0} if winner == ending.stronger else {}
        # With pawns, the distance to the next pawn move says little of the work ahead.
        if verdict.plies and ending.pawnless:
            own["length"] = math.log(verdict.plies / 20)
            own["fifty_moves"] = min(verdict.plies / plies_left, 1.25) ** 3
        found = [Slip("draws_a_win", None, terms | own), Slip("loses_a_win", not winner, terms)]
    return [slip for slip in found if slip.winner is None or ending.can_mate[slip.winner]]


def _drawn_terms(
    ending: Ending, given: Circumstances, side: chess.Color, plies_left: int
) -> dict[str, float]:
    terms = _player_terms(ending, given, side)
    symmetric = ending.family == LEVEL_PIECES
    terms[
        "stronger" if side == ending.stronger and not symmetric else f"family: {ending.family}"
    ] = 1
    if ending.pawnless:
        terms["fifty_moves"] = -math.log(plies_left / QUIET_PLIES_TO_DRAW)
    return terms


def _player_terms(ending: Ending, given: Circumstances, side: chess.Color) -> dict[str, float]:
    """Of the side that slips."""
    own, other = (min(max(given.strengths[s], 1600), 2850) for s in (side, not side))
    seconds = given.seconds[side]
    terms = {"base": 1, "flag": math.exp(-seconds / 15), "scramble": math.exp(-seconds / 60)}
    if ending.family in EFFORTLESS:
        return terms | {"effortless": 1, "effortless, sudden death": given.sudden_death}
    return terms | {
        "strength": (own - 2400) / 400,
        "opponent, no pawns" if ending.pawnless else "opponent": (other - 2400) / 400,
        "hurry": 600 / (600 + seconds) - 0.4,
    }


class Rates(FrozenModel):
    """The fitted weight of each slip's terms."""

    weights: dict[SlipKind, dict[str, float]]
    games: dict[str, int]  # that each family's rates rest on
    fitted_on: str

    def odds(self, ending: Ending, verdict: Verdict, given: Circumstances) -> Wdl:
        shares: dict[chess.Color | None, float] = {verdict.winner: 1}
        for kind, winner, terms in slips(ending, verdict, given):
            weights = self.weights[kind]
            shares[winner] = math.exp(sum(weights.get(t, 0) * x for t, x in terms.items()))
        total = sum(shares.values())
        return Wdl(*(shares.get(winner, 0) / total for winner in (chess.WHITE, None, chess.BLACK)))


@cache
def shipped_rates() -> Rates:
    return Rates.model_validate_json((files("plyodds_pricer.endings") / "rates.json").read_bytes())
