"""What every message has."""

from datetime import UTC, datetime
from typing import Literal, TypedDict

from pydantic import AwareDatetime, Field

from plyodds_common.tournament.base import FrozenModel

Origin = Literal["live", "replay", "synthetic"]


def is_replayed(event: str) -> bool:
    """Each feed of such an event plays it again from the start, where a live one's carry on."""
    return event.endswith(("-replay", "-synthetic"))


class Stamp(TypedDict):
    """What a message inherits from the one that caused it."""

    event: str
    feed: int
    origin: Origin
    event_time: datetime
    observed_at: datetime


class Message(FrozenModel):
    """Anything on a topic: which event and feed it belongs to, and when it happened."""

    event: str
    feed: int = 0  # when the source started, in epoch ms; a later feed replaces an earlier one
    origin: Origin
    event_time: AwareDatetime
    observed_at: AwareDatetime
    produced_at: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))

    @property
    def key(self) -> str:
        return self.event

    @property
    def prompt(self) -> bool:
        """False for work done in spare time, which does not count toward latency."""
        return True

    def stamp(self) -> Stamp:
        return Stamp(
            event=self.event,
            feed=self.feed,
            origin=self.origin,
            event_time=self.event_time,
            observed_at=self.observed_at,
        )


class AboutGame(Message):
    """A message that is keyed by game."""

    game: str

    @property
    def key(self) -> str:
        return f"{self.event}/{self.game}"


class AboutOutcome(Message):
    """A message that is keyed by contract."""

    outcome: str

    @property
    def key(self) -> str:
        return f"{self.event}/{self.outcome}"


class DeadLetter(Message):
    """A message that a group could not parse or handle, and why."""

    topic: str
    group: str
    body: str
    error: str
