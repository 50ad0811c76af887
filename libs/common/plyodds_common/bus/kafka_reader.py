"""One subscription's Kafka consumer: its batches, its offsets and its share of the partitions."""

import asyncio
import contextlib
import heapq
import itertools
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from typing import Any

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition
from aiokafka.coordinator.assignors.range import RangePartitionAssignor
from aiokafka.errors import KafkaError

from plyodds_common.bus.base import Subscription
from plyodds_common.bus.share import NOTHING, Share
from plyodds_common.runtime.retry import until_reachable
from plyodds_common.runtime.tasks import until_one_fails

SESSION_SECONDS = 6  # the least that brokers allow: a dead member holds on so long

_COMMIT_SECONDS = 1
_COMMITS_TO_A_COUNT = 5  # of the lag, which takes a request
_PATIENCE_SECONDS = 2
# A fetch costs as much as several messages, so a busy reader lets them gather.
_FETCH_SECONDS, _UNHURRIED_FETCH_SECONDS, _PROMPT_FETCHES = 0.05, 0.5, 10

Deliver = Callable[[Subscription, str, bytes], Awaitable[None]]


def group_id(group: str) -> str:
    return f"plyodds.{group}"


class Reader(ConsumerRebalanceListener):  # type: ignore[misc]
    """The deliverer of one subscription's messages. It commits only what has been handled."""

    def __init__(self, subscription: Subscription, connection: dict[str, Any]) -> None:
        self.subscription, self._connection = subscription, connection
        self.consumer: Any = None
        self._in_group = subscription.start == "resume"
        self._reached: dict[Any, int] = {}  # by partition: the offset to go on from
        self._committed: dict[Any, int] = {}
        self._assigned = NOTHING
        self._generation = self._in_hand = 0
        self._sure = asyncio.Event()
        self._sure.set()
        if self._in_group:
            subscription.share = NOTHING

    async def start(self) -> None:
        subscription = self.subscription
        await self.stop()  # a failed start leaves its connections open
        self.consumer = AIOKafkaConsumer(
            **self._connection,
            group_id=group_id(subscription.group) if self._in_group else None,
            enable_auto_commit=False,
            auto_offset_reset="latest" if subscription.start == "now" else "earliest",
            # Range assignment gives one member the same partitions of every topic.
            partition_assignment_strategy=(RangePartitionAssignor,),
            session_timeout_ms=1000 * SESSION_SECONDS,
            heartbeat_interval_ms=1000,
        )
        self.consumer.subscribe(list(subscription.routes), listener=self)
        await self.consumer.start()
        if subscription.start == "now":  # or what is sent before the first fetch is skipped
            for partition in self.consumer.assignment():
                await self.consumer.position(partition)

    async def stop(self) -> None:
        if self.consumer:
            await self._commit()
            async with _if_possible():
                await self.consumer.stop()
            self.consumer = None

    async def run(self, deliver: Deliver) -> None:
        fetch_at = 0.0
        while True:
            batch = await until_reachable("Kafka", self._fetch, _is_kafkas)
            if not batch:
                continue
            now = time.monotonic()
            gap = _UNHURRIED_FETCH_SECONDS if self.subscription.unhurried else _FETCH_SECONDS
            fetch_at = max(fetch_at, now - _PROMPT_FETCHES * _FETCH_SECONDS) + gap
            if fetch_at > now:
                self.consumer.pause(*self.consumer.assignment())
            await self._handle(batch, deliver)
            await asyncio.sleep(fetch_at - time.monotonic())
            self.consumer.resume(*self.consumer.paused())

    async def commit_for_ever(self) -> None:
        for count in itertools.count():
            await asyncio.sleep(_COMMIT_SECONDS)
            await self._commit()
            if count % _COMMITS_TO_A_COUNT == 0:
                await self._count_lag()

    def doubt(self) -> None:
        """The process has stood still for so long that others may have its partitions."""
        self._sure.clear()
        if self._in_group:
            self.subscription.reshare(NOTHING, kept=NOTHING)

    def be_sure(self) -> None:
        """The group has had time to say so, if they have."""
        self._sure.set()
        if self._in_group:
            self.subscription.reshare(self._assigned, kept=self._assigned)

    async def on_partitions_revoked(self, revoked: Any) -> None:
        """After any rebalance aiokafka reads on from the committed offsets, even in one member."""
        self._generation += 1
        self.subscription.share = self._assigned = NOTHING
        await self._commit()

    async def on_partitions_assigned(self, assigned: Any) -> None:
        if not self._in_group:
            return
        before, committed = self._reached, {}
        for partition in assigned if self.subscription.on_rebalance else ():
            async with _if_possible():
                committed[partition] = await self.consumer.committed(partition) or 0
        self._reached, self._committed = committed, dict(committed)
        numbers = frozenset(each.partition for each in assigned)
        # What another member has read from meanwhile was not ours throughout.
        lost = {p.partition for p in assigned if committed.get(p, 1) > before.get(p, -1)}
        count = len(self.consumer.partitions_for_topic(next(iter(self.subscription.routes))))
        self._assigned = Share(numbers, count)
        if self._sure.is_set():
            self.subscription.reshare(self._assigned, kept=Share(numbers - lost, count))

    async def _fetch(self) -> dict[Any, list[Any]]:
        batch: dict[Any, list[Any]] = await self.consumer.getmany(timeout_ms=10_000)
        return batch

    async def _handle(self, batch: dict[Any, list[Any]], deliver: Deliver) -> None:
        subscription, generation = self.subscription, self._generation
        self._in_hand = sum(map(len, batch.values()))
        subscription.note_waiting(max(subscription.waiting, self._in_hand))

        async def in_turn(partitions: Iterable[list[Any]]) -> None:
            for record in heapq.merge(*partitions, key=lambda each: each.timestamp):
                await self._sure.wait()
                if generation != self._generation:
                    return
                await deliver(subscription, record.topic, record.value or b"")
                self._in_hand -= 1
                if generation == self._generation:
                    self._reached[TopicPartition(record.topic, record.partition)] = (
                        record.offset + 1
                    )
                await asyncio.sleep(0)  # a backlog must not starve the heartbeats

        lanes = defaultdict(list)
        for partition, records in batch.items():
            lanes[partition.partition if subscription.side_by_side else 0].append(records)
        await until_one_fails(map(in_turn, lanes.values()))
        self._in_hand = 0

    async def _commit(self) -> None:
        """What cannot be committed now is tried again next time."""
        ours = self.consumer.assignment() if self._in_group else ()
        due = {p: at for p, at in self._reached.items() - self._committed.items() if p in ours}
        if due:
            async with _if_possible():
                await self.consumer.commit(due)
                self._committed |= due

    async def _count_lag(self) -> None:
        """The brokers are asked, since a consumer that has stopped fetching sees no backlog."""
        consumer = self.consumer
        async with _if_possible():
            ends = await consumer.end_offsets(list(consumer.assignment()))
            behind = [max(end - await consumer.position(part), 0) for part, end in ends.items()]
            self.subscription.note_waiting(sum(behind) + self._in_hand)


@contextlib.asynccontextmanager
async def _if_possible() -> AsyncIterator[None]:
    with contextlib.suppress(KafkaError, OSError, ValueError):  # an outage, or a rebalance
        async with asyncio.timeout(_PATIENCE_SECONDS):
            yield


def _is_kafkas(error: Exception) -> bool:
    return isinstance(error, KafkaError)
