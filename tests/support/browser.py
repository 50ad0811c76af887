"""Real Chromium, and a replay for it to look at."""

import sys
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from scripts import test_servers
from tests.support.servers import fetch, running, wait_for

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


@contextmanager
def serving(folder, port, *arguments, env=None):
    command = [sys.executable, "-m", "plyodds", *arguments, "--port", port, "--data", folder]
    with running(list(map(str, command)), folder / "log", env):
        url = f"http://127.0.0.1:{port}"
        wait_for(lambda: fetch(f"{url}/healthz")[0] == 200, "the dashboard")
        yield url
