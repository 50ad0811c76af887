"""What the wiring needs to know about a service."""

import asyncio

from starlette.types import ASGIApp

SILENT_SECONDS = 900  # with no news of an event for so long, a service lets go of it


class Service:
    """Subscribes when it is built, and does whatever takes time in `run`."""

    pages: ASGIApp | None = None  # served beside /metrics and /healthz

    @property
    def busy(self) -> bool:
        """Whether it still owes messages for what it has already been given."""
        return False

    async def run(self) -> None:
        """Work until cancelled."""
        await asyncio.Event().wait()

    def close(self) -> None:
        """Let go of what it has held since it was built."""
