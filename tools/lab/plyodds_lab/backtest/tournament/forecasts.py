"""One event's forecasts from before each round, and how good they turned out to be."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from math import log
from statistics import fmean

import numpy as np

from plyodds_common.errors import InputError
from plyodds_common.ratings.model import (
    Floats,
    RatingsModel,
    fingerprint,
    shipped_players,
    shipped_ratings,
)
from plyodds_common.tournament.checks import why_incomplete, why_no_title_odds
from plyodds_common.tournament.model import Tournament
from plyodds_ingest.event.loader import Event
from plyodds_ingest.tables.squads import PlayerList, with_players
from plyodds_lab.backtest.tournament.peers import Peers, published_for
from plyodds_lab.data.games import year_in_name
from plyodds_simulator.formats.registry import format_of
from plyodds_simulator.formats.standings import standings
from plyodds_simulator.model.scenario import Scenario
from plyodds_simulator.monte_carlo.projection import team_projections
from plyodds_simulator.monte_carlo.simulate import simulate

_TOP_SEEDS = 20


@dataclass(frozen=True)
class Checkpoint:
    """How good the forecast from after one round turned out to be."""

    event: str
    after_round: int
    winner: str
    p_winner: float
    mae: float  # of mean final match points, over all teams
    bias: float  # forecast minus real
    mae_top20: float
    bias_top20: float
    coverage: float  # the share of teams that ended inside their 10% to 90% band
    band_mass: float  # what the bands claimed: over 80%, as points come in steps
    peers: str


@dataclass(frozen=True)
class Scored:
    """A checkpoint, with what a summary over events needs."""

    row: Checkpoint
    p_win: Floats  # [entrant]
    won: Floats  # 1, or a share of it if the rules leave first place level
    log_loss: float  # on the winner
    points_loss: float  # the mean log loss on an entrant's final points
    peer_losses: dict[str, float]  # on the winner, of each forecaster who gave them a chance


def unseen_model(tournament: Tournament) -> RatingsModel:
    """One that was not fitted on the event: for individuals, on no game of its year."""
    fitted = shipped_ratings()
    if tournament.rules.has_teams:
        return fitted.held_out.get(fingerprint(tournament), fitted.model)
    players = shipped_players().without(tournament.rules.year)
    if tournament.rules.year is None:  # so the players' records may be of later games
        players = players.model_copy(update={"draw_records": {}})
    return fitted.model.model_copy(update={"players": players})


def scorable(event: Event, ages: PlayerList) -> Event:
    """The event with ages and without moves, or else an error that says why it cannot be scored."""
    tournament = event.required_tournament()
    if tournament.completed < tournament.rules.rounds:
        lack = why_incomplete(tournament, tournament.completed + 1)
        raise InputError(f"{event.path} is not over, so there is nothing to score against: {lack}")
    if reason := why_no_title_odds(tournament.after_round(0)):
        raise InputError(f"{event.path} has no title odds: {reason}")
    tournament = with_players(tournament, ages.with_age)
    if tournament.rules.year is None and (year := year_in_name(event.path)):
        tournament = replace(tournament, rules=tournament.rules.model_copy(update={"year": year}))
    return replace(event, games=(), seats={}, tournament=tournament)


def backtest(
    event: Event,
    model: RatingsModel,
    peers: Peers,
    runs: int,
    seed: int,
    threads: int,
    progress: Callable[[int], None] = lambda _: None,
) -> Iterator[Scored]:
    tournament = event.required_tournament()
    names, final = [team.name for team in tournament.teams], standings(tournament)
    rows, winner = {row.team: row for row in final}, final[0].team
    real, first = np.transpose([(rows[name].mp, rows[name].rank == 1) for name in names])
    winners = [row.team for row in final if row.rank == 1]
    won, step = first / first.sum(), format_of(tournament).points_step
    published = published_for(peers, event.name, tournament.rules.year, names)
    least = 0.5 / runs  # for what happened in no run
    for after in range(tournament.rules.rounds):
        simulation = simulate(
            Scenario.of(tournament.after_round(after), model), runs, seed, threads
        )
        teams, p_win = team_projections(simulation), simulation.estimate.p_win
        errors = np.array([team.mean_mp for team in teams]) - real
        low, high = np.transpose([(team.path[-1].low, team.path[-1].high) for team in teams])
        p_points = np.array([team.p_mp for team in teams])
        totals = np.arange(p_points.shape[1]) * step
        in_band = (low[:, None] <= totals) & (totals <= high[:, None])
        p_real = (p_points * np.isclose(totals, real[:, None])).sum(axis=1)
        others = published.get(after, {})
        row = Checkpoint(
            event=event.name,
            after_round=after,
            winner=winner,
            p_winner=float(p_win[names.index(winner)]),
            mae=float(np.abs(errors).mean()),
            bias=float(errors.mean()),
            mae_top20=float(np.abs(errors[:_TOP_SEEDS]).mean()),
            bias_top20=float(errors[:_TOP_SEEDS].mean()),
            coverage=float(((low <= real) & (real <= high)).mean()),
            band_mass=float((in_band * p_points).sum(axis=1).mean()),
            peers="; ".join(
                f"{name} {odds[winner]:.3f}" if winner in odds else f"{name} unlisted"
                for name, odds in others.items()
            ),
        )
        progress(1)
        yield Scored(
            row,
            p_win,
            won,
            log_loss=float(won @ -np.log(np.maximum(p_win, least))),
            points_loss=float(-np.log(np.maximum(p_real, least)).mean()),
            peer_losses={
                peer: fmean(-log(odds[name]) for name in winners)
                for peer, odds in others.items()
                if all(map(odds.get, winners))
            },
        )
