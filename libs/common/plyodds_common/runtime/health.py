"""The HTTP face of a process: /metrics, /healthz and any pages that a service has."""

import asyncio
import contextlib
import socket
from collections.abc import Iterator

import uvicorn
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.types import ASGIApp

from plyodds_common.bus.base import Bus
from plyodds_common.errors import UnreachableError
from plyodds_common.store.base import Store

_LARGEST_FRAME_BYTES = 65_536


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port))
    except (OSError, OverflowError) as error:
        raise UnreachableError(
            f"cannot listen on {host}:{port} ({error}); choose another with --port"
        ) from error


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # the process as a whole decides when to stop

    async def hang_up(self) -> None:
        """Drop every client at once, so that none can keep the process from stopping."""
        for server in getattr(self, "servers", ()):
            server.close()
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        if self.server_state.tasks:
            await asyncio.wait(self.server_state.tasks, timeout=1)


async def serve(
    listener: socket.socket,
    bus: Bus,
    store: Store,
    stuck_seconds: float,
    pages: ASGIApp | None = None,
) -> None:
    """Answer until cancelled."""

    async def metrics(_: Request) -> Response:
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    async def healthz(_: Request) -> Response:
        reached = {"bus": await bus.healthy(), "store": await store.healthy()}
        stuck = bus.stuck_groups(stuck_seconds)
        well = all(reached.values()) and not stuck
        return JSONResponse({**reached, "stuck": stuck}, status_code=200 if well else 503)

    routes: list[BaseRoute] = [Route("/metrics", metrics), Route("/healthz", healthz)]
    app = Starlette(routes=[*routes, Mount("/", pages)] if pages else routes)
    config = uvicorn.Config(
        app,
        log_config=None,
        log_level="error",
        lifespan="off",
        ws_max_size=_LARGEST_FRAME_BYTES,
        ws_per_message_deflate=False,  # it would compress the same news again for every viewer
    )
    server = _Server(config)
    try:
        await server.serve([listener])
    finally:
        await server.hang_up()
