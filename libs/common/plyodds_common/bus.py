"""The bus that services see, and the delivery rules that both transports share.

Delivery is at least once, and in order for each key of a topic. A group handles one message
at a time. A message that cannot be parsed or handled is set aside, and the rest move on.
"""

import logging
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, Self

from pydantic import ValidationError

from plyodds_common import metrics, topics
from plyodds_common.errors import UnreachableError
from plyodds_common.events import DeadLetter, Message, Stamp
from plyodds_common.topics import M, Topic

log = logging.getLogger(__name__)

# Where reading starts. `resume` shares the work with the group's other members and goes on
# from where the group stopped; the other two give this process every message.
Start = Literal["resume", "beginning", "now"]

_DEAD_LETTER_BYTES = 100_000


@dataclass
class Subscription:
    group: str
    start: Start
    routes: dict[str, tuple[Topic[Any], Callable[[Any], Awaitable[None]]]] = field(
        default_factory=dict
    )

    def on(self, topic: Topic[M], handler: Callable[[M], Awaitable[None]]) -> Self:
        self.routes[topic.name] = (topic, handler)
        return self


class Bus(ABC):
    def __init__(self) -> None:
        self._subscriptions: list[Subscription] = []

    def subscribe(self, group: str, start: Start = "resume") -> Subscription:
        """Open a subscription, to be given its handlers before `start`."""
        self._subscriptions.append(Subscription(group, start))
        return self._subscriptions[-1]

    async def publish(self, topic: Topic[M], message: M) -> None:
        await self.send(topic, message.key, message.model_dump_json().encode())
        metrics.PUBLISHED.labels(topic.short_name).inc()
        waited = message.produced_at - message.observed_at
        metrics.LATENCY.labels(topic.short_name).observe(waited.total_seconds())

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
        try:
            message = topic.message.model_validate_json(body)
            await handler(message)
        except UnreachableError:
            raise  # the message is not at fault
        except Exception as error:
            await self._set_aside(subscription.group, topic, body, message, error)
        else:
            metrics.CONSUMED.labels(subscription.group, topic.short_name).inc()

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


def _describe(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc'])) or 'body'}: {first['msg']}"
    return f"{type(error).__name__}: {error}"
