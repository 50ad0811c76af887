"""The dashboard service: reads every topic into the journal."""

from functools import partial
from pathlib import Path
from typing import Any

from plyodds_common import topics
from plyodds_common.bus import Bus
from plyodds_common.events import Message
from plyodds_common.service import Service
from plyodds_common.topics import Topic
from plyodds_dashboard.journal import Journal


class Dashboard(Service):
    def __init__(self, bus: Bus, journal: Journal) -> None:
        self._journal = journal
        subscription = bus.subscribe("dashboard")
        for topic in topics.ALL:
            subscription.on(topic, partial(self._record, topic))

    def close(self) -> None:
        self._journal.close()

    async def _record(self, topic: Topic[Any], message: Message) -> None:
        self._journal.append(topic, message)


def build_dashboard(bus: Bus, data: Path) -> Dashboard:
    return Dashboard(bus, Journal(data))
