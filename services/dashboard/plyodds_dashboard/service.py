"""The dashboard service: reads every topic into the journal, and serves pages from it."""

from functools import partial
from pathlib import Path
from typing import Any

from plyodds_common.bus.base import Bus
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
from plyodds_dashboard.journal.index import JournalIndex, Run
from plyodds_dashboard.journal.writer import Journal, JournalBusyError, saved_journal
from plyodds_dashboard.settings import DashboardSettings


class JournalViewer(Service):
    """The server of a journal's pages."""

    def __init__(self, bus: Bus, index: JournalIndex, settings: DashboardSettings) -> None:
        self._index = index
        api = build_api()
        api.state.index = index
        api.state.what_if = WhatIf(bus, settings.what_if_seconds)
        answers = ResponseCache(api, index)
        self._push = Push(answers, settings.dashboard_viewers)
        self.pages = OriginGuard(build_site(api, answers, self._push), settings.dashboard_hosts)

    async def run(self) -> None:
        await self._push.run()

    def close(self) -> None:
        self._index.close()


class Dashboard(JournalViewer):
    """The journal's writer, and the server of its pages."""

    def __init__(
        self, bus: Bus, journal: Journal, settings: DashboardSettings, own_run: Run | None = None
    ) -> None:
        self._journal = journal
        subscription = bus.subscribe("dashboard")
        for topic in topics.ALL:
            subscription.on(topic, partial(self._record, topic))
        super().__init__(bus, JournalIndex(journal.path, journal.wall_clock, own_run), settings)

    def close(self) -> None:
        super().close()
        self._journal.close()

    async def _record(self, topic: Topic[Any], message: Message) -> None:
        async def write() -> None:
            self._journal.append(topic, message)

        if isinstance(message, Leased):
            self._index.note_lease(message)
            if message.renewal:  # it is no news, and would soon be most of the journal
                return
        # A full disk loses nothing: the message waits, and so do those behind it.
        await until_reachable("The journal", write, lambda e: isinstance(e, JournalBusyError))


def build_dashboard(bus: Bus, data: Path, own_run: Run | None = None) -> Dashboard:
    settings = from_environment(DashboardSettings)
    return Dashboard(bus, Journal(data), settings, own_run)


def build_viewer(bus: Bus, data: Path, own_run: Run | None = None) -> JournalViewer:
    """It only reads, so the journal may be one that another process is writing."""
    settings = from_environment(DashboardSettings)
    index = JournalIndex(saved_journal(data), own_run=own_run, hears_leases=False)
    return JournalViewer(bus, index, settings)
