"""Waiting out an outage."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import TypeVar

log = logging.getLogger(__name__)
T = TypeVar("T")

_LONGEST_PAUSE = 2.0


async def until_reachable(
    name: str, attempt: Callable[[], Awaitable[T]], outage: Callable[[Exception], bool]
) -> T:
    """Repeat `attempt` for as long as it fails with an error that `outage` accepts."""
    pause = first_pause = 0.1
    while True:
        try:
            return await _minding_cancellation(attempt())
        except Exception as error:
            if not outage(error):
                raise
            if pause == first_pause:
                log.warning("%s is unreachable (%s); waiting for it", name, error)
        await asyncio.sleep(pause)
        pause = min(pause * 2, _LONGEST_PAUSE)


async def _minding_cancellation(work: Awaitable[T]) -> T:
    """Python 3.11's `wait_for`, which redis uses, swallows one that comes as the work ends."""
    task = asyncio.current_task()
    assert task
    before, done = task.cancelling(), await work
    if task.cancelling() > before:
        raise asyncio.CancelledError
    return done
