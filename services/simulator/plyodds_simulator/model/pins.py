"""What-if pins, written `[ROUND:]NAME=RESULT`.

NAME is a team or an individual entrant, or in the current round a game id or a team's player.
RESULT is win, draw or loss, or an entrant's points; for a game id it speaks for White.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from plyodds_common.chess.names import fold, suggestion
from plyodds_common.errors import InputError
from plyodds_common.tournament.model import Board, Result, RoundSheet, Tournament
from plyodds_simulator.formats.individual.progress import progress_of
from plyodds_simulator.formats.registry import format_of
from plyodds_simulator.model.tie_odds import TieRules

_PIN = re.compile(r"\s*(?:[rR]?(\d+)\s*:)?\s*(.+?)\s*=\s*(.+?)\s*")
_WORDS = {"win": 1, "w": 1, "draw": 0, "d": 0, "loss": -1, "lose": -1, "l": -1}
_FOR_WHITE: dict[int, Result] = {1: "1-0", 0: "1/2-1/2", -1: "0-1"}
_NAMES_SHOWN = 4


@dataclass
class Pins:
    """The results that a what-if supposes: a team's possible scores, and games' results."""

    scores: dict[tuple[int, str], set[int]] = field(default_factory=dict)  # by round and team
    games: dict[str, Result] = field(default_factory=dict)


def read_pins(texts: Sequence[str], tournament: Tournament, current: RoundSheet) -> Pins:
    pins = Pins()
    for text in texts:
        try:
            _add(pins, text, tournament, current)
        except InputError as error:
            raise InputError(f"pin {text!r}: {error}") from None
    return pins


def _add(pins: Pins, text: str, tournament: Tournament, current: RoundSheet) -> None:
    parts, rules = _PIN.fullmatch(text), tournament.rules
    if not parts:
        example = "9:India=win or India=2.5" if rules.has_teams else "9:Carlsen, Magnus=win"
        raise InputError(f"write it as [ROUND:]NAME=RESULT, such as {example}")
    now, last = tournament.completed + 1, format_of(tournament).last_round(tournament)
    number, name, result = int(parts[1] or now), parts[2], parts[3].lower()
    if not now <= number <= last:
        left = f"rounds {now} to {last} are left" if now < last else f"only round {now} is left"
        left = left if now <= last else "no round is left"
        raise InputError(f"round {number} cannot be pinned: {left}")
    names = [team.name for team in tournament.teams]
    if team := _named(name, names, by_any_part=not rules.has_teams):
        plays_now = number == now and team in current.present - set(current.byes)
        if not rules.has_teams:
            progress = progress_of(tournament)
            if not plays_now and (cause := progress.why_no_tie(number - 1, team)):
                raise InputError(f"round {number} cannot be pinned: {cause}")
            scores = _tie_scores(result, progress.ties_at(number - 1))
        elif number == now and not plays_now:
            raise InputError(f"{team} has no match in round {number}")
        else:
            scores = _halves(result, rules.boards)
        pins.scores[number, team] = pins.scores.get((number, team), scores) & scores
        return
    seats = _seats(name, current) if number == now else []
    if len(seats) != 1:
        unknown = (
            "team, or player in this round" if rules.has_teams else "player, or game of this round"
        )
        cause = "is shared by several players" if seats else f"is no {unknown}"
        raise InputError(f"{name!r} {cause}{suggestion(name, names)}")
    if result not in _WORDS:
        raise InputError("a game's result is win, draw or loss")
    board, side = seats[0]
    pinned = _FOR_WHITE[side * _WORDS[result]]
    if board.result not in ("*", pinned) or pins.games.setdefault(board.game, pinned) != pinned:
        raise InputError("that game already has another result")


def _named(name: str, names: Sequence[str], by_any_part: bool) -> str | None:
    """A player may go by some of their names, in any order, if nobody else has those."""
    words = set(fold(name).split())
    found = [each for each in names if fold(each) == fold(name)]
    if not found and by_any_part and words:
        found = [each for each in names if words <= set(fold(each).split())]
    if len(found) > 1:
        raise InputError(f"{name!r} could be {' or '.join(found[:_NAMES_SHOWN])}")
    return found[0] if found else None


def _seats(name: str, current: RoundSheet) -> list[tuple[Board, int]]:
    return [
        (board, side)
        for match in current.matches
        for board in match.boards
        for known, side in ((board.game, 1), (board.white.name, 1), (board.black.name, -1))
        if fold(known) == fold(name)
    ]


def _halves(result: str, boards: int) -> set[int]:
    possible = range(2 * boards + 1)
    if result in _WORDS:
        return {h for h in possible if (h > boards) - (h < boards) == _WORDS[result]}
    points = _points(result)
    if 2 * points[0] not in possible or points[1:] not in ([], [boards - points[0]]):
        raise InputError(f"impossible score on {boards} boards")
    return {int(2 * points[0])}


def _tie_scores(result: str, ties: TieRules) -> set[int]:
    if ties.knock_out and not _WORDS.get(result):
        raise InputError("a knock-out's tie is a win or a loss; pin one of its games by its id")
    if result in _WORDS:
        fits = np.sign(ties.points[:, 0] - ties.points[:, 1]) == _WORDS[result]
    else:
        points = _points(result)
        fits = np.array([own[: len(points)] == points for own in ties.points.tolist()])
    if not fits.any():
        ways = ", ".join(f"{own:g}-{other:g}" for own, other in ties.points[::-1])
        raise InputError(f"the possible results are {ways}")
    return set(np.flatnonzero(fits).tolist())


def _points(result: str) -> list[float]:
    try:
        return [float(part.replace("½", ".5").replace(",", ".")) for part in result.split("-")]
    except ValueError:
        raise InputError("the result is win, draw, loss or a score such as 2.5") from None
