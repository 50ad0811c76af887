"""The bus that services see, and the delivery rules that both transports share.

Delivery is at least once, and in order for each key of a topic. A subscription handles one
message at a time, unless it is `side_by_side`. A message that cannot be parsed or handled is set
aside, and the rest move on.
"""

import asyncio
import logging
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, Self
from weakref import WeakSet

from pydantic import ValidationError

from plyodds_common import metrics
from plyodds_common.bus.share import EVERYTHING, Share
from plyodds_common.errors import UnreachableError
from plyodds_common.messages import DeadLetter, Message, Stamp, Status, topics
from plyodds_common.messages.topics import M, Topic

log = logging.getLogger(__name__)

# Where reading starts. `resume` shares the work with the group's other members and goes on
# from where the group stopped; the other two give this process every message.
Start = Literal["resume", "beginning", "now"]

_DEAD_LETTER_BYTES = 100_000
_HEARD_SECONDS = 5


@dataclass(eq=False)
class Subscription:
    """One group's handlers, by topic, and how far behind they are."""

    group: str
    start: Start
    gate: asyncio.Event | None = None  # until it is set, this process stays out of the group
    side_by_side: bool = False  # messages of different keys may be in hand at once
    share: Share = EVERYTHING  # the keys that this process may speak for now
    on_rebalance: Callable[[Share], None] | None = None  # it is told which were ours throughout
    routes: dict[str, tuple[Topic[Any], Callable[[Any], Awaitable[None]]]] = field(
        default_factory=dict
    )
    waiting: int = 0  # messages not yet handled, as last counted
    handling: int = 0
    progress_at: float = field(default_factory=time.monotonic)
    # When it last read a source's heartbeat, by whether that source has a pace to keep.
    heartbeat_at: dict[bool, float] = field(default_factory=dict)

    @property
    def unhurried(self) -> bool:
        """Whether every source that it hears is a replay at full speed, where no delay matters."""
        since = time.monotonic() - _HEARD_SECONDS
        return {paced for paced, at in self.heartbeat_at.items() if at > since} == {False}

    @property
    def stuck_seconds(self) -> float:
        return time.monotonic() - self.progress_at if self.handling or self.waiting else 0

    def note_waiting(self, count: int) -> None:
        if not (self.waiting or self.handling):
            self.progress_at = time.monotonic()
        self.waiting = count

    def reshare(self, share: Share, kept: Share) -> None:
        self.share = share
        if self.on_rebalance:
            self.on_rebalance(kept)

    def on(self, topic: Topic[M], handler: Callable[[M], Awaitable[None]]) -> Self:
        self.routes[topic.name] = (topic, handler)
        return self

    def sharing(self, topic: Topic[Any]) -> Self:
        """Take a share of the topic's keys, but none of its messages."""
        return self.on(topic, lambda _: asyncio.sleep(0))


# All of this process's, by group, since several may share a metric's label.
_SUBSCRIPTIONS: defaultdict[str, WeakSet[Subscription]] = defaultdict(WeakSet)


class Bus(ABC):
    """Publishes messages to topics, and delivers them to subscriptions."""

    def __init__(self) -> None:
        self._subscriptions: list[Subscription] = []
        self.branches = set[Bus]()  # other buses of this process, whose health is ours too

    def subscribe(
        self,
        group: str,
        start: Start = "resume",
        gate: asyncio.Event | None = None,
        side_by_side: bool = False,
        on_rebalance: Callable[[Share], None] | None = None,
    ) -> Subscription:
        """Open a subscription, to be given its handlers before `start`."""
        new = Subscription(group, start, gate, side_by_side, on_rebalance=on_rebalance)
        self._subscriptions.append(new)
        (named := _SUBSCRIPTIONS[group]).add(new)
        metrics.LAG.labels(group).set_function(lambda: sum(each.waiting for each in named))
        metrics.STUCK.labels(group).set_function(
            lambda: max((each.stuck_seconds for each in named), default=0)
        )
        return new

    def stuck_groups(self, seconds: float) -> list[str]:
        """Those that have had work to do for so long, and finished none of it."""
        every = (each for bus in (self, *self.branches) for each in bus._subscriptions)
        return list(dict.fromkeys(each.group for each in every if each.stuck_seconds > seconds))

    async def publish(self, topic: Topic[M], message: M) -> None:
        await self.send(topic, message.key, message.model_dump_json().encode())
        metrics.PUBLISHED.labels(topic.short_name).inc()
        if message.prompt:
            metrics.LATENCY.labels(topic.short_name).observe(_since(message.observed_at))

    @abstractmethod
    async def send(self, topic: Topic[Any], key: str, body: bytes) -> None:
        """Put bytes on a topic, and return once they are safely there."""

    @abstractmethod
    async def start(self) -> None: ...

    @abstractmethod
    async def run(self) -> None:
        """Deliver messages until cancelled."""

    @abstractmethod
    async def stop(self) -> None: ...

    @abstractmethod
    async def healthy(self) -> bool: ...

    async def _deliver(self, subscription: Subscription, topic_name: str, body: bytes) -> None:
        topic, handler = subscription.routes[topic_name]
        message = None
        subscription.handling += 1
        subscription.progress_at = time.monotonic()
        try:
            message = topic.message.model_validate_json(body)
            if isinstance(message, Status):
                subscription.heartbeat_at[message.paced] = time.monotonic()
            await handler(message)
        except UnreachableError:
            raise  # the message is not at fault
        except Exception as error:
            await self._set_aside(subscription.group, topic, body, message, error)
        else:
            labels = subscription.group, topic.short_name
            metrics.CONSUMED.labels(*labels).inc()
            metrics.STAGE.labels(*labels).observe(_since(message.produced_at))
        subscription.handling -= 1
        subscription.progress_at = time.monotonic()
        subscription.waiting = max(subscription.waiting - 1, 0)

    async def _set_aside(
        self, group: str, topic: Topic[Any], body: bytes, message: Message | None, error: Exception
    ) -> None:
        cause = _describe(error)
        log.warning("%s set aside a message on %s: %s", group, topic.name, cause)
        metrics.DEAD_LETTERS.labels(group, topic.short_name).inc()
        if topic is topics.DEAD_LETTERS:
            return
        now = datetime.now(UTC)
        unknown = Stamp(event="unknown", feed=0, origin="live", event_time=now, observed_at=now)
        letter = DeadLetter(
            **(message.stamp() if message else unknown),
            topic=topic.name,
            group=group,
            body=body[:_DEAD_LETTER_BYTES].decode(errors="backslashreplace"),
            error=cause,
        )
        await self.publish(topics.DEAD_LETTERS, letter)


def _since(then: datetime) -> float:
    return max(time.time() - then.timestamp(), 0)


def _describe(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc'])) or 'body'}: {first['msg']}"
    return f"{type(error).__name__}: {error}"
