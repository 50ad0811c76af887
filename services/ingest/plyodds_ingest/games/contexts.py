"""Each game's context, from the rounds as they have been published."""

from dataclasses import replace

from plyodds_common.messages import GameContext
from plyodds_common.ratings.context import game_contexts
from plyodds_common.ratings.model import RatingsModel
from plyodds_common.tournament.model import RoundSheet, Tournament


class GameContexts:
    """An event's rounds, and the contexts that have been worked out since they last changed."""

    def __init__(self, ratings: RatingsModel) -> None:
        self._ratings = ratings
        self._field: Tournament | None = None
        self._sheets: dict[int, RoundSheet] = {}
        self._by_round: dict[int, dict[str, GameContext]] = {}

    def take_field(self, tournament: Tournament) -> None:
        self._field, self._sheets = tournament, dict(enumerate(tournament.rounds, start=1))
        self._by_round = {}

    def take_round(self, number: int, sheet: RoundSheet) -> None:
        self._sheets[number] = sheet
        self._by_round = {n: known for n, known in self._by_round.items() if n < number}

    def of(self, game: str, number: int) -> GameContext | None:
        if self._field is None or number not in self._sheets:
            return None
        if number not in self._by_round:
            rounds = tuple(self._sheets.get(n, RoundSheet()) for n in range(1, number + 1))
            so_far = replace(self._field, rounds=rounds)
            self._by_round.pop(number - 2, None)  # it is over, and would only take up room
            self._by_round[number] = game_contexts(self._ratings, so_far)
        return self._by_round[number].get(game)
