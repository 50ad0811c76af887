"""The dashboard on a journal that a test writes, with a clock that the test sets."""

import asyncio
import json
import threading
from contextlib import closing, suppress

from plyodds_common.bus.memory import MemoryBus
from plyodds_common.messages import topics
from plyodds_common.runtime.health import listen, serve
from plyodds_common.store.memory import MemoryStore
from plyodds_dashboard.journal.index import JournalIndex
from plyodds_dashboard.journal.writer import Journal
from plyodds_dashboard.service import JournalViewer
from plyodds_dashboard.settings import DashboardSettings
from tests.support.builders import START
from tests.support.servers import fetch

_TOPICS = {topic.message: topic for topic in topics.ALL}


class Site:
    def __init__(self, folder):
        self.now = START.timestamp()
        self.journal = Journal(folder, lambda: self.now)
        self.listener = listen("127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=(self._serve(),))
        self._thread.start()

    def publish(self, *messages):
        for message in messages:
            self.journal.append(_TOPICS[type(message)], message)

    def api(self, path):
        return json.loads(fetch(f"{self.url}/api/v1/{path}")[1])

    def close(self):
        self._stopping.set()
        self._thread.join()
        self.journal.close()

    async def _serve(self):
        bus, index = MemoryBus(), JournalIndex(self.journal.path, lambda: self.now)
        with closing(JournalViewer(bus, index, DashboardSettings())) as viewer:
            pages = serve(self.listener, bus, MemoryStore(), 60, viewer.pages)
            work = asyncio.gather(viewer.run(), pages)
            await asyncio.to_thread(self._stopping.wait)
            work.cancel()
            with suppress(asyncio.CancelledError):
                await work
