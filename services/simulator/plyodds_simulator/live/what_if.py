"""A what-if: one moment of an event, simulated without and with some pins."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from plyodds_common.errors import InputError
from plyodds_common.messages import Price, Reply, Request, Stamp, TeamOdds
from plyodds_common.ratings.model import RatingsModel
from plyodds_common.tournament.model import Tournament
from plyodds_simulator.live.title_race import TitleRace
from plyodds_simulator.model.scenario import Scenario
from plyodds_simulator.monte_carlo.projection import team_odds
from plyodds_simulator.monte_carlo.simulate import simulate


@dataclass(frozen=True)
class WhatIf:
    """A question, and all that was known at the moment that it is about."""

    request: Request
    tournament: Tournament
    prices: Mapping[str, Price] | None
    stamp: Stamp

    @classmethod
    def of(cls, request: Request, race: TitleRace | None) -> Self:
        if race is None or race.tournament is None:
            raise InputError(f"no title odds are being kept for {request.event}")
        after, inputs = request.after_round, race.inputs()
        if after is None:
            return cls(request, inputs.tournament, inputs.prices, inputs.stamp)
        if after > inputs.tournament.completed:
            raise InputError(f"round {after} of {request.event} is not over")
        return cls(request, inputs.tournament.after_round(after), None, race.rounds[after].stamp())

    def answer(self, model: RatingsModel, seed: int) -> Reply:
        def odds(pins: tuple[str, ...]) -> tuple[TeamOdds, ...]:
            scenario = Scenario.of(self.tournament, model, pins)
            simulation = simulate(scenario, self.request.runs, seed, prices=self.prices)
            return team_odds(self.tournament, simulation.estimate)

        pinned = odds(self.request.pins)
        unpinned = odds(()) if self.request.pins else pinned
        return Reply(**self.stamp, id=self.request.id, teams=pinned, unpinned=unpinned)
