"""First paint, the API, and what 200 viewers cost the pipeline, on a journal of 11 rounds.

It is made from a replay of round 11, whose messages are copied into the ten rounds before. The demo
is played into it meanwhile, at the pace of its clocks.

Usage: python -m benchmarks.dashboard DATA_FOLDER
If the folder has no journal, the demo's whole round is played into it first.
"""

import asyncio
import json
import random
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
from websockets.asyncio.client import connect

from plyodds_dashboard.journal.writer import FILE_NAME
from tests.support.browser import chromium, serving
from tests.support.servers import fetch, free_ports, wait_for

VIEWERS = 200
SECONDS = 20
QUESTIONS = 1000
PAINT_MS, ANSWER_MS = 1000, 100
DRAWN = {  # by page: what shows that it has been
    **dict.fromkeys(("", "game", "team"), ".chart canvas"),
    **dict.fromkeys(("standings", "trading", "events"), "tbody tr"),
    "boards": "piece",
}
ROUTES = (
    *("event", "runs", "race", "race.csv", "history", "movers", "standings", "boards", "game"),
    *("team", "trading", "overlay", "forecast", "prices", "price", "signals"),
)
_WHEN_DRAWN = "selector => document.querySelector(selector) && performance.now()"
_COPIES = (
    """INSERT INTO streams SELECT id + :by, topic, event, run,
    iif(subject = 'live-11', 'live-' || :n, :n || substr(subject, 3)),
    part, origin, iif(round, :n, NULL), first + :by FROM own""",
    """INSERT INTO messages SELECT id + :by, stream + :by, feed, event_time, stored_at,
    randomblob(12), base + :by, ply, gist, body
    FROM messages WHERE stream IN (SELECT id FROM own)""",
    """INSERT INTO movers SELECT stream + :by, message + :by, event_time, :n || substr(game, 3),
    ply, team, change FROM movers WHERE stream IN (SELECT id FROM own)""",
)


def first_paint(url: str, run: str) -> bool:
    """In a browser that is open, and has none of the site in its cache."""
    times: dict[str, float] = {}
    with chromium() as browser:
        browser.new_page().set_content("<p>Open</p>")
        for path, drawn in DRAWN.items():
            page = browser.new_context().new_page()
            page.goto(f"{url}/{path}?{run}&id=11.1.1", wait_until="commit")
            times[f"/{path}"] = page.wait_for_function(_WHEN_DRAWN, arg=drawn).json_value()
            page.close()
    print("drawn after, in ms:", ", ".join(f"{path} {ms:.0f}" for path, ms in times.items()))
    return max(times.values()) < PAINT_MS


def answers(url: str, run: str) -> bool:
    """Each is asked once, so none comes from the cache of answers."""
    dice, times = random.Random(0), defaultdict(list)
    for count in range(QUESTIONS):
        number, route = dice.randint(1, 10), dice.choice(ROUTES)
        arguments = {
            "state": dice.choice(["live", f"after-{number}"]),
            "window": dice.choice(["15m", "1h", "3h", "round", "tournament"]),
            "round": number,
            "id": f"{number}.{dice.randint(1, 40)}.{dice.randint(1, 4)}",
            "n": count,
        }
        began = time.perf_counter()
        status, body = fetch(f"{url}/api/v1/{route}?{run}&{urlencode(arguments)}")
        assert status == 200, (route, body)
        times[route].append(1000 * (time.perf_counter() - began))
    for route, own in sorted(times.items()):
        print(f"  {route}: median {np.median(own):.0f} ms, slowest {max(own):.0f} ms")
    median, slow = np.percentile(np.concatenate([*times.values()]), [50, 99])
    print(f"answers: median {median:.0f} ms, 99th percentile {slow:.0f} ms")
    return bool(slow < ANSWER_MS)


async def price_latency(url: str, viewers: int) -> None:
    pushes = 0

    def totals() -> list[float]:
        pattern = r'plyodds_latency_seconds_(?:count|sum)\{topic="prices"\} (\S+)'
        return [float(each) for each in re.findall(pattern, fetch(f"{url}/metrics")[1])]

    async def view(number: int) -> None:
        nonlocal pushes
        pages = (["race", "history", "movers"], ["boards"], [f"game?id=11.1.{number % 4 + 1}"])
        watch = ["event", *pages[number % 3]]
        async with connect(f"ws{url[4:]}/api/v1/live", proxy=None, max_size=None) as socket:
            await socket.send(json.dumps({"watch": watch}))
            async for _ in socket:
                pushes += 1

    tasks = [asyncio.create_task(view(number)) for number in range(viewers)]
    before = await asyncio.to_thread(totals)
    await asyncio.sleep(SECONDS)
    count, seconds = np.subtract(await asyncio.to_thread(totals), before)
    for task in tasks:
        task.cancel()
    mean = 1000 * seconds / count
    print(f"{viewers} viewers, {pushes} pushes: {count:.0f} prices, {mean:.0f} ms from their moves")


def copy_into_earlier_rounds(db: sqlite3.Connection) -> None:
    (step,) = db.execute("SELECT max(id) FROM messages").fetchone()
    db.execute(
        "CREATE TEMP TABLE own AS SELECT * FROM streams"
        " WHERE subject GLOB '11.*' OR subject = 'live-11'"
    )
    for number in range(1, 11):
        for statement in _COPIES:
            db.execute(statement, {"n": number, "by": number * step})
    db.commit()


def main(replayed: Path) -> bool:
    """Whether the first paints and the answers were within their limits."""
    if not (replayed / FILE_NAME).exists():
        demo = ["demo", "--speed", "max", "--no-serve", "--data", str(replayed)]
        subprocess.run([sys.executable, "-m", "plyodds", *demo], check=True)
    with tempfile.TemporaryDirectory() as name:
        path = shutil.copy(replayed / FILE_NAME, name)
        with closing(sqlite3.connect(path)) as db:
            copy_into_earlier_rounds(db)
            event, number = db.execute("SELECT event, run FROM streams").fetchone()
        run = urlencode({"event": event, "run": number})
        print(f"journal: {Path(path).stat().st_size / 1e6:.0f} MB", flush=True)
        with serving(Path(name), *free_ports(1), "demo", "--speed", 1) as url:
            summary = f"{url}/api/v1/event"
            wait_for(lambda: '"pre"' in fetch(summary)[1], "the demo's earlier forecasts", 300)
            met = [first_paint(url, run), answers(url, run)]
            for viewers in (0, VIEWERS, 0):
                asyncio.run(price_latency(url, viewers))
    return all(met)


if __name__ == "__main__":
    if not main(Path(sys.argv[1])):
        sys.exit(f"Too slow: the limits are {PAINT_MS} ms to draw and {ANSWER_MS} ms to answer")
