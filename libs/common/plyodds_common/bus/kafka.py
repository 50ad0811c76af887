"""The deployed bus: Kafka, through FastStream."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Any

from aiokafka import ConsumerRebalanceListener, TopicPartition
from aiokafka.coordinator.assignors.range import RangePartitionAssignor
from aiokafka.errors import KafkaError, KafkaTimeoutError, MessageSizeTooLargeError
from faststream import AckPolicy
from faststream.kafka import KafkaBroker
from faststream.kafka import Topic as KafkaTopic
from faststream.message import StreamMessage

from plyodds_common.bus.base import Bus, Subscription
from plyodds_common.bus.kafka_admin import MAX_MESSAGE_BYTES, create_topics, security_of
from plyodds_common.errors import UnreachableError
from plyodds_common.messages.topics import Topic
from plyodds_common.runtime.retry import until_reachable
from plyodds_common.settings import Settings

_COMMIT_SECONDS = 1
_PATIENCE_SECONDS = 2


def group_id(group: str) -> str:
    return f"plyodds.{group}"


class KafkaBus(Bus):
    """A bus on Kafka. A group's offsets are committed each second, and only once handled."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        self._readers: list[_Reader] = []
        self._failure: asyncio.Queue[BaseException] = asyncio.Queue()
        self._started = asyncio.Event()
        # FastStream waits out a consumer's errors, such as a refused topic, and only logs them.
        (errors := logging.getLogger("faststream")).setLevel(logging.ERROR)
        self._broker = KafkaBroker(
            settings.kafka.split(","),
            security=security_of(settings),
            enable_idempotence=True,
            max_request_size=MAX_MESSAGE_BYTES,
            logger=errors,
            apply_types=False,
            graceful_timeout=3,
        )

    async def send(self, topic: Topic[Any], key: str, body: bytes) -> None:
        try:
            await until_reachable(
                "Kafka",
                lambda: self._broker.publish(body, topic.name, key=key.encode()),
                _is_outage,
            )
        except MessageSizeTooLargeError:
            raise  # the one refusal that is the message's fault
        except KafkaError as error:  # after which an idempotent producer cannot go on
            raise UnreachableError(f"Kafka refuses messages on {topic.name}: {error}") from error

    async def start(self) -> None:
        await create_topics(self._settings)
        self._readers = [self._attach(each) for each in self._subscriptions if not each.gate]
        try:
            await self._broker.start()
            for reader in self._readers:
                await reader.fix_position()
        except KafkaError as error:
            raise UnreachableError(
                f"cannot use Kafka at {self._settings.kafka}: {error}"
            ) from error

    async def run(self) -> None:
        self._started.set()
        work = [reader.commit_for_ever() for reader in self._readers]
        work += [self._join_later(each, each.gate) for each in self._subscriptions if each.gate]
        tasks = [asyncio.create_task(each) for each in work]
        for task in tasks:
            task.add_done_callback(self._note_failure)
        try:
            raise await self._failure.get()
        finally:
            for reader in self._readers:
                reader.stopped = True  # the handlers' services are stopping too
            for task in tasks:
                task.cancel()

    async def stop(self) -> None:
        await asyncio.gather(*(reader.commit() for reader in self._readers))
        await self._broker.stop()

    async def healthy(self) -> bool:
        return await self._broker.ping(timeout=2)

    def _note_failure(self, task: asyncio.Task[None]) -> None:
        if not task.cancelled() and (error := task.exception()):
            self._failure.put_nowait(error)

    async def _join_later(self, subscription: Subscription, gate: asyncio.Event) -> None:
        await gate.wait()
        self._readers.append(reader := self._attach(subscription))

        async def join() -> None:
            await reader.subscriber.stop()  # a failed start leaves its connections open
            await reader.subscriber.start()

        await until_reachable("Kafka", join, lambda error: isinstance(error, KafkaError))
        await reader.commit_for_ever()

    def _attach(self, subscription: Subscription) -> "_Reader":
        resumes, reader = subscription.start == "resume", _Reader(subscription)
        # Not in batches: FastStream sleeps between those, which would add to every hop.
        subscriber = reader.subscriber = self._broker.subscriber(
            *(KafkaTopic(name, declare=False) for name in subscription.routes),
            group_id=group_id(subscription.group) if resumes else None,
            # FastStream's default acknowledges a message before it is handled.
            ack_policy=AckPolicy.MANUAL,
            auto_offset_reset="latest" if subscription.start == "now" else "earliest",
            # Range assignment gives one member the same partitions of every topic.
            partition_assignment_strategy=(RangePartitionAssignor,),
            session_timeout_ms=6000,  # the least that brokers allow: a dead member holds on so long
            heartbeat_interval_ms=1000,
            listener=_CommitOnRebalance(reader),
            parser=_without_headers,
            decoder=_record,
        )

        @subscriber
        async def handle(record: Any) -> None:
            await self._started.wait()
            if reader.stopped:
                return
            try:
                await self._deliver(subscription, record.topic, record.value or b"")
            except Exception as error:  # FastStream would swallow it, and go on to the next
                reader.stopped = True
                self._failure.put_nowait(error)
            else:
                reader.handled[TopicPartition(record.topic, record.partition)] = record.offset + 1

        return reader


@dataclass
class _Reader:
    """One subscription's consumer, and the offsets that it has still to commit."""

    subscription: Subscription
    subscriber: Any = None
    handled: dict[Any, int] = field(default_factory=dict)  # by partition: the offset to commit
    stopped: bool = False

    async def commit_for_ever(self) -> None:
        while True:
            await asyncio.sleep(_COMMIT_SECONDS)
            await self.commit()
            await self._count_lag()

    async def commit(self) -> None:
        """Only what has been handled. What cannot be committed now is tried again next time."""
        consumer = self.subscriber.consumer
        if not (consumer and self.subscription.start == "resume"):
            return
        own = {part: self.handled[part] for part in consumer.assignment() & self.handled.keys()}
        if own:
            async with _if_possible():
                await consumer.commit(own)
                self.handled = {p: at for p, at in self.handled.items() if at != own.get(p)}

    async def _count_lag(self) -> None:
        """The brokers are asked, since a consumer that has stopped fetching sees no backlog."""
        consumer, subscription = self.subscriber.consumer, self.subscription
        async with _if_possible():
            ends = await consumer.end_offsets(list(consumer.assignment()))
            behind = [max(end - await consumer.position(part), 0) for part, end in ends.items()]
            subscription.note_waiting(sum(behind) + subscription.handling)

    async def fix_position(self) -> None:
        """Look up the end of the topic now, or what is sent before the first fetch is skipped."""
        if self.subscription.start == "now":
            for partition in self.subscriber.consumer.assignment():
                await self.subscriber.consumer.position(partition)


class _CommitOnRebalance(ConsumerRebalanceListener):  # type: ignore[misc]
    """After any rebalance aiokafka reads on from the committed offsets, even in the same member."""

    def __init__(self, reader: _Reader) -> None:
        self._reader = reader

    async def on_partitions_revoked(self, revoked: Any) -> None:
        await self._reader.commit()

    async def on_partitions_assigned(self, assigned: Any) -> None:
        self._reader.handled = {}  # another member may have committed later ones


@contextlib.asynccontextmanager
async def _if_possible() -> AsyncIterator[None]:
    with contextlib.suppress(KafkaError, OSError, ValueError):  # an outage, or a rebalance
        async with asyncio.timeout(_PATIENCE_SECONDS):
            yield


async def _without_headers(record: Any) -> StreamMessage[Any]:
    """FastStream's own parser drops a message with a binary header, and obeys `reply_to`."""
    return StreamMessage(record, record.value or b"")


async def _record(message: Any) -> Any:
    return message.raw_message


def _is_outage(error: Exception) -> bool:
    return isinstance(error, KafkaTimeoutError) or getattr(error, "retriable", False)
