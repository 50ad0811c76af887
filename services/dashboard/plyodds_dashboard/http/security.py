"""Keeping other web sites out of a dashboard that only its own machine should reach."""

import ipaddress
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from plyodds_dashboard.http.api import problem

LARGEST_BODY = 16_384
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}


class OriginGuard:
    """Middleware that refuses requests made for another host or from another site."""

    def __init__(self, app: ASGIApp, hosts: Collection[str]) -> None:
        self._app, self._hosts = app, {host.lower() for host in hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app
        if refusal := self._refusal(scope):
            app = problem(*refusal) if scope["type"] == "http" else WebSocketClose()
        await app(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", ""), headers.get("origin")
        name = _host_name(f"//{host}")
        # A site can point a name of its own at 127.0.0.1, and then read what is served there.
        local = (address := _address((scope.get("server") or [""])[0])) and address.is_loopback
        if local and not (_address(name) or name == "localhost" or name in self._hosts):
            return 403, f"to serve the dashboard as {name!r}, add it to PLYODDS_DASHBOARD_HOSTS"
        # Browsers let any site open a WebSocket or post a form.
        if origin and origin.partition("//")[2] != host and _host_name(origin) not in self._hosts:
            return 403, "pages of other sites are refused; see PLYODDS_DASHBOARD_HOSTS"
        length = headers.get("content-length", "")
        if scope.get("method") == "POST" and not (length.isdigit() and int(length) <= LARGEST_BODY):
            return 413, f"a request must state its length, of at most {LARGEST_BODY} bytes"
        return None


def _host_name(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None
