"""What only the Kafka bus has to get right, on a real broker."""

import asyncio
import uuid
from contextlib import asynccontextmanager
from functools import partial

import pytest
from aiokafka import AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient, NewPartitions
from aiokafka.errors import CommitFailedError, OutOfOrderSequenceNumber

from plyodds_common.bus import kafka_reader as module
from plyodds_common.bus.kafka import KafkaBus
from plyodds_common.bus.kafka_admin import create_topics
from plyodds_common.bus.kafka_reader import group_id
from plyodds_common.errors import UnreachableError
from plyodds_common.messages import topics
from plyodds_common.settings import Settings
from tests.support.builders import collect, game, started, until


@pytest.fixture
def name():
    return uuid.uuid4().hex


@pytest.fixture
def new_bus(kafka):
    return lambda: KafkaBus(Settings(kafka=kafka))


async def broken(_):
    raise RuntimeError("a fault of our own")


@asynccontextmanager
async def admin_of(kafka):
    admin = AIOKafkaAdminClient(bootstrap_servers=kafka)
    await admin.start()
    try:
        yield admin
    finally:
        await admin.close()


async def test_another_program_may_compress_and_add_any_headers(kafka, new_bus, name):
    inbox = collect(bus := new_bus(), topics.GAMES, name, name, start="now")
    headers = [("trace", b"\xff\x00"), ("empty", None), ("reply_to", b"nowhere")]
    async with started(bus):
        for codec in ("snappy", "lz4", "zstd"):
            body = game(event=name, game=codec).model_dump_json().encode()
            async with AIOKafkaProducer(bootstrap_servers=kafka, compression_type=codec) as other:
                await other.send_and_wait(topics.GAMES.name, body, b"key", headers=headers)
        await until(lambda: len(inbox) == 3)
    assert [each.game for each in inbox] == ["snappy", "lz4", "zstd"]


async def test_a_gated_group_joins_late_and_is_watched_too(new_bus, name, monkeypatch):
    bus, gate, inbox = new_bus(), asyncio.Event(), []

    async def keep(message):
        inbox.append(message.event)

    bus.subscribe(name, gate=gate).on(topics.GAMES, keep)
    await bus.start()
    running = asyncio.create_task(bus.run())
    await bus.publish(topics.GAMES, game(event=name))
    gate.set()
    await until(lambda: name in inbox)
    monkeypatch.setattr(module.Reader, "_count_lag", broken)
    with pytest.raises(RuntimeError, match="of our own"):
        await asyncio.wait_for(running, 60)
    await bus.stop()


async def test_the_bus_fails_if_its_committing_does(new_bus, name, monkeypatch):
    monkeypatch.setattr(module.Reader, "_count_lag", broken)
    collect(bus := new_bus(), topics.GAMES, name)
    await bus.start()
    with pytest.raises(RuntimeError, match="of our own"):
        await asyncio.wait_for(bus.run(), 60)
    await bus.stop()


async def test_a_commit_that_fails_is_made_later_without_another_message(kafka, new_bus, name):
    inbox, refused = collect(bus := new_bus(), topics.GAMES, name, name), []

    async def refuse(offsets):
        refused.append(offsets)
        raise CommitFailedError

    async with started(bus):
        consumer = bus._readers[0].consumer
        consumer.commit = refuse
        await bus.publish(topics.GAMES, game(event=name))
        await until(lambda: inbox)
        refused.clear()
        await until(lambda: refused)
        del consumer.commit
    async with admin_of(kafka) as admin:
        committed = await admin.list_consumer_group_offsets(group_id(name))
    assert refused[-1].items() <= {part: at.offset for part, at in committed.items()}.items()


async def test_a_rebalance_repeats_nothing_that_was_handled(new_bus, name, monkeypatch):
    monkeypatch.setattr(module, "_COMMIT_SECONDS", 3600)
    first, second = new_bus(), new_bus()
    inboxes = [collect(bus, topics.GAMES, name, name) for bus in (first, second)]

    async def send(revision):
        for number in range(12):
            await first.publish(topics.GAMES, game(event=name, game=f"{number}", revision=revision))
        await until(lambda: sum(m.revision == revision for box in inboxes for m in box) >= 12)

    async with started(first):
        await send(1)
        async with started(second):
            await send(2)
    assert sorted(m.revision for box in inboxes for m in box) == [1] * 12 + [2] * 12


async def test_members_know_their_keys_and_which_were_another_members_meanwhile(new_bus, name):
    keys, kept, heard = [f"{name}/{n}" for n in range(40)], [], ([], [])
    first, second = buses = new_bus(), new_bus()
    members = [
        bus.subscribe(name, on_rebalance=kept.append if bus is first else None).on(
            topics.GAMES, partial(lambda own, m: asyncio.sleep(0, own.append(m.key)), own)
        )
        for bus, own in zip(buses, heard, strict=True)
    ]

    def shares():
        return [{key for key in keys if key in member.share} for member in members]

    async with started(first):
        async with started(second):
            await until(lambda: all(shares()) and sum(map(len, shares())) == len(keys))
            for number in range(len(keys)):
                await first.publish(topics.GAMES, game(event=name, game=f"{number}"))
            await until(lambda: {*heard[0], *heard[1]} >= set(keys))
            assert [set(own) & set(keys) for own in heard] == (split := shares())
        await until(lambda: len(shares()[0]) == len(keys))
    assert {key for key in keys if key in kept[-1]} == split[0]


async def test_a_producer_that_is_refused_stops_the_bus_and_loses_no_message(new_bus, name):
    first = new_bus()

    async def refuse(*_, **__):
        raise OutOfOrderSequenceNumber

    async def pass_on(message):
        if message.event == name:
            await first.publish(topics.GAMES, message)

    first.subscribe(name).on(topics.GAMES, pass_on)
    await first.start()
    await first.publish(topics.GAMES, game(event=name))
    first._producer.send_and_wait = refuse
    with pytest.raises(UnreachableError, match=r"refuses messages on plyodds\.games"):
        await asyncio.wait_for(first.run(), 60)
    await first.stop()
    inbox = collect(second := new_bus(), topics.GAMES, name, name)
    async with started(second):
        await until(lambda: inbox)
    assert len(inbox) == 1


async def test_topics_of_games_with_unequal_partitions_are_warned_of(kafka, caplog):
    await create_topics(Settings(kafka=kafka))
    assert "equal numbers" not in caplog.text
    async with admin_of(kafka) as admin:
        await admin.create_partitions({topics.PRICES.name: NewPartitions(13)})
        while len((await admin.describe_topics([topics.PRICES.name]))[0]["partitions"]) < 13:
            await asyncio.sleep(0.1)
    await create_topics(Settings(kafka=kafka))
    assert "plyodds.prices.v1 has 13" in caplog.text
