"""One behaviour suite for the bus and the store, run on both transports."""

import asyncio
import uuid
from datetime import UTC, datetime, timedelta

import pytest

from plyodds_common.bus.kafka import KafkaBus
from plyodds_common.bus.memory import MemoryBus
from plyodds_common.errors import UnreachableError
from plyodds_common.messages import Focus, Leverage, topics
from plyodds_common.settings import Settings
from plyodds_common.store.keys import saved_key
from plyodds_common.store.memory import MemoryStore
from plyodds_common.store.redis import RedisStore
from tests.support.builders import collect, game, heartbeat, stamp, started, until
from tests.support.servers import free_ports, redis_server


@pytest.fixture(params=["memory", "kafka"])
def new_bus(request):
    if request.param == "memory":
        return MemoryBus
    address = request.getfixturevalue("kafka")
    return lambda: KafkaBus(Settings(kafka=address))


@pytest.fixture
def name():
    return uuid.uuid4().hex


async def test_every_group_gets_each_game_in_order(new_bus, name):
    bus = new_bus()
    inboxes = [collect(bus, topics.GAMES, f"{name}-{n}", name) for n in range(2)]
    sent = [game(revision=revision, event=name, game=str(revision % 7)) for revision in range(70)]
    async with started(bus):
        for message in sent:
            await bus.publish(topics.GAMES, message)
        await until(lambda: all(len(inbox) == len(sent) for inbox in inboxes))
    for inbox in inboxes:
        assert sorted(inbox, key=lambda m: m.game) == sorted(sent, key=lambda m: m.game)


async def test_a_subscription_from_now_misses_nothing_sent_after_the_start(new_bus, name):
    bus = new_bus()
    inbox = collect(bus, topics.GAMES, name, name, start="now")
    async with started(bus):
        await bus.publish(topics.GAMES, game(event=name))
        await until(lambda: inbox)
    assert len(inbox) == 1


async def test_what_cannot_be_parsed_or_handled_is_set_aside_and_the_rest_moves_on(new_bus, name):
    bus, handled = new_bus(), []

    async def handle(message):
        if message.event == name:
            handled.append(1 // (message.revision - 2))

    bus.subscribe(name).on(topics.GAMES, handle)
    letters = collect(bus, topics.DEAD_LETTERS, f"{name}-letters")
    async with started(bus):
        await bus.send(topics.GAMES, f"{name}/g", b"not json \xff" + name.encode())
        for revision in (1, 2, 3):
            await bus.publish(topics.GAMES, game(revision=revision, event=name))
        await until(lambda: len(handled) == 2 and sum(name in each.body for each in letters) == 2)
    unparsed, unhandled = (letter for letter in letters if name in letter.body)
    assert (unparsed.topic, unparsed.group) == ("plyodds.games.v1", name)
    assert "Invalid JSON" in unparsed.error
    assert "ZeroDivisionError" in unhandled.error
    assert handled == [-1, 1]


async def test_a_kafka_group_gets_a_message_again_if_it_died_handling_it(kafka, name):
    async def fail_on_the_second(message):
        if message.event == name and message.revision == 2:
            raise UnreachableError("the disk is full")

    first = KafkaBus(Settings(kafka=kafka))
    first.subscribe(name).on(topics.GAMES, fail_on_the_second)
    await first.start()
    for revision in (1, 2, 3):
        await first.publish(topics.GAMES, game(revision=revision, event=name))
    with pytest.raises(UnreachableError, match="disk is full"):
        await first.run()
    await first.stop()
    second = KafkaBus(Settings(kafka=kafka))
    inbox = collect(second, topics.GAMES, name, name)
    async with started(second):
        await until(lambda: inbox and inbox[-1].revision == 3)
    assert [message.revision for message in inbox][-2:] == [2, 3]


async def test_a_subscription_is_unhurried_only_while_it_hears_no_source_with_a_pace():
    bus, heard = MemoryBus(), []

    async def note(status):
        heard.append(subscription.unhurried)

    subscription = bus.subscribe("any").on(topics.STATUS, note)
    assert not subscription.unhurried
    async with started(bus):
        for seconds, paced in enumerate((False, True, False)):
            await bus.publish(topics.STATUS, heartbeat(seconds, paced=paced))
        await until(lambda: len(heard) == 3)
    assert heard == [True, False, False]
    subscription.heartbeat_at[True] -= 60
    assert subscription.unhurried
    subscription.heartbeat_at[False] -= 60
    assert not subscription.unhurried


async def test_a_full_queue_holds_up_games_but_never_focus():
    bus, focus = MemoryBus(capacity=2), []

    async def keep(message):
        focus.append(message)

    bus.subscribe("slow").on(topics.GAMES, lambda _: asyncio.sleep(0)).on(topics.FOCUS, keep)
    await bus.start()
    for _ in range(2):
        await bus.publish(topics.GAMES, game())
    third = asyncio.create_task(bus.publish(topics.GAMES, game()))
    for number in range(50):
        await bus.publish(
            topics.FOCUS, Focus(**stamp(), boards=(Leverage(game="g", leverage=number),))
        )
    await asyncio.sleep(0)
    assert not third.done()
    delivering = asyncio.create_task(bus.run())
    await third
    await until(lambda: bus.drained)
    delivering.cancel()
    assert [message.boards[0].leverage for message in focus] == [49]


@pytest.mark.parametrize("kind", ["memory", "redis"])
async def test_the_store_drops_what_has_lapsed_and_gives_a_claim_to_one_holder(kind, redis_port):
    store = MemoryStore() if kind == "memory" else RedisStore(f"redis://127.0.0.1:{redis_port}")
    key, later = saved_key("e", "hash"), datetime.now(UTC) + timedelta(hours=1)
    await store.put_fields_until(key, {"a": b"1", "b": b"1"}, later, whole=True)
    await store.put_fields_until(key, {"b": b"2"}, None, whole=False)
    assert await store.get_all(key) == {"a": b"1", "b": b"2"}
    await store.put_fields_until(key, {"c": b"3"}, later, whole=True)
    assert await store.get_all(key) == {"c": b"3"}
    await store.put_fields_until(key, {"d": b"4"}, later - timedelta(hours=2), whole=False)
    assert await store.get_all(key) == {}
    asked = [("ann", 600), ("bo", 600), ("bo", 0), ("ann", 600), ("ann", 0), ("bo", 600)]
    granted = [await store.claim(saved_key("e", "claim"), *each) for each in asked]
    assert granted == [True, False, False, True, True, True]
    await store.stop()


@pytest.mark.parametrize("kind", ["memory", "redis"])
async def test_the_store_keeps_values_and_hashes(kind, redis_port):
    store = MemoryStore() if kind == "memory" else RedisStore(f"redis://127.0.0.1:{redis_port}")
    await store.start()
    await store.put(saved_key("e", "value"), b"\x00\xff")
    for field in "ab":
        await store.put_field(saved_key("e", "hash"), field, field.encode())
    await store.delete_field(saved_key("e", "hash"), "a")
    assert await store.get(saved_key("e", "value")) == b"\x00\xff"
    assert await store.get_fields(saved_key("e", "hash"), ["a", "b"]) == [None, b"b"]
    assert await store.get_all(saved_key("e", "hash")) == {"b": b"b"}
    await store.delete(saved_key("e", "hash"))
    assert (
        await store.get_all(saved_key("e", "hash")),
        await store.get(saved_key("e", "nothing")),
    ) == ({}, None)
    await store.stop()


@pytest.mark.parametrize("kind", ["memory", "redis"])
async def test_a_late_write_of_an_older_value_is_ignored(kind, redis_port):
    store = MemoryStore() if kind == "memory" else RedisStore(f"redis://127.0.0.1:{redis_port}")
    key, found = saved_key("e", "ordered"), []
    for order in (1, 9, 0.5), (1, 10, 0), (1, 9, 7), (1, 10, 0.25), (0, 1.8e15, 0):
        await store.put_field_in_order(key, "g", str(order[1:]).encode(), order)
        found += await store.get_fields(key, ["g"])
    assert found == [b"(9, 0.5)", b"(10, 0)", b"(10, 0)", b"(10, 0.25)", b"(10, 0.25)"]
    await store.delete(key)
    await store.put_field_in_order(key, "g", b"afresh", (0, 0, 0))
    assert await store.get_all(key) == {"g": b"afresh"}
    await store.stop()


async def test_a_write_waits_for_redis_to_come_back(tmp_path):
    (port,) = free_ports(1)
    store = RedisStore(f"redis://127.0.0.1:{port}")
    with redis_server(tmp_path, port):
        await store.start()
    writing = asyncio.create_task(store.put(saved_key("e", "key"), b"kept"))
    assert not await store.healthy()
    with redis_server(tmp_path, port):
        await writing
        assert await store.get(saved_key("e", "key")) == b"kept"
        await store.stop()
