"""Title odds that follow a tie game by game, in the race and through the service."""

from datetime import timedelta
from functools import partial

import numpy as np
import pytest

from plyodds_common.bus.memory import MemoryBus
from plyodds_common.messages import Request, topics
from plyodds_common.settings import Settings
from plyodds_common.store.memory import MemoryStore
from plyodds_common.tournament.model import Player, Rules, Team, Tournament
from plyodds_common.tournament.stages import Stage
from plyodds_simulator.live import jobs
from plyodds_simulator.live.run_store import SavedRuns, save_runs
from plyodds_simulator.live.title_race import TitleRace
from plyodds_simulator.monte_carlo.runs import Runs
from plyodds_simulator.service import Simulator
from tests.simulator.staged import LADDER, NORWAY, PLAY_OFF, event, forecast, p_win
from tests.support.builders import MODEL, collect, price, round_messages, stamp, started, until

SETTINGS = Settings(runs=10_000)
CUP = (Stage(kind="knock-out", tie=LADDER),)
ARMAGEDDONS = (Stage(kind="round-robin", tie=NORWAY), PLAY_OFF)
MATCH = (Stage(kind="round-robin", meetings=2, ends_when_decided=True), PLAY_OFF)
BLACK_WINS = (0.02, 0.03, 0.95)


def odds_in(message):
    return {each.team: each.p_win for each in message.teams}


@pytest.mark.parametrize(
    ("before", "after", "game"),
    [
        (event("ABCD", CUP, 2, "AD* BC*"), event("ABCD", CUP, 2, "AD==* BC=*"), "1.1.3"),
        (
            event("ABCD", ARMAGEDDONS, 3, "AD1 BC1", "DC1 AB=0", "BD* CA*"),
            event("ABCD", ARMAGEDDONS, 3, "AD1 BC1", "DC1 AB=0", "BD=* CA=0"),
            "3.1.2",
        ),
        (
            event("AB", MATCH, 2, "AB=", "BA=", (1, "AB*")),
            event("AB", MATCH, 2, "AB=", "BA=", (1, "AB10==*")),
            "3.1.5",
        ),
    ],
    ids=["tie-break", "armageddon", "play-off"],
)
def test_runs_from_before_a_game_existed_follow_its_price(before, after, game):
    race = TitleRace(stamp(), timedelta(days=1))
    for message in round_messages(before):
        race.on_round(message)
    inputs = race.inputs()
    simulation = jobs.fresh_run(inputs, MODEL, SETTINGS).simulation
    race.adopt(inputs, simulation.scenario, simulation.runs)
    race.on_round(round_messages(after, revision=100)[-1])
    race.forecast()
    race.on_price(price(game, BLACK_WINS))
    followed = race.forecast()
    fresh = forecast(after, model=MODEL, seed=5, prices={game: price(game, BLACK_WINS)})
    assert odds_in(followed) == pytest.approx(p_win(fresh), abs=0.025)
    assert (followed.movers[0].game, abs(followed.movers[0].change) > 0.1) == (game, True)


@pytest.mark.parametrize("price_first", [True, False])
def test_a_rounds_last_result_is_booked_to_its_game_once_whichever_way_it_comes(price_first):
    race = TitleRace(stamp(), timedelta(days=1))
    for message in round_messages(event("AB", MATCH, 2, "AB=", "BA*")):
        race.on_round(message)
    race.on_price(price("2.1.1", (0.2, 0.6, 0.2)))

    def odds_from_fresh_runs():
        simulation = jobs.fresh_run(inputs := race.inputs(), MODEL, SETTINGS).simulation
        race.adopt(inputs, simulation.scenario, simulation.runs)
        return race.forecast()

    before = odds_in(odds_from_fresh_runs())["B"]
    news = [
        partial(race.on_price, price("2.1.1", (1, 0, 0), 2, result="1-0")),
        partial(race.on_round, round_messages(event("AB", MATCH, 2, "AB=", "BA1"), 100)[-1]),
    ]
    for tell in news[:: 1 if price_first else -1]:
        tell()
    moved = {(each.game, each.team): each.change for each in odds_from_fresh_runs().movers}
    assert moved["2.1.1", "B"] == pytest.approx(1 - before)


async def publish(bus, tournament, revision=0):
    for message in round_messages(tournament, revision):
        await bus.publish(topics.ROUNDS, message)


async def test_the_service_follows_a_knock_out_to_its_winner():
    bus = MemoryBus()
    simulator = Simulator(bus, MemoryStore(), MODEL, Settings(runs=2000))
    forecasts, projections, focus, replies = (
        collect(bus, topic, topic.short_name)
        for topic in (topics.FORECASTS, topics.PROJECTIONS, topics.FOCUS, topics.REPLIES)
    )
    async with started(bus, simulator):
        await publish(bus, event("ABC", CUP, 2, "BC==*"))
        await until(lambda: focus)
        for pin in ("C=win", "1.1.3=loss", "A=win"):
            await bus.publish(topics.REQUESTS, Request(**stamp(), id=pin, pins=(pin,), runs=2000))
        await until(lambda: len(replies) == 3)
        await publish(bus, event("ABC", CUP, 2, "BC==00", "AC10==0="), revision=100)
        await until(lambda: forecasts[-1].state == projections[-1].state == "after-2")
    opening, (through, one_up, refused) = projections[0], replies
    assert (opening.bracket, opening.teams[0].p_reach[2]) == (("A", None, "B", "C"), 1)
    won, drawn, lost = (ways[0] for ways in opening.matches[0].p_result_if["1.1.3"])
    assert won > drawn > lost
    assert [board.game for board in focus[0].boards] == ["1.1.3"]
    assert odds_in(through)["B"] == 0 < odds_in(one_up)["B"] < focus[0].boards[0].p_win_if["B"][1]
    assert "A has a bye" in refused.error
    assert [(each.team, each.rank, each.p_win) for each in forecasts[-1].teams] == [
        ("C", 1, 1),
        ("A", 2, 0),
        ("B", 3, 0),
    ]


async def test_runs_that_a_release_saved_of_a_match_are_drawn_again():
    """They have nine scores to a game. The fingerprint is the one that the release gave."""
    teams = tuple(
        Team(name=name, number=number, squad=(Player(name=name, rating=2700),))
        for number, name in enumerate("AB", start=1)
    )
    match = Tournament(Rules(format="match", rounds=2), teams, ())
    store, bus = MemoryStore(), MemoryBus()
    runs = Runs(
        key_matches=np.array([0]),
        odds=np.eye(9)[[2]],
        weights=np.ones(1),
        scores=np.full((1, 1), 2, np.uint8),
        leaders=np.array([[0, 1]], np.uint16),
        shared=np.ones(1, np.uint16),
    )
    await save_runs(store, "test", SavedRuns(1, 1, "bb64da5d2ddde267", runs))
    forecasts = collect(bus, topics.FORECASTS)
    async with started(bus, Simulator(bus, store, MODEL, Settings(runs=500))):
        await publish(bus, match)
        await until(lambda: forecasts)
    assert (forecasts[0].runs, forecasts[0].state) == (500, "pre")
