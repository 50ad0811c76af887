"""What to hold on an EVENT, given the last books in a file."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime
from math import hypot
from pathlib import Path

from pydantic import ValidationError

from plyodds.tasks.contracts import Sampling
from plyodds.tasks.positions_table import read_positions
from plyodds_common.contracts import Bet
from plyodds_common.errors import InputError
from plyodds_common.messages import Origin, Portfolio, Stamp
from plyodds_common.tournament.model import Tournament
from plyodds_ingest.event.loader import Event
from plyodds_market.model.contracts import Fee
from plyodds_market.portfolio.offline import ModelValues, advise
from plyodds_market.settings import MarketSettings, market_settings
from plyodds_market.signals.contract_matching import ContractMatcher, Fixture
from plyodds_market.signals.fair_values import FairValue, error_of_game, players_in
from plyodds_market.signals.generator import known_as
from plyodds_market.signals.wording import EventName
from plyodds_market.venues.recorded.file import read_recording
from plyodds_market.venues.recorded.playback import RecordingPlayback
from plyodds_simulator.live.watched_bets import WatchedBets
from plyodds_simulator.model.scenario import Scenario
from plyodds_simulator.monte_carlo.contract_joint import joint_outcomes
from plyodds_simulator.monte_carlo.contracts import matches_so_far
from plyodds_simulator.monte_carlo.simulate import Simulation

log = logging.getLogger(__name__)

_NAMES_SHOWN = 3


def portfolio(
    sampling: Sampling,
    books: Path,
    positions: Path | None = None,
    bankroll: float | None = None,
    kelly_fraction: float | None = None,
) -> Portfolio:
    """Whatever is not given is as the settings have it."""
    settings = _settings(bankroll=bankroll, kelly_fraction=kelly_fraction, positions=positions)
    lines = read_positions(settings.positions) if settings.positions else []
    recording = read_recording(books, settings)
    playback, at = RecordingPlayback(recording), recording.news[-1][0]
    playback.skip(at)
    event, scenario = sampling.load()
    fixtures, listings = list(_fixtures(event, scenario)), playback.venue.listings.values()
    name = EventName(f"{known_as(event.id, event.file)} {event.name}", scenario.tournament.rules)
    outcomes = ContractMatcher(event.file.aliases, event.file.contracts).outcomes(
        listings, name, scenario.names, fixtures, Fee(settings.fee_rate)
    )
    bets = {each.target for each in outcomes.values() if each.target}
    simulation = sampling.simulate(scenario, sorted(bets, key=str))
    synthetic = event.file.synthetic or any(each.synthetic for each in listings)
    origin: Origin = "synthetic" if synthetic else "replay"
    stamp = Stamp(event=event.id, feed=0, origin=origin, event_time=at, observed_at=at)
    values = _model_values(simulation, fixtures, stamp, settings)
    found, left_out = advise(playback.venue, outcomes.values(), values, lines, stamp, settings)
    if synthetic:
        log.warning("SYNTHETIC books or event: no evidence of an edge")
    _warn_of_times(event, scenario.published, at)
    _warn_of_left_out(left_out)
    return found


def _settings(**given: object) -> MarketSettings:
    chosen = {name: value for name, value in given.items() if value is not None}
    try:
        return MarketSettings.model_validate(dict(market_settings()) | chosen)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{first['loc'][0]} is {first['input']}: {first['msg']}") from error


def _fixtures(event: Event, scenario: Scenario) -> Iterator[Fixture]:
    days = {n: event.start_of(n).date() for n in range(1, scenario.tournament.completed + 2)}
    for number, _, match in matches_so_far(scenario):
        if scenario.tournament.rules.has_teams:
            yield Fixture("", number, match.white, match.black, days[number], started=True)
        for board in match.boards:
            players = board.white.name, board.black.name
            yield Fixture(board.game, number, *players, days[number], started=True)


def _model_values(
    simulation: Simulation, fixtures: list[Fixture], stamp: Stamp, settings: MarketSettings
) -> ModelValues:
    """With the errors that they would have live, before the round's first move."""
    scenario, payouts = simulation.scenario, simulation.payouts
    if not payouts.bets:
        return ModelValues(refused=simulation.refused)
    watched, game_error = WatchedBets(simulation), error_of_game(None, settings)
    from_games = watched.errors(dict.fromkeys(watched.swings, game_error))
    sides = {b.game: (m.white, m.black) for _, _, m in matches_so_far(scenario) for b in m.boards}
    values: dict[Bet, FairValue] = {}
    figures = (*payouts.value(simulation.estimate.weights), from_games)
    for bet, p, se, error in zip(payouts.bets, *(f.tolist() for f in figures), strict=True):
        least, players = (
            (game_error, sides[bet.game]) if bet.game else (settings.event_error, players_in(bet))
        )
        error = max(hypot(max(se, 1 / simulation.estimate.effective_runs), error), least)
        state, at = str(scenario.state), stamp["event_time"]
        values[bet] = FairValue(p, error, state, at, None, players=players)
    by_game = {each.game: each for each in fixtures}
    running = {
        game.game: (by_game[game.game], tuple(game.odds))
        for match in range(len(scenario.pairs))
        for game in scenario.open_games(simulation.odds, match)
    }
    joint = joint_outcomes(simulation, watched.swings, stamp)
    return ModelValues(values, simulation.refused, joint, running)


def _warn_of_times(event: Event, known: Tournament, at: datetime) -> None:
    """Whichever of the books and the results is older would pass for an edge."""
    if not (at.timestamp() and (event.games or event.file.starts)):
        return
    done, when = known.completed, f"The books are of {at:%Y-%m-%d %H:%M} UTC"
    if done and at < event.start_of(done):
        log.warning("%s, before round %d, whose results are used; see --after-round", when, done)
    elif done < event.required_tournament().completed and at > event.start_of(done + 1):
        log.warning("%s, after round %d began, so they know more than the odds", when, done + 1)


def _warn_of_left_out(left_out: Mapping[str, str]) -> None:
    by_reason = defaultdict(list)
    for name, why in left_out.items():
        by_reason[why].append(name)
    for why, names in by_reason.items():
        more = len(names) - _NAMES_SHOWN
        shown = "; ".join([*names[:_NAMES_SHOWN], *[f"and {more} more"] * (more > 0)])
        log.warning("Not traded (%s): %s", why, shown)
