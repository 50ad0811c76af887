"""First paint, the API, and what 200 viewers cost the pipeline, on a journal of 11 rounds.

It is made from a replay of round 11, whose messages are copied into the ten rounds before. The demo
is played into it meanwhile, at the pace of its clocks.

Usage: python -m benchmarks.dashboard DATA_FOLDER
"""

import asyncio
import json
import random
import re
import shutil
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from websockets.asyncio.client import connect

from plyodds_dashboard.journal.writer import FILE_NAME
from tests.support.browser import chromium, serving
from tests.support.servers import fetch, free_ports, wait_for

VIEWERS = 200
SECONDS = 20
PAGES = ("", "boards", "game", "team")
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


def first_paint(url: str, event: str) -> None:
    with chromium() as browser:
        for path in PAGES:
            page = browser.new_context().new_page()
            page.goto(f"{url}/{path}?event={event}&id=11.1.1", wait_until="commit")
            page.wait_for_selector("piece" if path == "boards" else ".chart canvas")
            print(f"/{path}: drawn after {page.evaluate('performance.now()'):.0f} ms")
            page.close()


def answers(url: str, event: str) -> None:
    """Each is asked once, so none comes from the cache of answers."""
    dice, times = random.Random(0), []
    for count in range(600):
        number = dice.randint(1, 10)
        state = dice.choice(["live", f"after-{number}"])
        window = dice.choice(["15m", "1h", "3h", "round", "tournament"])
        game = f"{number}.{dice.randint(1, 40)}.{dice.randint(1, 4)}"
        routes = ["event?", "race?", "movers?", "team?", f"history?window={window}"]
        route = dice.choice([*routes, f"boards?round={number}", f"game?id={game}"])
        began = time.perf_counter()
        status, body = fetch(f"{url}/api/v1/{route}&event={event}&state={state}&n={count}")
        assert status == 200, body
        times.append(1000 * (time.perf_counter() - began))
    print(
        "answers: median {:.0f} ms, 99th percentile {:.0f} ms".format(
            *np.percentile(times, [50, 99])
        )
    )


async def price_latency(url: str, viewers: int) -> None:
    pushes = 0

    def totals() -> list[float]:
        pattern = r'plyodds_latency_seconds_(?:count|sum)\{topic="prices"\} (\S+)'
        return [float(each) for each in re.findall(pattern, fetch(f"{url}/metrics")[1])]

    async def view(number: int) -> None:
        nonlocal pushes
        pages = (["race", "history", "movers"], ["boards"], [f"game?id=11.1.{number % 4 + 1}"])
        watch = [
            f"{p}{'&' if '?' in p else '?'}event=demo-synthetic"
            for p in ("event", *pages[number % 3])
        ]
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


def main(replayed: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        path = shutil.copy(replayed / FILE_NAME, name)
        with closing(sqlite3.connect(path)) as db:
            copy_into_earlier_rounds(db)
            (event,) = db.execute("SELECT event FROM streams").fetchone()
        print(f"journal: {Path(path).stat().st_size / 1e6:.0f} MB", flush=True)
        with serving(Path(name), *free_ports(1), "demo", "--speed", 1) as url:
            demo = f"{url}/api/v1/event?event=demo-synthetic"
            wait_for(lambda: '"pre"' in fetch(demo)[1], "the demo's earlier forecasts", 300)
            first_paint(url, event)
            answers(url, event)
            for viewers in (0, VIEWERS, 0):
                asyncio.run(price_latency(url, viewers))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
