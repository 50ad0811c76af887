"""Live title odds: re-weighting, fresh runs, and the service around them."""

import re
import threading
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from prometheus_client import generate_latest

from plyodds_common.bus.memory import MemoryBus
from plyodds_common.chess.wdl import Wdl
from plyodds_common.messages import Request, topics
from plyodds_common.settings import Settings
from plyodds_common.store.keys import saved_key
from plyodds_common.store.memory import MemoryStore
from plyodds_simulator.live import jobs
from plyodds_simulator.live.cpu_budget import CpuBudget
from plyodds_simulator.live.rate_limit import ForecastRateLimit
from plyodds_simulator.live.title_race import RerunUrgency, TitleRace
from plyodds_simulator.model.scenario import Scenario
from plyodds_simulator.monte_carlo.simulate import simulate
from plyodds_simulator.service import Simulator
from tests.support import builders
from tests.support.builders import (
    MODEL,
    collect,
    price,
    round_messages,
    stamp,
    started,
    swiss,
    until,
    with_round_under_way,
)

SETTINGS = Settings(runs=5000)


@pytest.fixture(scope="module")
def live():
    return with_round_under_way(swiss(teams=60, played=7, seed=3))


def top_match_prices(live, odds, revision, boards=4):
    """`odds` speak for the top match's white team."""
    return [
        price(board.game, odds if board.board % 2 else odds[::-1], revision)
        for board in live.rounds[-1].matches[0].boards[:boards]
    ]


def running_race(live, prices=(), runs=50_000):
    race = TitleRace(stamp(), timedelta(minutes=2))
    for message in round_messages(live):
        race.on_round(message)
    for each in prices:
        race.on_price(each)
    inputs = race.inputs()
    simulation = jobs.fresh_run(inputs, MODEL, Settings(runs=runs)).simulation
    assert race.adopt(inputs, simulation.scenario, simulation.runs)
    return race


def test_a_change_of_tier_moves_the_odds_but_is_not_reported_as_a_swing(live):
    race = running_race(live, top_match_prices(live, (0.7, 0.2, 0.1), 1, boards=1), runs=5000)
    before = race.forecast()
    (fallen,) = top_match_prices(live, (0.2, 0.5, 0.3), 2, boards=1)
    race.on_price(fallen.model_copy(update={"tier": "ratings", "tier_shift": Wdl(-0.5, 0.3, 0.2)}))
    after = race.forecast()
    assert (after.teams != before.teams, after.movers) == (True, ())
    race.on_price(*top_match_prices(live, (0.7, 0.2, 0.1), 3, boards=1))
    assert race.forecast().movers


def test_reweighted_odds_survive_a_blunder_that_turns_the_top_match(live):
    drawn = top_match_prices(live, (0.01, 0.98, 0.01), revision=1)
    race = running_race(live, [*drawn, *top_match_prices(live, (0.97, 0.025, 0.005), 2, boards=1)])
    before = {odds.team: odds.p_win for odds in race.forecast().teams}
    (blunder,) = top_match_prices(live, (0.005, 0.025, 0.97), revision=3, boards=1)
    race.on_price(blunder)
    assert race.urgency == RerunUrgency.URGENT
    forecast, inputs = race.forecast(), race.inputs()
    scenario = Scenario.of(live, MODEL)
    fresh = simulate(scenario, 100_000, seed=9, prices=inputs.prices).estimate
    for odds in forecast.teams[:10]:
        team = scenario.names.index(odds.team)
        assert odds.p_win_se <= 0.01
        assert (
            abs(odds.p_win - fresh.p_win[team])
            <= 3 * np.hypot(odds.p_win_se, fresh.p_win_se[team]) + 1e-4
        )
    mover = forecast.movers[0]
    moved = (
        next(odds.p_win for odds in forecast.teams if odds.team == mover.team) - before[mover.team]
    )
    assert (mover.game, mover.change) == (blunder.game, pytest.approx(moved))
    assert abs(moved) > 0.1


def test_a_fresh_run_is_wanted_on_the_timer_and_when_a_board_finishes(live):
    race = running_race(live, runs=1000)
    last = live.rounds[-1].matches[-1].boards[0].game
    assert race.urgency == RerunUrgency.NONE
    race.on_price(price(last, (0.3, 0.4, 0.3), revision=1, seconds=60))
    assert race.urgency == RerunUrgency.NONE
    race.on_price(price(last, (0.3, 0.4, 0.3), revision=2, seconds=121))
    assert race.urgency == RerunUrgency.ROUTINE
    race = running_race(live, runs=1000)
    race.on_price(price(last, (1, 0, 0), result="1-0"))
    assert race.urgency == RerunUrgency.ROUTINE


def test_an_old_or_filled_in_price_moves_nothing(live):
    race = running_race(live, top_match_prices(live, (0.3, 0.4, 0.3), revision=5), runs=1000)
    race.forecast()
    race.on_price(top_match_prices(live, (0.98, 0.01, 0.01), revision=4)[0])
    race.on_price(
        top_match_prices(live, (0.98, 0.01, 0.01), revision=6)[0].model_copy(
            update={"current": False}
        )
    )
    assert not race.has_news


def test_prices_of_long_finished_rounds_are_let_go(live):
    *earlier, sheet = live.rounds
    race = running_race(live, top_match_prices(live, (0.7, 0.2, 0.1), 1), runs=100)
    drawn = tuple(m.model_copy(update={"white_gp": 2, "black_gp": 2}) for m in sheet.matches)
    ended = sheet.model_copy(update={"matches": drawn})
    kept = []
    for rounds in ((*earlier, ended), (*earlier, ended, earlier[0])):
        for message in round_messages(replace(live, rounds=rounds), revision=100 * len(rounds)):
            race.on_round(message)
        kept.append(len(race.inputs().prices))
    assert kept == [4, 0]


def test_a_forecast_names_the_positions_and_the_round_that_it_rests_on(live):
    race = running_race(live, runs=1000)
    game = next(iter(race.forecast().positions))
    same_odds = MODEL.before_play(builders.game())
    for ply, line in ((1, "played"), (1, "corrected")):
        race.on_price(price(game, same_odds, revision=len(line), ply=ply, line=line))
        assert race.pressing
        assert race.forecast().positions[game].line == line
    assert not race.pressing
    race.on_round(round_messages(live, revision=100)[-1])
    assert (race.pressing, race.forecast().revision) == (True, 101 + len(live.rounds))


def test_a_prices_error_reaches_the_title_as_far_as_the_price_itself_would(live):
    race = running_race(live, runs=4000)
    game = live.rounds[-1].matches[0].boards[0].game
    found = []
    for revision, odds in enumerate([(0.3, 0.7, 0), (0.4, 0.6, 0)]):
        race.on_price(price(game, odds, revision, error=0.1))
        found.append({each.team: each for each in race.forecast().teams})
    moved = max(abs(found[1][team].p_win - each.p_win) for team, each in found[0].items())
    assert max(each.p_win_error for each in found[0].values()) == pytest.approx(moved, rel=0.5)


def with_score(tournament, number, white_gp):
    sheet = tournament.rounds[number - 1]
    score = {"white_gp": white_gp, "black_gp": None if white_gp is None else 4 - white_gp}
    matches = (sheet.matches[0].model_copy(update=score | {"boards": ()}), *sheet.matches[1:])
    rounds = list(tournament.rounds)
    rounds[number - 1] = sheet.model_copy(update={"matches": matches})
    return replace(tournament, rounds=tuple(rounds))


def test_a_result_that_is_missing_from_an_earlier_round_is_simulated(live):
    number = len(live.rounds) - 1
    gapped = with_score(live, number, None)
    chances = Scenario.of(gapped.after_round(number), MODEL).round_odds({}).scores[0]
    each_way = [
        simulate(Scenario.of(with_score(live, number, halves / 2), MODEL), 2000).estimate.p_win
        for halves in range(9)
    ]
    race = running_race(gapped, runs=8000)
    assert race.forecast().state == f"live-{number + 1}"
    assert race.estimate.p_win == pytest.approx(chances @ each_way, abs=0.025)
    assert np.ptp(each_way, axis=0).max() > 0.15
    race.on_round(round_messages(live, revision=100)[number])
    assert race.urgency == RerunUrgency.ESSENTIAL


def test_a_corrected_earlier_result_discards_the_runs(live):
    race = running_race(live, runs=1000)
    first, *others = live.rounds[2].matches
    changed = first.model_copy(update={"white_gp": 0.5, "black_gp": 2.5})
    rounds = list(live.rounds)
    rounds[2] = rounds[2].model_copy(update={"matches": (changed, *others)})
    race.on_round(round_messages(replace(live, rounds=tuple(rounds)), revision=100)[3])
    assert (race.urgency, race.has_news) == (RerunUrgency.ESSENTIAL, False)


@pytest.mark.parametrize(
    ("urgency", "share"), [(RerunUrgency.ROUTINE, 0.2), (RerunUrgency.URGENT, 0.4)]
)
def test_fresh_runs_keep_to_their_share_of_a_core_however_often_they_are_wanted(urgency, share):
    budget, now, spent = CpuBudget(0), 0, 0
    while now < 3000:
        if budget.allows(urgency, now):
            now, spent = now + 2, spent + 2
            budget.spend(2, now, urgency)
        now += 0.1
    assert spent / now == pytest.approx(share, abs=0.005)
    assert budget.allows(RerunUrgency.ESSENTIAL, now)


def forecast_times(pace, now, until, for_a_move):
    sent = []
    while (now := now + pace.wait(now, for_a_move)) <= until:
        pace.note_forecast(now, for_a_move)
        sent.append(now)
    return sent


def test_moves_get_ten_forecasts_at_once_and_two_a_second_whatever_else_has_gone_out():
    pace = ForecastRateLimit()
    assert forecast_times(pace, 0, 5, for_a_move=False) == [0, 1, 2, 3, 4, 5]
    assert forecast_times(pace, 5, 6, for_a_move=True) == [5] * 10 + [5.5, 6]
    assert forecast_times(pace, 6, 8, for_a_move=False) == [7, 8]


async def join(bus, live):
    for message in round_messages(live):
        await bus.publish(topics.ROUNDS, message)


async def test_joining_late_fills_in_the_earlier_forecasts_from_what_was_known_then(live):
    bus = MemoryBus()
    simulator = Simulator(bus, MemoryStore(), MODEL, SETTINGS)
    forecasts, focus = collect(bus, topics.FORECASTS), collect(bus, topics.FOCUS, "focus")
    async with started(bus, simulator):
        await join(bus, live)
        await until(lambda: bus.drained and not simulator.busy)
    earlier = {forecast.state: forecast for forecast in forecasts if forecast.backfill}
    assert set(earlier) == {"pre", *(f"after-{number}" for number in range(1, 8))}
    assert (forecasts[0].state, forecasts[-1].state) == ("after-7", "live-8")
    alone = simulate(Scenario.of(live.after_round(3), MODEL), earlier["after-3"].runs).estimate
    assert earlier["after-3"].teams[0].p_win == alone.p_win.max()
    assert len(focus[-1].boards) == 48


async def test_a_silent_event_rests_through_a_restart_until_it_has_news(live, monkeypatch):
    store, bus, history = MemoryStore(), MemoryBus(), round_messages(live)
    monkeypatch.setattr("plyodds_simulator.service.SILENT_SECONDS", 0.3)
    async with started(bus, first := Simulator(bus, store, MODEL, SETTINGS)):
        for message in history:
            await bus.publish(topics.ROUNDS, message)
        await until(lambda: bus.drained and not first._events)
    assert await store.get(saved_key("test", "runs")) is None
    assert not re.search(
        r'(effective_runs|cpu_seconds_total){event="test"', generate_latest().decode()
    )

    bus = MemoryBus()
    forecasts, replies = collect(bus, topics.FORECASTS), collect(bus, topics.REPLIES, "replies")
    async with started(bus, second := Simulator(bus, store, MODEL, SETTINGS)):
        for message in history:
            await bus.publish(topics.ROUNDS, message)
        await until(lambda: bus.drained)
        await bus.publish(topics.REQUESTS, Request(**stamp(), id="q", pins=(), runs=100))
        await until(lambda: replies)
        assert (bool(replies[0].teams), second.busy, forecasts) == (True, False, [])
        await bus.publish(topics.PRICES, top_match_prices(live, (0.9, 0.08, 0.02), revision=1)[0])
        await until(lambda: forecasts)
    assert (forecasts[0].state, forecasts[0].backfill) == ("live-8", False)


async def test_a_restarted_simulator_answers_from_its_saved_runs_while_a_fresh_run_is_under_way(
    live, monkeypatch
):
    store, bus = MemoryStore(), MemoryBus()
    before = collect(bus, topics.FORECASTS)
    async with started(bus, Simulator(bus, store, MODEL, SETTINGS)):
        await join(bus, live)
        await until(lambda: any(forecast.state == "live-8" for forecast in before))

    release, fresh_run = threading.Event(), jobs.fresh_run
    monkeypatch.setattr(
        jobs, "fresh_run", lambda *arguments: release.wait() and fresh_run(*arguments)
    )
    bus = MemoryBus()
    after, replies = collect(bus, topics.FORECASTS), collect(bus, topics.REPLIES, "replies")
    team = live.rounds[-1].matches[0].white
    try:
        async with started(bus, Simulator(bus, store, MODEL, SETTINGS)):
            await join(bus, live)
            await until(lambda: after)
            for each in top_match_prices(live, (0.9, 0.08, 0.02), revision=1):
                await bus.publish(topics.PRICES, each)
            for number, pin in enumerate([f"{team}=loss", "Atlantis=win"]):
                await bus.publish(
                    topics.REQUESTS, Request(**stamp(), id=str(number), pins=(pin,), runs=2000)
                )
            await until(lambda: after[-1].movers and len(replies) == 2)
    finally:
        release.set()

    def odds(message):
        return next(each.p_win for each in message.teams if each.team == team)

    assert odds(after[0]) == odds(next(f for f in before if f.state == "live-8"))
    assert odds(replies[0]) < odds(after[0]) < odds(after[-1])
    assert "Atlantis" in replies[1].error
