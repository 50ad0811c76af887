"""The HTTP face of a process: /metrics and /healthz."""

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

from plyodds_common.bus import Bus
from plyodds_common.errors import UnreachableError
from plyodds_common.store import Store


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


async def serve(
    listener: socket.socket, bus: Bus, store: Store, pages: ASGIApp | None = None
) -> None:
    """Answer until cancelled."""

    async def metrics(_: Request) -> Response:
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    async def healthz(_: Request) -> Response:
        parts = {"bus": await bus.healthy(), "store": await store.healthy()}
        return JSONResponse(parts, status_code=200 if all(parts.values()) else 503)

    routes: list[BaseRoute] = [Route("/metrics", metrics), Route("/healthz", healthz)]
    app = Starlette(routes=[*routes, Mount("/", pages)] if pages else routes)
    config = uvicorn.Config(app, log_config=None, log_level="error", lifespan="off")
    await _Server(config).serve([listener])
