"""Fitting the model of individuals, by the likelihood of each game given its event so far."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from plyodds_common.chess.names import fold
from plyodds_common.ratings.draws import DrawTendencies
from plyodds_common.ratings.form import Beliefs, Entrants, Games
from plyodds_common.ratings.model import Floats, GameModel, PlayerModel, RatingsModel
from plyodds_common.tournament.model import Player
from plyodds_lab.training.ratings.players.history import PastEvent

Constants = Mapping[str, float]

# Each constant's prior: its mean, which is where the search starts, and its standard deviation.
PRIORS = {
    **{"first_move": (0.2, 1), "first_move_by_level": (0, 1)},
    **{"slope": (1.7, 1), "slope_by_level": (0, 1), "slope_by_level_2": (0, 1)},
    **{"draw": (0.7, 1), "draw_by_level": (0.7, 1), "draw_by_level_2": (0, 1)},
    **{"draw_by_gap": (-0.7, 1), "draw_by_white_lead": (0, 1)},
    **{"youth": (4, 5), "ageing": (0, 5), "age_offset": (0, 50), "youth_by_level": (0, 1)},
    **{"unrated_lead": (0, 1), "fast_sharpness": (0, 0.5)},
    **{"form": (-1.5, 1), "form_by_level": (0, 0.5), "form_if_unrated": (0.5, 0.5)},
    **{"draw_record": (0.5, 1), "draw_sd_player": (0.3, 0.2), "draw_sd_event": (0.3, 0.2)},
}

_MOST_STEPS = 30
_CONVERGED = 0.02  # of the log likelihood
_PLAUSIBLE_RATINGS = range(1000, 2900)


@dataclass(frozen=True)
class Sample:
    """Many events' entrants and games side by side."""

    entrants: Entrants
    games: Games
    counted: Any  # [game]: whether it is scored, and not only learned from

    @classmethod
    def of(cls, events: Sequence[PastEvent], records: DrawTendencies) -> Self:
        """A game counts if no earlier game of its players is missing.

        A broadcast shows the top boards, so one who turns up in it late has been doing well, by
        results that we cannot see.
        """
        parts, rows, counted, first = [], [], [], 0
        for number, event in enumerate(events):
            people = _people(event)
            index = {name: first + at for at, name in enumerate(people)}
            entrants = Entrants.of(records, list(people.values()), event.year)
            parts.append(replace(entrants, events=entrants.events + number))
            first += len(people)
            rounds = {name: set[int]() for name in people}
            mostly_rated = np.isnan(entrants.ratings[:, 0]).mean() < 0.5
            for game in event.games:
                names = fold(game.white.name), fold(game.black.name)
                rows.append((index[names[0]], index[names[1]], game.kind, game.outcome))
                for name in names:
                    rounds[name].add(game.round[0])
                # One round may be missing: a bye, a forfeit, or a seed's free first round.
                seen = min(len(rounds[name]) for name in names)
                counted.append(mostly_rated and 0 < game.round[0] <= seen + 1)
        columns = ([getattr(part, each.name) for part in parts] for each in fields(Entrants))
        return cls(Entrants(*map(np.concatenate, columns)), Games.of(rows), np.array(counted))

    @property
    def events(self) -> Any:
        """The event of each game."""
        return self.entrants.events[self.games.white]

    def odds(self, ratings: RatingsModel, model: PlayerModel) -> Floats:
        return Beliefs(ratings, model, self.entrants).learn(self.games)

    def losses(self, ratings: RatingsModel, model: PlayerModel) -> Floats:
        """The log loss of each game that counts."""
        return log_losses(self.odds(ratings, model), self.games.outcomes).compress(self.counted)


def log_losses(odds: Floats, outcomes: Any) -> Floats:
    losses: Floats = -np.log(odds[np.arange(len(odds)), outcomes])
    return losses


def fit_constants(
    losses: Callable[[Constants], Floats],
    priors: Mapping[str, tuple[float, float]],
    start: Constants | None = None,
) -> Constants:
    """The posterior's mode, by Newton steps with the scores' outer product for a Hessian."""
    mean, sd = np.transpose(list(priors.values()))

    def constants(z: Floats) -> Constants:
        return dict(zip(priors, (mean + sd * z).tolist(), strict=True))

    z = (np.array([start[name] for name in priors]) - mean) / sd if start else np.zeros(len(sd))
    here = losses(constants(z))
    for _ in range(_MOST_STEPS):
        scores = np.array([losses(constants(z + 1e-6 * e)) - here for e in np.eye(len(z))]) / 1e-6
        gradient = scores.sum(axis=1) + z
        step = np.linalg.solve(scores @ scores.T + np.eye(len(z)), gradient)
        if gradient @ step < _CONVERGED:
            break
        before = here.sum() + z @ z / 2
        while (here := losses(constants(z - step))).sum() + (z - step) @ (z - step) / 2 > before:
            step /= 2
        z -= step
    return constants(z)


def player_model(constants: Constants) -> PlayerModel:
    own = dict(constants)

    def polynomial(name: str) -> list[float]:
        terms = name, f"{name}_by_level", f"{name}_by_level_2"
        return [own.pop(term) for term in terms if term in own]

    games: dict[str, Any] = {name: polynomial(name) for name in ("first_move", "slope", "draw")}
    games |= {name: own.pop(name) for name in GameModel.model_fields if name in own}
    return PlayerModel.model_validate({"games": games, **own})


def _people(event: PastEvent) -> dict[str, Player]:
    """Each player as first given with a rating, by their folded name."""
    people: dict[str, Player] = {}
    for player in (each for game in event.games for each in (game.white, game.black)):
        if player.rating and player.rating not in _PLAUSIBLE_RATINGS:
            player = player.model_copy(update={"rating": None})
        if not (known := people.get(fold(player.name))) or not known.rating:
            people[fold(player.name)] = player
    return people
