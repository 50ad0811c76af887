"""Synthetic teams, and rounds played between them by the ratings model."""

from dataclasses import replace
from itertools import product

import numpy as np

from plyodds_common.ratings.model import RatingsModel
from plyodds_common.tournament.model import Match, Player, Rules, Team, Tournament
from plyodds_ingest.event.seeding import seed_by_rating
from plyodds_simulator.model.match_odds import SCORES
from plyodds_simulator.model.scenario import Scenario

_COLOURS = (
    "Amber Azure Bronze Cobalt Copper Coral Crimson Golden Indigo Ivory "
    "Jade Ochre Olive Onyx Russet Saffron Scarlet Silver Teal Violet"
)
_BIRDS = (
    "Cranes Falcons Finches Herons Ibises Kestrels Larks Magpies Ospreys Owls "
    "Petrels Plovers Puffins Ravens Rooks Swifts Terns Thrushes Warblers Wrens"
)


def synthetic_field(teams: int, rules: Rules, dice: np.random.Generator) -> Tournament:
    """Up to 400 teams, with an Olympiad's spread of ratings. Players are numbered, not named."""
    names = [" ".join(words) for words in product(_COLOURS.split(), _BIRDS.split())]
    levels = np.interp(
        np.linspace(0, 1, teams), [0, 0.08, 0.3, 0.7, 1], [2740, 2630, 2440, 2080, 1600]
    )
    built = []
    for number, (at, level) in enumerate(
        zip(dice.permutation(len(names)), levels, strict=False), 1
    ):
        ratings = np.sort(dice.normal(level - 10, 40, 5))[::-1].round().astype(int).tolist()
        squad = (
            Player(name=f"{names[at]} {n}", rating=r, team=names[at])
            for n, r in enumerate(ratings, 1)
        )
        built.append(Team(name=names[at], number=number, squad=tuple(squad)))
    return seed_by_rating(Tournament(rules, tuple(built), ()))


def with_round_played(
    tournament: Tournament, model: RatingsModel, dice: np.random.Generator
) -> Tournament:
    scenario = Scenario.of(tournament, model)

    def played(match: Match, odds: np.ndarray) -> Match:
        points = dice.choice(SCORES, p=odds) / 2
        return match.model_copy(
            update={"white_gp": points, "black_gp": tournament.rules.boards - points}
        )

    matches = tuple(map(played, scenario.current.matches, scenario.round_odds({}).scores))
    sheet = scenario.current.model_copy(update={"matches": matches})
    return replace(tournament, rounds=(*tournament.rounds, sheet))
