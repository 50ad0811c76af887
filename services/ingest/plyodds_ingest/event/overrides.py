"""Results that the event file sets, over whatever the sources say."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from plyodds_common.tournament.event_file import read_override
from plyodds_common.tournament.model import POINTS, Match, Result, RoundSheet, Rules, Tournament


@dataclass(frozen=True)
class Overrides:
    """The results that the user has set, for games and for whole matches."""

    games: dict[str, Result] = field(default_factory=dict)  # by id
    matches: dict[str, tuple[float, float]] = field(default_factory=dict)  # by `round.table`

    @classmethod
    def of(cls, given: Mapping[str, str]) -> Self:
        own = cls()
        for name, text in given.items():
            score = read_override(text)
            if name.count(".") == 1:
                own.matches[name] = score
            else:
                own.games[name] = next(each for each in POINTS if POINTS[each] == score)
        return own

    def unused(self, tournament: Tournament | None, other_games: Iterable[str]) -> list[str]:
        names = set(other_games)
        for number, sheet in enumerate(tournament.rounds if tournament else (), start=1):
            for match in sheet.matches:
                names |= {f"{number}.{match.table}", *(board.game for board in match.boards)}
        return sorted((self.games.keys() | self.matches.keys()) - names)

    def applied(self, tournament: Tournament) -> Tournament:
        rules = tournament.rules
        rounds = (self.on_sheet(n, sheet, rules) for n, sheet in enumerate(tournament.rounds, 1))
        return replace(tournament, rounds=tuple(rounds))

    def on_sheet(self, number: int, sheet: RoundSheet, rules: Rules) -> RoundSheet:
        if not (self.games or self.matches):
            return sheet
        matches = tuple(self._on_match(number, m, rules, sheet.stage) for m in sheet.matches)
        return sheet.model_copy(update={"matches": matches})

    def _on_match(self, number: int, match: Match, rules: Rules, stage: int) -> Match:
        score = self.matches.get(f"{number}.{match.table}")
        if any(board.game in self.games for board in match.boards):
            match = with_results(match, self.games)
            score = score or rules.score_of(match, stage)
            if not (score or rules.has_teams):  # the tie goes on
                return match.model_copy(update={"white_gp": None, "black_gp": None})
        return with_score(match, score) if score else match


def with_results(match: Match, results: Mapping[str, Result]) -> Match:
    boards = (
        board.model_copy(update={"result": results[board.game]}) if board.game in results else board
        for board in match.boards
    )
    return match.model_copy(update={"boards": tuple(boards)})


def with_score(match: Match, score: tuple[float, float], provisional: bool = False) -> Match:
    forfeit = match.forfeit and score == (match.white_gp, match.black_gp)
    points = {"white_gp": score[0], "black_gp": score[1]}
    return match.model_copy(update=points | {"provisional": provisional, "forfeit": forfeit})
