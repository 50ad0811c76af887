"""Waiting out an outage."""

import asyncio
import logging
import operator
import time
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from tenacity import (
    AsyncRetrying,
    RetryCallState,
    Retrying,
    retry_if_exception,
    retry_if_result,
    wait_random_exponential,
)
from tenacity.wait import wait_base

log = logging.getLogger(__name__)
T = TypeVar("T")


def back_off(first: float, longest: float) -> wait_base:
    """Pauses from `first` seconds, at random within a range that doubles up to `longest`."""
    return wait_random_exponential(multiplier=2 * first, min=first, max=longest)


def pause_after(failures: int, wait: wait_base) -> float:
    """The pause after so many failures in a row, for a caller that keeps its own schedule."""
    call = RetryCallState(Retrying(), None, (), {})
    call.attempt_number = failures
    return wait(call)


async def keep_connected(
    connection: Callable[[], Awaitable[None]], first: float, longest: float
) -> None:
    """Run `connection` again whenever it returns. The back-off starts afresh after one lasts."""

    async def lasted() -> bool:
        began = time.monotonic()
        await connection()
        return time.monotonic() - began > longest

    retrying = AsyncRetrying(retry=retry_if_result(operator.not_), wait=back_off(first, longest))
    while True:
        await retrying(lasted)
        await asyncio.sleep(first)


def last_result(call: RetryCallState) -> Any:
    """For `retry_error_callback`: when the attempts run out, the last one's result stands."""
    assert call.outcome
    return call.outcome.result()


async def until_reachable(
    name: str, attempt: Callable[[], Awaitable[T]], outage: Callable[[Exception], bool]
) -> T:
    """Repeat `attempt` for as long as it fails with an error that `outage` accepts."""
    try:  # nearly always this is all, and setting up the retries would cost as much again
        return await _minding_cancellation(attempt)
    except Exception as error:
        if not outage(error):
            raise
        log.warning("%s is unreachable (%s); waiting for it", name, error)
    retrying = AsyncRetrying(
        retry=retry_if_exception(lambda error: isinstance(error, Exception) and outage(error)),
        wait=back_off(0.1, 2),
    )
    return await retrying(_minding_cancellation, attempt)


async def _minding_cancellation(attempt: Callable[[], Awaitable[T]]) -> T:
    """Python 3.11's `wait_for`, which redis uses, swallows one that comes as the work ends."""
    task = asyncio.current_task()
    assert task
    before, done = task.cancelling(), await attempt()
    if task.cancelling() > before:
        raise asyncio.CancelledError
    return done
