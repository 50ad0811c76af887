"""Real Chromium, and a replay for it to look at."""

import sys
import urllib.request
from contextlib import contextmanager, suppress

from playwright.sync_api import sync_playwright

from scripts import test_servers
from tests.servers import running, wait_for

_NO_CALLS_HOME = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--disable-gpu",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def chromium():
    program = test_servers.chromium()
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program.path, env=program.env, args=_NO_CALLS_HOME
        )


def fetch(url, headers=None, body=None):
    """The status and text, or nothing if the server is not there."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with suppress(OSError):
        try:
            with direct.open(urllib.request.Request(url, body, headers or {})) as reply:
                return reply.status, reply.read().decode()
        except urllib.error.HTTPError as refusal:
            return refusal.code, refusal.read().decode()
    return None, ""


@contextmanager
def serving(folder, port, *arguments, env=None):
    command = [sys.executable, "-m", "plyodds", *arguments, "--port", port, "--data", folder]
    with running(list(map(str, command)), folder / "log", env):
        url = f"http://127.0.0.1:{port}"
        wait_for(lambda: fetch(f"{url}/healthz")[0] == 200, "the dashboard")
        yield url
