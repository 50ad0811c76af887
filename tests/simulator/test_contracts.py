"""Every kind of contract, valued on one set of runs."""

from datetime import timedelta

import numpy as np
import pytest

from plyodds_common.contracts import Bet, parse_bet
from plyodds_common.messages import Watchlist
from plyodds_common.messages.packed_payouts import unpack
from plyodds_common.settings import Settings
from plyodds_common.tournament.model import Match, Player, RoundSheet, Rules, Team, Tournament
from plyodds_common.tournament.stages import Stage
from plyodds_simulator.live import jobs
from plyodds_simulator.live.title_race import RerunUrgency, TitleRace
from plyodds_simulator.model.scenario import Scenario
from plyodds_simulator.monte_carlo.simulate import simulate
from tests.simulator.staged import LADDER, PLAY_OFF, event
from tests.support.builders import MODEL, price, round_messages, stamp, swiss, with_round_under_way

RESULTS = ("1-0", "1/2-1/2", "0-1")


def valued(tournament, texts, runs=3000, **options):
    bets = [parse_bet(text) for text in texts]
    simulation = simulate(Scenario.of(tournament, MODEL), runs, bets=bets, **options)
    assert not simulation.refused
    return simulation, simulation.payouts.value(simulation.estimate.weights)[0]


def individuals(names, rules, *rounds):
    teams = tuple(
        Team(name=name, number=n, squad=(Player(name=name, rating=2700, team=name),))
        for n, name in enumerate(names, 1)
    )
    sheets = tuple(
        RoundSheet(
            matches=tuple(
                Match(table=n, white=white, black=black, white_gp=won, black_gp=1 - won)
                for n, (white, black, won) in enumerate(games, 1)
            )
        )
        for games in rounds
    )
    return Tournament(rules, teams, sheets)


@pytest.fixture(scope="module")
def live():
    return with_round_under_way(swiss(teams=40, played=8, seed=3))


def test_the_title_and_medals_are_worth_what_the_forecast_says(live):
    names = [team.name for team in live.teams]
    texts = [f"{kind}:{name}" for kind in ("win", "top3", "place2", "last") for name in names]
    simulation, p = valued(live, [*texts, *(f"win:{name}@points,all" for name in names)], prices={})
    win, medal, second, last, level = p.reshape(5, -1)
    assert win == pytest.approx(simulation.estimate.p_win)
    assert medal == pytest.approx(simulation.estimate.p_medal)
    assert level == pytest.approx(simulation.estimate.p_top_shared)
    assert np.array([second, last]) == pytest.approx(simulation.ranks[:, [1, -1]].T)


def test_points_and_head_to_heads_agree_with_the_rest(live):
    one, other = (team.name for team in live.teams[:2])
    texts = [f"points16:{one}", f"ahead:{one}>{other}@split", f"ahead:{other}>{one}@split"]
    simulation, p = valued(live, texts)
    assert p[0] == pytest.approx(simulation.path[-1, 0, 16:].sum())
    assert p[1] + p[2] == pytest.approx(1)


def test_a_matchs_games_add_up_to_its_score_in_every_run(live):
    match = live.rounds[-1].matches[0]
    games = [f"game:{board.game}={result}" for board in match.boards for result in RESULTS]
    simulation, p = valued(live, [*games, f"match:{match.white}>{match.black}"])
    paid = simulation.payouts.paid.toarray()
    halves = np.array([(2, 1, 0), (0, 1, 2)] * 2).ravel() @ paid[:-1]
    assert (halves == simulation.payouts.scores[:, 0]).all()
    assert ((halves > 4) == paid[-1]).all()
    assert p[:-1].reshape(4, 3).sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize(
    ("text", "pays"),
    [
        *(("win:Bo@split", 0.5), ("win:Bo@all", 1), ("win:Bo@none", 0), ("win:Al|Bo@none", 0)),
        *(("win:Bo@alphabetical", 0), ("win:Al@alphabetical", 1), ("win:Al|Bo@all", 1)),
        *(("top2:Bo@none", 1), ("top3:Cy@split", 0.5), ("place2:Al@all", 0), ("last:Cy@all", 1)),
        *(("ahead:Al>Bo@split", 0.5), ("ahead:Al>Bo@none", 0), ("ahead:Al>Cy", 1)),
        *(("points2.5:Al", 1), ("points3:Al", 0), ("playoff", 0)),
        *(("match:Al=Bo", 1), ("match2:Al>Cy", 1), ("match:Cy>Al", 0)),
    ],
)
def test_a_shared_title_is_settled_by_the_contracts_own_rule(text, pays):
    over = individuals(
        ("Bo", "Al", "Cy", "Di"),
        Rules(format="round-robin", rounds=3),
        [("Al", "Bo", 0.5), ("Cy", "Di", 0.5)],
        [("Cy", "Al", 0), ("Bo", "Di", 1)],
        [("Al", "Di", 1), ("Bo", "Cy", 1)],
    )
    assert valued(over, [text], runs=10)[1] == pytest.approx([pays])


def test_a_matchs_score_is_its_first_players_unless_another_is_named():
    match = individuals(("Al", "Bo"), Rules(format="match", rounds=2), [("Al", "Bo", 1)])
    _, p = valued(match, ["score:2-0", "score:1.5-0.5", "score:1-1", "score:0-2:Bo", "score:0-2"])
    assert (p[:3].sum(), p[3], p[4]) == (pytest.approx(1), p[0], 0)


def test_a_knock_outs_contracts_add_up_and_agree_with_its_bracket():
    cup = event("ABCDEFGH", (Stage(kind="knock-out", tie=LADDER),), 3)
    kinds = ("reach4", "reach2", "reach1", "win", "top2", "top4")
    _, p = valued(cup, [f"{kind}:{name}" for kind in kinds for name in "ABCDEFGH"], runs=1000)
    semi, final, won, title, two, four = p.reshape(6, -1)
    assert (semi.sum(), final.sum()) == pytest.approx((4, 2))
    assert np.array([won, final, semi]) == pytest.approx(np.array([title, two, four]))


def test_a_title_match_is_played_off_just_when_it_ends_level():
    stages = (Stage(kind="round-robin", meetings=2, tiebreaks=("playoff",)), PLAY_OFF)
    texts = ["playoff", "score:1-1", "score:2-0", "score:1.5-0.5", "win:A", "win:A@points,none"]
    simulation, p = valued(event("AB", stages, 2), texts, runs=1000)
    played_off, level, rout, narrow, title, outright = simulation.payouts.paid.toarray()
    assert (played_off == level).all() and (rout + narrow == outright).all()
    assert 0 < title @ level < level.sum() and 0 < p[0] < 1


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("win:Nobody", "no team or player"),
        ("score:7-7", "two players"),
        ("reach4:{}", "no knock-out"),
        ("top41:{}", "only 40 places"),
        ("game:99.1.1=1-0", "no such game"),
    ],
)
def test_a_bet_that_the_event_cannot_settle_is_refused_with_the_reason(live, text, why):
    bet = parse_bet(text.format(live.teams[0].name))
    assert why in simulate(Scenario.of(live, MODEL), 10, bets=[bet]).refused[bet]


def rerun(race):
    inputs = race.inputs()
    fresh = jobs.fresh_run(inputs, MODEL, Settings(runs=4000))
    race.adopt(inputs, fresh.simulation.scenario, fresh.simulation.runs, fresh.bets)
    return fresh


def watching(live, *bets):
    race = TitleRace(stamp(), timedelta(days=1))
    for message in round_messages(live):
        race.on_round(message)
    race.on_watchlist(Watchlist(**stamp(), bets=bets))
    return race, rerun(race)


def rout(race, match):
    for board in match.boards:
        odds = (0.98, 0.01, 0.01)
        race.on_price(price(board.game, odds[::-1] if board.board % 2 else odds))


def test_a_watched_bet_follows_the_prices_and_pays_together_with_another(live):
    top = live.rounds[-1].matches[0]
    race, fresh = watching(live, *(parse_bet(f"{k}:{top.white}") for k in ("top3", "top10")))
    before = race.forecast().bets[f"top3:{top.white}"]
    paid, weights = unpack(fresh.joint), fresh.joint.weights
    assert sorted(map(tuple, paid.T)) == [(0, 0), (0, 1), (1, 1)]
    assert paid[0] @ weights == pytest.approx(before.p, abs=1e-3)
    won, drawn, lost = fresh.joint.swings[top.boards[0].game][f"top3:{top.white}"]
    assert won > drawn > lost
    rout(race, top)
    after = race.forecast().bets[f"top3:{top.white}"]
    assert (after.p < before.p / 2, after.outdated) == (True, False)


def test_a_bet_on_a_match_that_the_weights_do_not_follow_says_when_it_is_outdated(live):
    matches = live.rounds[-1].matches
    bets = [Bet(kind="match", names=(match.white, match.black)) for match in matches]
    race, fresh = watching(live, *bets)
    at = next(n for n in range(len(matches)) if n not in fresh.simulation.runs.key_matches)
    race.forecast()
    rout(race, matches[at])
    assert (race.pressing, race.urgency) == (True, RerunUrgency.ROUTINE)
    assert race.forecast().bets[str(bets[at])].outdated
    rerun(race)
    again = race.forecast().bets[str(bets[at])]
    assert (again.p < 0.02, again.outdated) == (True, False)


def test_a_new_bet_calls_for_new_runs_and_a_dropped_one_does_not(live):
    bets = [parse_bet(f"top3:{team.name}") for team in live.teams[:2]]
    race, _ = watching(live, bets[0], parse_bet("win:Nobody"))
    race.on_watchlist(Watchlist(**stamp(), bets=bets[:1]))
    assert race.urgency == RerunUrgency.NONE
    race.on_watchlist(Watchlist(**stamp(), bets=bets))
    assert race.urgency == RerunUrgency.URGENT
