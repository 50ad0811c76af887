"""What-if pins, written `[ROUND:]NAME=RESULT`.

NAME is a team, or a player or game id in the current round. RESULT is win, draw or loss, or for
a team its game points; for a game id it speaks for White.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from plyodds_common.chess.names import fold, suggestion
from plyodds_common.errors import InputError
from plyodds_common.tournament.model import Board, Result, RoundSheet, Tournament

_PIN = re.compile(r"\s*(?:[rR]?(\d+)\s*:)?\s*(.+?)\s*=\s*(.+?)\s*")
_WORDS = {"win": 1, "w": 1, "draw": 0, "d": 0, "loss": -1, "lose": -1, "l": -1}
_FOR_WHITE: dict[int, Result] = {1: "1-0", 0: "1/2-1/2", -1: "0-1"}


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
    parts = _PIN.fullmatch(text)
    if not parts:
        raise InputError("write it as [ROUND:]NAME=RESULT, such as 9:India=win or India=2.5")
    now, last = tournament.completed + 1, tournament.rules.rounds
    number, name, result = int(parts[1] or now), parts[2], parts[3].lower()
    if not now <= number <= last:
        left = f"rounds {now} to {last} are left" if now <= last else "the event is over"
        raise InputError(f"round {number} cannot be pinned: {left}")
    teams = {fold(team.name): team.name for team in tournament.teams}
    if team := teams.get(fold(name)):
        if number == now and team not in current.present - set(current.byes):
            raise InputError(f"{team} has no match in round {number}")
        halves = _halves(result, tournament.rules.boards)
        pins.scores[number, team] = pins.scores.get((number, team), halves) & halves
        return
    seats = _seats(name, current) if number == now else []
    if len(seats) != 1:
        cause = "is shared by several players" if seats else "is no team, or player in this round"
        raise InputError(f"{name!r} {cause}{suggestion(name, teams.values())}")
    if result not in _WORDS:
        raise InputError("a game's result is win, draw or loss")
    board, side = seats[0]
    pinned = _FOR_WHITE[side * _WORDS[result]]
    if board.result not in ("*", pinned) or pins.games.setdefault(board.game, pinned) != pinned:
        raise InputError("that game already has another result")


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
    try:
        points = [float(part.replace("½", ".5").replace(",", ".")) for part in result.split("-")]
    except ValueError:
        raise InputError("the result is win, draw, loss or a score such as 2.5") from None
    if 2 * points[0] not in possible or points[1:] not in ([], [boards - points[0]]):
        raise InputError(f"impossible score on {boards} boards")
    return {int(2 * points[0])}
