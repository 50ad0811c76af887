"""A knock-out stage: its ties so far, and the playing out of the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from plyodds_common.tournament.model import Match, RoundSheet
from plyodds_simulator.formats.individual.batch import Batch
from plyodds_simulator.formats.individual.bracket import bracket_lines
from plyodds_simulator.formats.individual.entry import Entry
from plyodds_simulator.model.match_odds import Ints

_NOBODY = -1
_THIRD_PLACE = 1  # its position in the final's round


@dataclass
class Progressed:
    """How far each seat has gone in each run."""

    lasted: Ints  # [run, seat]: the rounds that it has gone through
    third: Ints  # [run, seat]: 1 for the winner of a third-place match
    met: dict[int, tuple[Ints, Ints]] = field(default_factory=dict)  # seats [run, tie], by round


class KnockOut:
    """A bracket whose ties are numbered by position, from the top, in each round."""

    def __init__(self, entry: Entry, seeds: Sequence[int]) -> None:
        self.entry = entry
        self._seat = {name: seat for seat, name in enumerate(entry.names)}
        self.lines = bracket_lines(dict(zip(seeds, entry.names, strict=True)), entry.sheets)
        self.length = (len(self.lines) - 1).bit_length()
        self._line = {name: line for line, name in enumerate(self.lines) if name}
        self._sheets = entry.sheets[: self.length]
        finals = self._sheets[self.length - 1 :]
        self._has_third_place = len(entry.names) >= 4 and (
            entry.stage.third_place or any(len(sheet.matches) > 1 for sheet in finals)
        )
        self._winners: list[dict[int, int]] = []  # by round, the seat that is through at a position
        self._ties: list[dict[int, Match]] = []  # by round and position, those that are known
        self._settle()
        self.over = len(self._sheets) == self.length and self._sheets[-1].finished
        self.settled = self._first_open == self.length

    def _settle(self) -> None:
        """Follow the results as far as they reach."""
        alive, beaten = self.lines, list[str | None]()
        self._first_open = self.length
        for played in range(self.length):
            sheet = self._sheets[played] if played < len(self._sheets) else RoundSheet()
            later = self._sheets[played + 1].present if played + 1 < len(self._sheets) else set()
            pairs = list(zip(alive[::2], alive[1::2], strict=True))
            if played == self.length - 1 and self._has_third_place:
                pairs.append((beaten[0], beaten[1]))
            published = {frozenset((m.white, m.black)): m for m in sheet.matches}
            ties, through = dict[int, Match](), dict[int, str | None]()
            for position, (one, other) in enumerate(pairs):
                if one is None or other is None:
                    through[position] = one or other
                    continue
                unlisted = Match(table=len(ties) + 1, white=one, black=other)
                ties[position] = published.get(frozenset((one, other)), unlisted)
                if winner := _winner(ties[position], later):
                    through[position] = winner
            self._ties.append(ties)
            self._winners.append({at: self._seat[name] for at, name in through.items() if name})
            if len(through) < len(pairs):
                self._first_open = played
                return
            alive = [through[position] for position in range(len(pairs))]
            beaten = [
                pair[pair[0] == name] if all(pair) else None
                for pair, name in zip(pairs, alive, strict=True)
            ]

    def pairings(self, played: int) -> RoundSheet:
        """Those of a round, if the earlier results settle them."""
        if played >= len(self._ties):
            return RoundSheet()
        ties = self._ties[played]
        byes = (
            self.entry.names[seat] for at, seat in self._winners[played].items() if at not in ties
        )
        return RoundSheet(matches=tuple(ties.values()), byes=tuple(byes), stage=self.entry.index)

    def why_no_tie(self, played: int, name: str) -> str | None:
        """Why a player cannot have a tie in one of the rounds to come."""
        for earlier, winners in enumerate(self._winners[:played]):
            winner = winners.get(self._line[name] >> (earlier + 1), self._seat[name])
            plays_for_third = self._has_third_place and earlier == self.length - 2
            if winner != self._seat[name] and not plays_for_third:
                return f"{name} is out"
        width = 2**played
        rivals = (self._line[name] // width ^ 1) * width
        return None if any(self.lines[rivals : rivals + width]) else f"{name} has a bye"

    def so_far(self, rounds: int) -> Progressed:
        """By the results of the first so many rounds, as one run."""
        lasted, third = np.zeros((2, 1, len(self._seat)), np.intp)
        for played, winners in enumerate(self._winners[:rounds]):
            for position, seat in winners.items():
                if played == self.length - 1 and position == _THIRD_PLACE:
                    third[0, seat] = 1
                else:
                    lasted[0, seat] = played + 1
        if rounds >= self.length and (shared := self._shared_final()):
            lasted[0, shared] = self.length
        return Progressed(lasted, third)

    def play(self, batch: Batch, players: Ints) -> Progressed:
        """`players` [run, seat] are the entrants' places in the whole field."""
        runs = np.arange(len(players))[:, None]
        known = self.so_far(self._first_open)
        result = Progressed(known.lasted.repeat(len(runs), 0), known.third.repeat(len(runs), 0))
        if self.settled:
            return result
        alive = np.array([[self._seat.get(name or "", _NOBODY) for name in self.lines]])
        beaten = alive
        for played in range(self.length):
            first, second = alive[:, ::2], alive[:, 1::2]
            if played == self.length - 1 and self._has_third_place:
                first, second = (
                    np.hstack([first, beaten[:, :1]]),
                    np.hstack([second, beaten[:, 1:]]),
                )
            contested = (first[0] != _NOBODY) & (second[0] != _NOBODY)
            if played >= self._first_open:
                first, second = (
                    np.broadcast_to(s, (len(runs), len(contested))) for s in (first, second)
                )
                result.met[played] = first[:, contested], second[:, contested]
            alive = self._play_round(batch, players, played, first, second, contested)
            beaten = first + second - alive
            if played == self.length - 1 and self._has_third_place:
                result.third[runs, alive[:, _THIRD_PLACE:]] = 1
                alive = alive[:, :_THIRD_PLACE]
            if played >= self._first_open:
                result.lasted[runs, alive[:, alive[0] != _NOBODY]] = played + 1
        return result

    def _play_round(
        self, batch: Batch, players: Ints, played: int, first: Ints, second: Ints, contested: Ints
    ) -> Ints:
        """The seats [run, position] that go through."""
        at, through, left = self.entry.at(played), np.maximum(first, second), contested.copy()
        if played < len(self._ties):
            for position, match in self._ties[played].items():
                if position in self._winners[played]:
                    through[:, position], left[position] = self._winners[played][position], False
                elif (points := batch.current(at, match)) is not None:
                    white, black = self._seat[match.white], self._seat[match.black]
                    through[:, position] = np.where(points[:, 0], white, black)
                    left[position] = False
        if played < self._first_open:
            return through
        one, other = (np.take_along_axis(players, seats, axis=1) for seats in (first, second))
        batch.require(at, np.hstack([one[:, contested], other[:, contested]]))
        if left.any():
            key = self.entry.index, played
            won = batch.play(self.entry.ties, key, at, one[:, left], other[:, left])
            through[:, left] = np.where(won, first[:, left], second[:, left])
        return through

    def _shared_final(self) -> list[int]:
        final = self._ties[-1].get(0) if len(self._ties) == self.length else None
        if final and final.finished and final.white_gp == final.black_gp:
            return [self._seat[final.white], self._seat[final.black]]
        return []


def _winner(match: Match, later: set[str]) -> str | None:
    """The next round's pairings say who went through, even where the result is lacking."""
    if len(goes_on := {match.white, match.black} & later) == 1:
        return goes_on.pop()
    if match.white_gp is None:
        return None
    return match.white if match.white_gp >= (match.black_gp or 0) else match.black
