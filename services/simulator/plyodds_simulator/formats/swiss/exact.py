"""Exact pairings, from gacrux: FIDE's own pairing checker, which follows the rules of 2026."""

from collections.abc import Collection
from functools import lru_cache
from typing import Any

from plyodds_common.errors import InputError
from plyodds_simulator.formats.tiebreaks.results import FORFEIT, HAD_BLACK, NO_OPPONENT, Results

RULE_BOOK = "FIDE's Dutch system (Handbook C.04.3) as in force from 1 February 2026"

Pairs = tuple[tuple[int, int], ...]  # White and Black, by board; a bye's Black is NO_OPPONENT
_Round = tuple[tuple[int, int, int], ...]  # each player's opponent, halves and flags


class NoLegalPairing(InputError):
    """Every way to pair a round breaks an absolute rule."""


def pair_exactly(past: Results, present: Collection[int], rounds: int, white_first: bool) -> Pairs:
    """The round after the first run of `past`, in an event of so many `rounds`."""
    by_round = zip(*(each[0].tolist() for each in past), strict=True)
    cells = tuple(tuple(zip(*row, strict=True)) for row in by_round)
    there = tuple(player in present for player in range(past.opponent.shape[2]))
    return _pair(cells, there, rounds, white_first)


@lru_cache(maxsize=8)  # a round takes about a second, and a live event asks for it again and again
def _pair(past: tuple[_Round, ...], there: tuple[bool, ...], rounds: int, white: bool) -> Pairs:
    from gacrux.gacruxexeptions import GacruxNoLegalPairing
    from gacrux.pairingdutch import pairing_dutch  # which takes networkx a while to import
    from gacrux.scoresystem import scoresystem

    number = len(past) + 1
    event = {
        "tournamentType": "Swiss",
        "teamTournament": False,
        "numRounds": rounds,
        "currentRound": number - 1,
        "topColor": "w" if white else "b",
        "scoreSystem": {"game": scoresystem().default_score["game"], "match": {}},
        "competitors": [{"cid": cid, "present": is_} for cid, is_ in enumerate(there, start=1)],
        "gameList": [game for at, row in enumerate(past, start=1) for game in _games(at, row)],
    }
    options = {"experimental": [], "verbose": 0}
    try:
        brackets = pairing_dutch(event, number, options).compute_pairing(checkonly=False)
    except GacruxNoLegalPairing:
        raise NoLegalPairing(
            f"round {number} has no legal pairing: each has a rematch, a barred colour or a "
            "second bye, and FIDE leaves the choice to the arbiter"
        ) from None
    pairs = sorted((p for each in brackets for p in each["pairs"]), key=lambda p: p["board"])
    return tuple((pair["w"] - 1, pair["b"] - 1) for pair in pairs)


def _games(number: int, row: _Round) -> list[dict[str, Any]]:
    """A round in gacrux's form, in which players count from 1."""
    games = []
    for player, (opponent, _, flags) in enumerate(row):
        if not flags & HAD_BLACK:
            played = opponent != NO_OPPONENT and not flags & FORFEIT
            letters = "LDW" if played else "ZDW"
            white, black = (
                None if each == NO_OPPONENT else {"cid": each + 1, "result": letters[row[each][1]]}
                for each in (player, opponent)
            )
            games.append({"round": number, "white": white, "black": black, "played": played})
    return games
