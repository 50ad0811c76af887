"""Which run of a journal answers, and what a saved one may be taken for."""

import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import httpx
import pytest
import zstandard

from plyodds_common.bus.memory import MemoryBus
from plyodds_common.errors import InputError
from plyodds_common.messages import Signal, topics
from plyodds_dashboard.journal.index import Run
from plyodds_dashboard.journal.writer import FILE_NAME, Journal
from plyodds_dashboard.service import build_dashboard, build_viewer
from tests.support.builders import forecast, game, heartbeat, round_messages, stamp, swiss

EVENT = "open-replay"
LATER, EARLIER = 1, 2  # the feeds that replayed round 3, and after it round 1


def write_run(folder, feed, rounds, ago, *more):
    tournament = swiss(played=rounds)
    odds = {tournament.teams[feed].name: 1.0}
    messages = [
        (topics.STATUS, heartbeat(0, finished=True)),
        *((topics.ROUNDS, each) for each in round_messages(tournament)),
        (topics.GAMES, game("e4", game=f"{rounds}.1.1", round=rounds, result="1-0")),
        (topics.FORECASTS, forecast(odds, state=f"after-{rounds}")),
        *more,
    ]
    with closing(Journal(folder, lambda: time.time() - ago)) as journal:
        for topic, message in messages:
            journal.append(topic, message.model_copy(update={"event": EVENT, "feed": feed}))


@pytest.fixture
def folder(tmp_path):
    write_run(tmp_path, LATER, rounds=3, ago=1000)
    write_run(tmp_path, EARLIER, rounds=1, ago=10)
    return tmp_path


async def ask(service, *paths, body=None):
    transport = httpx.ASGITransport(service.pages)
    with closing(service):
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
            method = "POST" if body else "GET"
            return [(await client.request(method, f"/api/v1/{p}", json=body)).json() for p in paths]


async def test_an_earlier_round_replayed_later_hides_nothing(folder):
    now, named, state, boards, played, runs = await ask(
        build_viewer(MemoryBus(), folder),
        *("forecast", f"forecast?run={LATER}", "forecast?state=after-3"),
        *("boards?round=3", "game?id=3.1.1", "runs"),
    )
    assert (now["feed"], named["feed"], state["feed"]) == (EARLIER, LATER, LATER)
    assert (boards["round"], played["card"]["result"]) == (3, "1-0")
    (event,) = runs["events"]
    assert [(run["run"], run["rounds"]) for run in event["runs"]] == [(EARLIER, [1]), (LATER, [3])]


async def test_a_run_that_is_named_answers_alone(folder):
    paths = f"forecast?run={EARLIER}&state=after-3", "forecast?run=7"
    too_early, unknown = await ask(build_viewer(MemoryBus(), folder), *paths)
    assert "has not reached" in too_early["detail"]
    assert unknown["detail"] == "there is no run 7"


async def test_a_process_shows_its_own_run_whatever_another_has_started_since(folder):
    own = build_dashboard(MemoryBus(), folder, Run(EVENT, LATER))
    answers = await ask(own, "forecast", f"forecast?event={EVENT}")
    assert [each["feed"] for each in answers] == [LATER, LATER]


async def test_a_delayed_overlay_never_shows_an_earlier_runs_ending(folder):
    paths = "overlay?delay=1", "overlay?delay=100", f"overlay?delay=100&event={EVENT}"
    recent, *before_it_began = await ask(build_viewer(MemoryBus(), folder), *paths)
    assert recent["round"] == 1
    assert before_it_began == [{"detail": "nothing has been published yet"}] * 2


async def test_a_served_signal_is_lapsed_even_within_its_lease(tmp_path):
    prices = {"model": 0.5, "model_se": 0, "bid": 0.2, "ask": 0.3, "mid": 0.25, "gap": 0.25}
    order = {"actionable": "buy", "stake": 100, "withheld": None, "book_time": None}
    until = datetime.now(UTC) + timedelta(hours=1)
    signal = Signal(**stamp(), **prices, **order, outcome="A", state="after-1", valid_until=until)
    write_run(tmp_path, 1, 1, 0, (topics.SIGNALS, signal))
    (running,) = await ask(build_dashboard(MemoryBus(), tmp_path), "signals")
    (served,) = await ask(build_viewer(MemoryBus(), tmp_path), "signals")
    assert running["A"]["actionable"] == "buy"
    assert [served["A"][key] for key in ("withheld", "actionable", "stake")] == [
        "lapsed",
        None,
        None,
    ]


async def test_a_what_if_on_a_run_that_nothing_follows_says_so(folder):
    for service in (build_viewer(MemoryBus(), folder), build_dashboard(MemoryBus(), folder)):
        (answer,) = await ask(service, f"what-if?run={LATER}", body={"pins": ["A=win"]})
        assert "no simulator is following it" in answer["detail"]


async def test_a_released_journal_is_served_and_left_as_it_was(released, tmp_path):
    content = zstandard.decompress((released / "journal-1.sqlite.zst").read_bytes(), 2**26)
    (tmp_path / FILE_NAME).write_bytes(content)
    runs, boards = await ask(build_viewer(MemoryBus(), tmp_path), "runs", "boards")
    assert runs["events"][0]["runs"][0]["rounds"] == [boards["round"]]
    assert (tmp_path / FILE_NAME).read_bytes() == content


@pytest.mark.parametrize("content", [None, b"", b"not a journal" * 99])
def test_serving_what_is_no_journal_is_refused(tmp_path, content):
    if content is not None:
        (tmp_path / FILE_NAME).write_bytes(content)
    with pytest.raises(InputError, match=r"has no journal|cannot read the journal"):
        build_viewer(MemoryBus(), tmp_path)
