"""What the wiring needs to know about a service."""

import asyncio


class Service:
    """Subscribes when it is built, and does whatever takes time in `run`."""

    @property
    def busy(self) -> bool:
        """Whether it still owes messages for what it has already been given."""
        return False

    async def run(self) -> None:
        """Work until cancelled."""
        await asyncio.Event().wait()

    def close(self) -> None:
        """Let go of what it has held since it was built."""
