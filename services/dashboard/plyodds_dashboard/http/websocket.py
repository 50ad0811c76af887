"""Live push: each viewer names the answers it shows, and is sent each one when it changes.

An answer is worked out once, however many watch it. A viewer is only ever owed the latest of each,
so a slow one skips some and holds nothing up.
"""

import asyncio
import contextlib
import gzip
import json
import logging
import time
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError
from starlette.websockets import WebSocket, WebSocketDisconnect

from plyodds_dashboard import metrics
from plyodds_dashboard.http.response_cache import ResponseCache

log = logging.getLogger(__name__)

MOST_WATCHED = 8
_TICK_SECONDS = 1
_SHARE_OF_TIME = 0.1  # of the event loop, which the pipeline may be running on too
_BURST_SECONDS = 0.3
_HEARTBEAT_SECONDS = 3
_BAD_REQUEST, _TRY_LATER = 1008, 1013


class Watch(BaseModel):
    """A viewer's request for the API paths that it wants pushed."""

    watch: list[Annotated[str, Field(max_length=2000)]] = Field(max_length=MOST_WATCHED)
    gzip: bool = False


@dataclass(frozen=True)
class _Frame:
    tag: str
    text: str

    @cached_property
    def zipped(self) -> bytes:
        return gzip.compress(self.text.encode(), compresslevel=1)


@dataclass(eq=False)
class _Viewer:
    sent: dict[str, str] = field(default_factory=dict)  # by watched path: the last tag
    zipped: bool = False
    news: asyncio.Event = field(default_factory=asyncio.Event)


class Push:
    """The WebSocket server, which sends each viewer the responses that it watches."""

    def __init__(self, answers: ResponseCache, most_viewers: int) -> None:
        self._answers, self._most_viewers = answers, most_viewers
        self._viewers: set[_Viewer] = set()
        self._frames: dict[str, _Frame] = {}
        self._checked: dict[str, float] = {}  # by watched path: when it was last looked at
        self._wanted = asyncio.Event()
        self._credit, self._credited_at = _BURST_SECONDS, time.monotonic()

    async def run(self) -> None:
        while True:
            self._wanted.clear()
            watched = {path for viewer in self._viewers for path in viewer.sent}
            self._frames = {path: f for path, f in self._frames.items() if path in watched}
            self._checked = {path: self._checked.get(path, 0) for path in watched}
            now = time.monotonic()
            for path in [p for p, at in self._checked.items() if now - at >= _TICK_SECONDS]:
                await self._refresh(path)
                self._checked[path] = now
            due = min(self._checked.values(), default=now) + _TICK_SECONDS
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(due - time.monotonic()):
                    await self._wanted.wait()

    async def serve(self, socket: WebSocket) -> None:
        await socket.accept()
        if len(self._viewers) >= self._most_viewers:
            await socket.close(_TRY_LATER, "too many viewers")
            return
        viewer = _Viewer()
        self._viewers.add(viewer)
        sending = asyncio.create_task(self._send(socket, viewer))
        try:
            with metrics.VIEWERS.track_inprogress():
                await self._listen(socket, viewer)
        finally:
            self._viewers.remove(viewer)
            sending.cancel()

    async def _listen(self, socket: WebSocket, viewer: _Viewer) -> None:
        while (message := await socket.receive())["type"] == "websocket.receive":
            try:
                asked = Watch.model_validate_json(message.get("text") or message.get("bytes") or "")
            except ValidationError:
                usage = f'send {{"watch": [PATH, ...]}}, with up to {MOST_WATCHED} paths'
                await socket.close(_BAD_REQUEST, usage)
                return
            viewer.sent = {path: viewer.sent.get(path, "") for path in asked.watch}
            viewer.zipped = asked.gzip
            viewer.news.set()
            if not self._checked.keys() >= viewer.sent.keys():
                self._wanted.set()

    async def _send(self, socket: WebSocket, viewer: _Viewer) -> None:
        with contextlib.suppress(WebSocketDisconnect, RuntimeError):  # the viewer has left
            while True:
                try:
                    async with asyncio.timeout(_HEARTBEAT_SECONDS):
                        await viewer.news.wait()
                except TimeoutError:
                    await socket.send_text("{}")  # so that silence means a dead connection
                viewer.news.clear()
                for path in list(viewer.sent):
                    frame = self._frames.get(path)
                    if frame and viewer.sent.get(path, frame.tag) != frame.tag:
                        viewer.sent[path] = frame.tag
                        if viewer.zipped:
                            await socket.send_bytes(frame.zipped)
                        else:
                            await socket.send_text(frame.text)

    async def _refresh(self, path: str) -> None:
        began = time.thread_time()
        frame = await self._frame(path)
        if frame is not self._frames.get(path):
            self._frames[path] = frame
            for viewer in self._viewers:
                if path in viewer.sent:
                    viewer.news.set()
        await self._limit_cpu(time.thread_time() - began)

    async def _frame(self, path: str) -> _Frame:
        try:
            answer = await self._answers.get(path)
        except Exception:  # a fault in one page must not stop the others, or the pipeline
            log.exception("Cannot work out %r", path)
            status, tag, body = 500, "failed", '{"detail":"this page failed; see the log"}'
        else:
            known = self._frames.get(path)
            if known and known.tag == answer.tag:
                return known
            status, tag, body = answer.status, answer.tag, answer.body.decode()
            if answer.media_type != "application/json":
                body = json.dumps(body)
        return _Frame(tag, f'{{"path":{json.dumps(path)},"status":{status},"body":{body}}}')

    async def _limit_cpu(self, seconds: float) -> None:
        """Under load, viewers hear less often; the pipeline keeps its share."""
        now = time.monotonic()
        earned = (now - self._credited_at) * _SHARE_OF_TIME
        self._credit = min(self._credit + earned, _BURST_SECONDS) - seconds
        self._credited_at = now
        await asyncio.sleep(max(-self._credit, 0) / _SHARE_OF_TIME)
