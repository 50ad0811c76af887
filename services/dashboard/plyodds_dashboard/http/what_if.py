"""What-if questions, put to the simulator over the bus: few, small and short."""

import asyncio
import math
import uuid
from datetime import UTC, datetime
from typing import Annotated

from fastapi import HTTPException
from pydantic import Field

from plyodds_common.bus.base import Bus
from plyodds_common.errors import InputError
from plyodds_common.messages import Reply, Request, topics
from plyodds_dashboard.views.document import Document, Part, heading
from plyodds_dashboard.views.event_state import EventState
from plyodds_dashboard.views.race import no_odds

MOST_PINS = 24
MOST_RUNS = 50_000
_MOST_WAITING = 3  # the simulator answers one at a time
_NO_SIMULATOR = (
    "this is a saved run, and no simulator is following it. `plyodds simulate EVENT "
    "--after-round N --pin PIN` gives the odds with the same pins"
)


class Question(Part):
    """A what-if: the results to suppose, and how many runs to make."""

    pins: list[Annotated[str, Field(max_length=200)]] = Field(min_length=1, max_length=MOST_PINS)
    """Each is [ROUND:]NAME=RESULT, such as 9:India=win or India=2.5."""
    runs: int = Field(default=20_000, ge=100, le=MOST_RUNS)


class Shift(Part):
    """How one team's odds change under a what-if."""

    team: str
    p_win_now: float
    """At the same moment as `p_win`, with no pins."""
    p_win: float
    p_win_se: float
    change: float
    change_se: float
    """The two errors, taken as independent."""
    p_medal_now: float
    p_medal: float


class Answer(Document):
    """The title odds under a what-if."""

    pins: list[str]
    runs: int
    time: float
    """The event time of what the simulator knew."""
    teams: list[Shift]


class WhatIf:
    """The client that puts what-if questions to the simulator."""

    def __init__(self, bus: Bus, patience_seconds: float) -> None:
        self._bus, self._patience = bus, patience_seconds
        self._waiting: dict[str, asyncio.Future[Reply]] = {}
        # On its own, so that an answer does not queue behind the journal's backlog.
        bus.subscribe("dashboard-replies", start="now").on(topics.REPLIES, self._on_reply)

    async def ask(self, event_state: EventState, question: Question) -> Answer:
        forecast = event_state.forecast
        if forecast is None:
            raise no_odds(event_state)
        if not event_state.is_followed:
            raise HTTPException(409, _NO_SIMULATOR)
        if len(self._waiting) >= _MOST_WAITING:
            busy = "the simulator is busy with other questions; try again in a moment"
            raise HTTPException(429, busy, {"Retry-After": "2"})
        stamp = forecast.stamp()
        stamp["observed_at"] = datetime.now(UTC)
        asked = Request(
            **stamp,
            id=uuid.uuid4().hex,
            pins=tuple(question.pins),
            runs=question.runs,
            after_round=event_state.after,
        )
        reply = await self._put(asked)
        if reply.error:
            raise InputError(reply.error)
        if not reply.unpinned:
            raise HTTPException(502, "the simulator is of an earlier version; upgrade it")
        now = {each.team: each for each in reply.unpinned}
        return Answer(
            **heading(event_state),
            pins=question.pins,
            runs=question.runs,
            time=reply.event_time.timestamp(),
            teams=[
                Shift(
                    team=then.team,
                    p_win_now=now[then.team].p_win,
                    p_win=then.p_win,
                    p_win_se=then.p_win_se,
                    change=then.p_win - now[then.team].p_win,
                    change_se=math.hypot(then.p_win_se, now[then.team].p_win_se),
                    p_medal_now=now[then.team].p_medal,
                    p_medal=then.p_medal,
                )
                for then in reply.teams
            ],
        )

    async def _put(self, request: Request) -> Reply:
        reply: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._waiting[request.id] = reply
        try:
            async with asyncio.timeout(self._patience):
                await self._bus.publish(topics.REQUESTS, request)
                return await reply
        except TimeoutError:
            silent = f"the simulator did not answer within {self._patience:g} s; is it running?"
            raise HTTPException(504, silent) from None
        finally:
            del self._waiting[request.id]

    async def _on_reply(self, reply: Reply) -> None:
        if (waiting := self._waiting.get(reply.id)) and not waiting.done():
            waiting.set_result(reply)
