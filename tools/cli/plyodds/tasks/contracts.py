"""The odds of contracts on an EVENT, for the command line and the Python API alike."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from plyodds.tasks.tournament import known_after
from plyodds_common.chess.names import suggestion
from plyodds_common.contracts import Bet, parse_bet
from plyodds_common.errors import InputError
from plyodds_common.messages.portfolio import MOST_BETS
from plyodds_common.ratings.model import shipped_ratings
from plyodds_common.settings import usable_cores
from plyodds_common.tournament.model import Result
from plyodds_ingest.event.loader import Event, load_event
from plyodds_market.signals.entrant_names import EntrantNames
from plyodds_simulator.model.scenario import Scenario
from plyodds_simulator.monte_carlo.contracts import matches_so_far, payout_rules
from plyodds_simulator.monte_carlo.simulate import Simulation, simulate

log = logging.getLogger(__name__)

_NAMES_SHOWN = 4


@dataclass(frozen=True)
class Sampling:
    """Which event to play out, from when, and how often."""

    path: Path
    after_round: int | None = None
    runs: int = 50_000
    seed: int = 0
    threads: int | None = None
    pins: Sequence[str] = ()
    ratings: Path | None = None
    birth_years: Path | None = None
    preset: str | None = None
    progress: Callable[[int], None] = lambda _: None

    def load(self) -> tuple[Event, Scenario]:
        event = load_event(self.path, self.ratings, self.birth_years, preset=self.preset)
        tournament = known_after(self.path, event.required_tournament(), self.after_round)
        scenario = Scenario.of(tournament, shipped_ratings().model, self.pins)
        event.warn_of_odds(tournament)
        if (sheet := tournament.under_way) and sheet.started:
            log.warning("A round is under way, and its unfinished games count as not yet begun")
        return event, scenario

    def simulate(self, scenario: Scenario, bets: Sequence[Bet]) -> Simulation:
        if len(bets) > MOST_BETS:
            raise InputError(f"{len(bets):,} contracts are more than the limit of {MOST_BETS:,}")
        threads = self.threads or usable_cores()
        return simulate(scenario, self.runs, self.seed, threads, progress=self.progress, bets=bets)


@dataclass(frozen=True)
class ContractOdds:
    """One row of `plyodds fair`: a share's mean payout, and the Monte Carlo error of that."""

    contract: str
    p: float
    p_se: float


def fair(sampling: Sampling, contracts: Sequence[str]) -> list[ContractOdds]:
    written = {text: parse_bet(text) for text in contracts}
    event, scenario = sampling.load()
    names, bets = EntrantNames(event.file.aliases), {}
    for text, bet in written.items():
        try:
            bets[text] = _in_our_names(bet, names, scenario)
        except InputError as error:
            raise InputError(f"{text!r}: {error}") from None
    distinct = list(dict.fromkeys(bets.values()))
    _, refused = payout_rules(scenario, scenario.round_odds({}), distinct)
    for text in (text for text, bet in bets.items() if bet in refused):
        raise InputError(f"{text!r}: {refused[bets[text]]}")
    simulation = sampling.simulate(scenario, distinct)
    p, se = (each.tolist() for each in simulation.payouts.value(simulation.estimate.weights))
    odds = dict(zip(simulation.payouts.bets, zip(p, se, strict=True), strict=True))
    return [ContractOdds(text, *odds[bets[text]]) for text in contracts]


def _in_our_names(bet: Bet, names: EntrantNames, scenario: Scenario) -> Bet:
    if bet.kind == "game":
        return bet if bet.game else _their_game(bet, names, scenario)
    whom = [_entrant(label, names, scenario) for label in bet.names]
    if len(set(whom)) < len(whom):
        raise InputError(f"it names {max(whom, key=whom.count)} twice")
    return Bet.model_validate(dict(bet) | {"names": whom})


def _entrant(label: str, names: EntrantNames, scenario: Scenario) -> str:
    """A player may go by any part of their name that nobody shares."""
    rules, field = scenario.tournament.rules, scenario.names
    fits = [label] if label in field else names.among(label, field, not rules.has_teams)
    if not (fits or rules.has_teams):
        fits = [name for name in field if names.is_part(label, name)]
    if len(fits) > 1:
        raise InputError(f"{label!r} could be {' or '.join(fits[:_NAMES_SHOWN])}")
    if not fits:
        raise InputError(f"no {rules.entrant} is named {label!r}{suggestion(label, field)}")
    return fits[0]


def _their_game(bet: Bet, names: EntrantNames, scenario: Scenario) -> Bet:
    """The latest between two players, in the bet's round if it names one."""
    found = None
    for number, _, match in matches_so_far(scenario):
        for board in match.boards if bet.number in (None, number) else ():
            players = board.white.name, board.black.name
            wins: dict[Result, tuple[str, ...]] = {"1-0": players, "0-1": players[::-1]}
            for result, order in wins.items():
                if all(map(names.could_be, bet.names, order)):
                    paying = "1/2-1/2" if bet.drawn else result
                    found = Bet(kind="game", game=board.game, result=paying)
    if found is None:
        when = f"in round {bet.number:g}" if bet.number else "so far"
        raise InputError(f"no game between these players is known {when}")
    return found
