"""Keeping a `FocusSelector` told of what every worker needs to know."""

from collections.abc import Callable

from plyodds_common.bus.base import Bus
from plyodds_common.messages import Focus, Request, Status, topics
from plyodds_engine.scheduling.focus import FocusSelector


def subscribe_focus(
    bus: Bus, group: str, selector: FocusSelector, on_news: Callable[[], None]
) -> None:
    async def on_focus(focus: Focus) -> None:
        selector.on_focus(focus)
        on_news()

    async def on_request(request: Request) -> None:
        selector.on_request(request)
        on_news()

    async def on_status(status: Status) -> None:
        selector.on_status(status)
        on_news()

    standing = bus.subscribe(f"{group}-focus", start="beginning")
    standing.on(topics.FOCUS, on_focus).on(topics.REQUESTS, on_request)
    bus.subscribe(f"{group}-status", start="now").on(topics.STATUS, on_status)
