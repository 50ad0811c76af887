"""`plyodds train-endings`: fitting how often people miss an ending's theoretical result."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import get_args

import chess
import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import softmax

from plyodds_common.chess.board import certain_result, start_board
from plyodds_common.chess.clocks import Clocks
from plyodds_common.errors import InputError
from plyodds_common.ratings.model import Floats, shipped_ratings
from plyodds_ingest.pgn.game import Parsed
from plyodds_ingest.pgn.reader import read_pgn
from plyodds_lab.data.games import OUTCOMES, without_result_signal
from plyodds_pricer.endings.rates import Circumstances, Rates, SlipKind, slips
from plyodds_pricer.endings.tablebase import Tablebase
from plyodds_pricer.endings.theory import MOST_MEN, Ending, Verdict, read_ending

_WINNERS = (chess.WHITE, None, chess.BLACK)
_DECISIVE, _LEVEL = 400, 60  # centipawns of %eval
_PLIES_WORTH_A_GAME = 25  # a game's plies share one result
_FEWEST_GAMES = 20
# Means and spreads before any game is seen. Other terms start at zero.
_USUAL_SPREAD = 1.0
_SHARED = {
    "effortless": (-4, 1),
    "effortless, sudden death": (2, 2),
    "flag": (2, 2),
    "scramble": (1, 2),
    "opponent, no pawns": (0, 0.3),
}
_PRIORS: dict[SlipKind, Mapping[str, tuple[float, float]]] = {
    "draws_a_win": {**_SHARED, "base": (-3, 2), "fifty_moves": (4, 1), "length": (1, 1)},
    "loses_a_win": {**_SHARED, "base": (-6, 2)},
    "loses_a_draw": {**_SHARED, "base": (-2, 2), "stronger": (-3, 2), "fifty_moves": (-1, 0.5)},
}


@dataclass(frozen=True)
class EndingPly:
    """A ply of a finished game whose theoretical result is known."""

    game: str
    ending: Ending
    verdict: Verdict
    given: Circumstances
    outcome: int


@dataclass(frozen=True)
class FamilyScore:
    """How one family's games ended, at the first ply with that result in theory."""

    family: str
    theory: str
    games: int
    as_in_theory: float
    predicted: float


def ending_plies(path: Path, tablebase: Tablebase) -> Iterator[EndingPly]:
    for game in read_pgn(path):
        rated = game.white.rating and game.black.rating
        if rated and game.result in OUTCOMES and game.movetext.count("x") >= 32 - MOST_MEN:
            parsed = without_result_signal(game.parse())
            for ending, verdict, given in [] if parsed.fault else _known(parsed, tablebase):
                yield EndingPly(game.place, ending, verdict, given, OUTCOMES[game.result])


def _known(parsed: Parsed, tablebase: Tablebase) -> Iterator[tuple[Ending, Verdict, Circumstances]]:
    play, strengths = parsed.play, None
    board, clocks = start_board(play.start_fen), Clocks.of(play)
    for move, reading, score in zip(play.moves, play.clocks, parsed.evals, strict=True):
        clocks = clocks.after(board.turn, reading)
        board.push(chess.Move.from_uci(move))
        ending = read_ending(board)
        if ending is None or certain_result(board):
            continue
        if verdict := tablebase.probe(board) or _without_table(ending, score):
            strengths = strengths or shipped_ratings().model.strengths(play, clocks.kind)
            yield ending, verdict, Circumstances.of(*strengths, clocks, board.halfmove_clock)


def _without_table(ending: Ending, score: int | None) -> Verdict | None:
    """The file's deep analysis stands in for the larger tables."""
    if score is None or ending.proven:
        return ending.usual
    if abs(score) >= _DECISIVE:
        return Verdict(score > 0)
    return ending.usual or (Verdict(None) if abs(score) < _LEVEL else None)


def fit_rates(plies: Sequence[EndingPly]) -> Rates:
    """The likeliest weights, given the priors; a family with few games stays near the mean."""
    games = len({ply.game for ply in plies})
    if games < _FEWEST_GAMES:
        raise InputError(f"{games} games reach a known ending; {_FEWEST_GAMES} will do")
    possible = [slips(ply.ending, ply.verdict, ply.given) for ply in plies]
    seen = {(slip.kind, term) for each in possible for slip in each for term in slip.terms}
    names = sorted(seen | {(kind, term) for kind in _PRIORS for term in _PRIORS[kind]})
    column = {name: at for at, name in enumerate(names)}
    terms = np.zeros((len(plies), 3, len(names)), np.float32)  # [ply, outcome, term]
    allowed = np.zeros((len(plies), 3), bool)
    for row, (ply, each) in enumerate(zip(plies, possible, strict=True)):
        allowed[row, _WINNERS.index(ply.verdict.winner)] = True
        for slip in each:
            at = [column[slip.kind, term] for term in slip.terms]
            terms[row, _WINNERS.index(slip.winner), at] = list(slip.terms.values())
            allowed[row, _WINNERS.index(slip.winner)] = True
    happened = np.eye(3, dtype=bool)[[ply.outcome for ply in plies]]
    kept = (happened & allowed).any(axis=1)  # a win for a bare king is a wrong result tag
    priors = np.array([_PRIORS[kind].get(term, (0, _USUAL_SPREAD)) for kind, term in names])
    fitted = _likeliest(terms[kept], allowed[kept], happened[kept], *priors.T)
    weights: dict[SlipKind, dict[str, float]] = {kind: {} for kind in get_args(SlipKind)}
    for (kind, term), weight in zip(names, fitted, strict=True):
        weights[kind][term] = round(weight, 3)
    families = [family for family, _ in {(ply.ending.family, ply.game) for ply in plies}]
    return Rates(
        weights=weights,
        games={family: families.count(family) for family in sorted(set(families))},
        fitted_on=f"{len(plies):,} plies of {games:,} games",
    )


def _likeliest(
    terms: Floats, allowed: ArrayLike, happened: ArrayLike, means: Floats, spreads: Floats
) -> Floats:
    flat = terms.reshape(-1, len(means)).astype(float)

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = softmax(np.where(allowed, (flat @ weights).reshape(-1, 3), -np.inf), axis=1)
        off = (weights - means) / spreads
        misfit = -np.log((odds * happened).sum(axis=1)).sum() / _PLIES_WORTH_A_GAME
        slope = (odds - happened).ravel() @ flat / _PLIES_WORTH_A_GAME
        return misfit + off @ off / 2, slope + off / spreads

    weights: Floats = minimize(loss, means, jac=True, method="L-BFGS-B").x
    return weights


def score_families(rates: Rates, plies: Sequence[EndingPly]) -> Iterator[FamilyScore]:
    firsts: defaultdict[tuple[str, str], dict[str, EndingPly]] = defaultdict(dict)
    for ply in plies:
        theory = "draw" if ply.verdict.winner is None else "win"
        firsts[ply.ending.family, theory].setdefault(ply.game, ply)
    for (family, theory), games in sorted(firsts.items()):
        happened, predicted = [], []
        for ply in games.values():
            in_theory = _WINNERS.index(ply.verdict.winner)
            happened.append(ply.outcome == in_theory)
            predicted.append(rates.odds(ply.ending, ply.verdict, ply.given)[in_theory])
        yield FamilyScore(family, theory, len(games), fmean(happened), fmean(predicted))
