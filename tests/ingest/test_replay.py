"""What a replay publishes, and when."""

from itertools import pairwise

import pytest

from plyodds.runtime.wiring import DEMO
from plyodds_common.bus.memory import MemoryBus
from plyodds_common.errors import InputError
from plyodds_common.messages import topics
from plyodds_common.store.memory import MemoryStore
from plyodds_ingest.event.loader import load_event
from plyodds_ingest.replay.move_times import EVEN_PACE_SECONDS, move_times
from plyodds_ingest.replay.script import write_script
from plyodds_ingest.replay.service import ReplaySource
from tests.support.builders import collect, game, price, started, until


@pytest.fixture(scope="module")
def demo():
    return load_event(DEMO)


async def published(script):
    bus = MemoryBus()
    source = ReplaySource(bus, MemoryStore(), script, speed=1e9)
    games, rounds = collect(bus, topics.GAMES, "games"), collect(bus, topics.ROUNDS, "rounds")
    async with started(bus, source):
        await until(lambda: not source.busy and bus.drained)
    return games, rounds


def test_moves_are_paced_by_the_clocks_or_else_evenly():
    timed = move_times(game("e4 e5 Nf3 Nc6 Bb5", clocks=(5420, 5420, 5445, 4850, 5375)))
    assert [later - earlier for earlier, later in pairwise(timed[2:])] == [
        600,
        100,
    ]
    assert move_times(game("e4 e5 Nf3")) == [EVEN_PACE_SECONDS * n for n in (1, 2, 3)]


async def test_moves_and_results_are_hidden_until_they_happen(demo):
    games, rounds = await published(write_script(demo, tables=1))
    top = [message for message in games if message.game == "11.1.1"]
    assert [len(message.moves) for message in top] == [*range(len(top) - 1), len(top) - 2]
    assert [message.result != "*" for message in top] == [False] * (len(top) - 1) + [True]
    assert all(a.event_time <= b.event_time for a, b in pairwise(games))
    ended = {message.game: message.event_time for message in games if message.result != "*"}
    live = [message for message in rounds if message.round == 11]
    assert not live[0].started
    assert live[-1].finished
    for sheet in live:
        for match in sheet.matches:
            known = [board for board in match.boards if match.finished or board.result != "*"]
            assert all(ended[board.game] <= sheet.event_time for board in known)
    assert {(m.origin, m.event) for m in games + rounds} == {("synthetic", "demo-synthetic")}


async def test_time_never_runs_backwards_in_a_replay_that_is_behind_its_pace(demo, monkeypatch):
    monkeypatch.setattr("plyodds_ingest.replay.service.HEARTBEAT_SECONDS", 0)
    bus = MemoryBus()
    source = ReplaySource(bus, MemoryStore(), write_script(demo, tables=1), speed=1e9)
    heartbeats = collect(bus, topics.STATUS, "status")
    async with started(bus, source):
        await until(lambda: not source.busy)
    times = [each.event_time for each in heartbeats]
    assert times == sorted(times)
    assert len(set(times)) > 100


async def test_later_rounds_are_never_published(demo):
    _, rounds = await published(write_script(demo, 4))
    assert {message.round for message in rounds} == {0, 1, 2, 3, 4}


async def test_at_full_speed_a_game_waits_for_its_price(demo):
    bus = MemoryBus()
    script = write_script(demo, tables=1)
    games = collect(bus, topics.GAMES)
    async with started(bus, ReplaySource(bus, MemoryStore(), script, speed=None)):
        await until(lambda: len(games) == 65 and bus.drained)
        first = games[0]
        ack = price(first.game, (0.3, 0.4, 0.3), first.revision, event=script.event)
        await bus.publish(topics.PRICES, ack)
        await until(lambda: len(games) > 65)
    assert len(games) == 66


def test_a_round_that_does_not_exist_is_refused(demo):
    with pytest.raises(InputError, match="has no round 12: the event has rounds 1 to 11"):
        write_script(demo, 12)
