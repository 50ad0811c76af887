"""The dashboard's port, and the dashboard alone on a saved journal."""

import logging
import socket

from plyodds.runtime.wiring import Wiring, run_until_stopped
from plyodds_common.bus.memory import MemoryBus
from plyodds_common.errors import UnreachableError
from plyodds_common.runtime.health import listen
from plyodds_common.settings import Settings
from plyodds_common.store.memory import MemoryStore
from plyodds_dashboard.journal.index import Run
from plyodds_dashboard.service import build_viewer

log = logging.getLogger(__name__)

_USUAL_PORT = 8400


def listen_for_pages(host: str, port: int | None) -> socket.socket:
    """With no port named, the usual one, or else any that is free."""
    try:
        return listen(host, _USUAL_PORT if port is None else port)
    except UnreachableError:
        if port is not None:
            raise
        return listen(host, 0)


def address_of(listener: socket.socket) -> str:
    return "http://{}:{}".format(*listener.getsockname()[:2])


def serve_journal(settings: Settings, listener: socket.socket, run: Run | None = None) -> None:
    """Until it is stopped. Pages show `run` unless they name another."""
    wiring = Wiring(MemoryBus(), MemoryStore(), settings)
    viewer = build_viewer(wiring.bus, settings.data, run)
    page = "" if run else "/events"
    log.info("The dashboard is at %s%s; press Ctrl-C to stop", address_of(listener), page)
    run_until_stopped(wiring.run([viewer], listener))
