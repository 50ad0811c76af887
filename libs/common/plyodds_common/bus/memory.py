"""The embedded bus: one bounded queue per subscription, in one process."""

import asyncio
from dataclasses import dataclass
from typing import Any

from plyodds_common.bus.base import Bus, Subscription
from plyodds_common.messages import topics
from plyodds_common.messages.topics import Topic


@dataclass
class _Letter:
    topic: Topic[Any]
    key: str
    body: bytes


class _Inbox:
    def __init__(self, capacity: int) -> None:
        self._letters: asyncio.Queue[_Letter] = asyncio.Queue()
        self._room = asyncio.Semaphore(capacity)
        self._latest: dict[tuple[str, str], _Letter] = {}

    async def put(self, letter: _Letter) -> bool:
        """Return False if the letter only replaced one that was waiting."""
        if letter.topic.latest_only:
            waiting = self._latest.setdefault((letter.topic.name, letter.key), letter)
            if waiting is not letter:
                waiting.body = letter.body
                return False
        elif _takes_room(letter.topic):
            await self._room.acquire()
        self._letters.put_nowait(letter)
        return True

    async def get(self) -> _Letter:
        letter = await self._letters.get()
        self._latest.pop((letter.topic.name, letter.key), None)
        if _takes_room(letter.topic):
            self._room.release()
        return letter


def _takes_room(topic: Topic[Any]) -> bool:
    # These topics close loops, so waiting for room could deadlock.
    return not topic.latest_only and topic is not topics.DEAD_LETTERS


class MemoryBus(Bus):
    """A bus on which a publisher waits while any subscriber's queue is full."""

    def __init__(self, capacity: int = 1024) -> None:
        super().__init__()
        self._capacity = capacity
        self._inboxes: list[tuple[Subscription, _Inbox]] = []
        self._undelivered = 0

    @property
    def drained(self) -> bool:
        return self._undelivered == 0

    async def send(self, topic: Topic[Any], key: str, body: bytes) -> None:
        for subscription, inbox in self._inboxes:
            if topic.name in subscription.routes:
                queued = await inbox.put(_Letter(topic, key, body))
                self._undelivered += queued
                subscription.note_waiting(subscription.waiting + queued)

    async def start(self) -> None:
        self._inboxes = [(each, _Inbox(self._capacity)) for each in self._subscriptions]

    async def run(self) -> None:
        async with asyncio.TaskGroup() as consumers:
            for subscription, inbox in self._inboxes:
                consumers.create_task(self._consume(subscription, inbox))

    async def stop(self) -> None:
        self._inboxes = []

    async def healthy(self) -> bool:
        return True

    async def _consume(self, subscription: Subscription, inbox: _Inbox) -> None:
        if subscription.gate:
            await subscription.gate.wait()
        while True:
            letter = await inbox.get()
            await self._deliver(subscription, letter.topic.name, letter.body)
            self._undelivered -= 1
            await asyncio.sleep(0)  # a long queue must not starve the other services
