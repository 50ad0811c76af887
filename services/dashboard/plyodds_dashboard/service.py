"""The dashboard service: reads every topic into the journal, and serves pages from it."""

from functools import partial
from pathlib import Path
from typing import Any

from plyodds_common.bus.base import Bus
from plyodds_common.errors import UnreachableError
from plyodds_common.messages import Leased, Message, topics
from plyodds_common.messages.topics import Topic
from plyodds_common.runtime.retry import until_reachable
from plyodds_common.runtime.service import Service
from plyodds_common.settings import from_environment
from plyodds_dashboard.http.api import build_api
from plyodds_dashboard.http.response_cache import ResponseCache
from plyodds_dashboard.http.security import OriginGuard
from plyodds_dashboard.http.site import build_site
from plyodds_dashboard.http.websocket import Push
from plyodds_dashboard.http.what_if import WhatIf
from plyodds_dashboard.journal.index import JournalIndex
from plyodds_dashboard.journal.writer import Journal
from plyodds_dashboard.settings import DashboardSettings


class Dashboard(Service):
    """The journal's one writer, and the server of its pages."""

    def __init__(self, bus: Bus, journal: Journal, settings: DashboardSettings) -> None:
        self._journal = journal
        self._index = JournalIndex(journal.path, journal.wall_clock)
        subscription = bus.subscribe("dashboard")
        for topic in topics.ALL:
            subscription.on(topic, partial(self._record, topic))
        api = build_api()
        api.state.index = self._index
        api.state.what_if = WhatIf(bus, settings.what_if_seconds)
        answers = ResponseCache(api, self._index)
        self._push = Push(answers, settings.dashboard_viewers)
        self.pages = OriginGuard(build_site(api, answers, self._push), settings.dashboard_hosts)

    async def run(self) -> None:
        await self._push.run()

    def close(self) -> None:
        self._index.close()
        self._journal.close()

    async def _record(self, topic: Topic[Any], message: Message) -> None:
        async def write() -> None:
            self._journal.append(topic, message)

        if isinstance(message, Leased):
            self._index.note_lease(message)
            if message.renewal:  # it is no news, and would soon be most of the journal
                return
        # A full disk loses nothing: the message waits, and so do those behind it.
        await until_reachable("The journal", write, lambda e: isinstance(e, UnreachableError))


def build_dashboard(bus: Bus, data: Path) -> Dashboard:
    settings = from_environment(DashboardSettings)
    return Dashboard(bus, Journal(data), settings)
