import asyncio
import inspect
import os
from pathlib import Path

import pytest
from hypothesis import settings

from plyodds_common.settings import load_settings
from plyodds_engine.stockfish.locate import find_stockfish
from plyodds_pricer.models.full import Models
from plyodds_pricer.models.light import Model
from scripts import fetch_lc0
from tests.support.mocks.chess_results import ChessResults
from tests.support.mocks.kalshi import Kalshi
from tests.support.mocks.lichess import Lichess
from tests.support.mocks.polymarket import Polymarket
from tests.support.mocks.server import served
from tests.support.servers import kafka_server, redis_server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def no_real_sources():
    """Unless a test starts a stand-in, every source is a server of ours that has nothing."""
    with served([]) as url:
        for name in ("LICHESS", "CHESS_RESULTS", "FIDE", "GAMMA", "CLOB", "KALSHI"):
            os.environ[f"PLYODDS_{name}_URL"] = url
        os.environ["PLYODDS_CLOB_SOCKET_URL"] = url.replace("http", "ws")
        for secret in ("PLYODDS_LICHESS_TOKEN", "PLYODDS_ALERT_WEBHOOK"):
            os.environ.pop(secret, None)
        yield


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """Run an `async def` test in an event loop of its own."""
    if not inspect.iscoroutinefunction(pyfuncitem.obj):
        return None
    names = inspect.signature(pyfuncitem.obj).parameters
    asyncio.run(pyfuncitem.obj(**{name: pyfuncitem.funcargs[name] for name in names}))
    return True


@pytest.fixture(scope="session")
def data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real games and Olympiads are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def released():
    return Path(__file__).parent / "released"


@pytest.fixture(scope="session")
def stockfish():
    return find_stockfish(load_settings())


@pytest.fixture(scope="session")
def model():
    return Model()


@pytest.fixture(scope="session")
def models(model):
    return Models(model)


@pytest.fixture(scope="session")
def lc0():
    if not fetch_lc0.AVAILABLE:
        pytest.skip("the tests' lc0 is built for Linux on x86-64")
    assert fetch_lc0.LC0.exists(), "run scripts/fetch_lc0.py, as `make test` does"
    return str(fetch_lc0.LC0)


@pytest.fixture
def redis_port(tmp_path):
    with redis_server(tmp_path) as port:
        yield port


@pytest.fixture(scope="module")
def kafka(tmp_path_factory):
    with kafka_server(tmp_path_factory.mktemp("kafka")) as address:
        yield address


@pytest.fixture
def set_env(monkeypatch):
    def set_all(**values):
        for name, value in values.items():
            monkeypatch.setenv(f"PLYODDS_{name.upper()}", str(value))

    return set_all


@pytest.fixture
def own_cache(tmp_path, set_env):
    """One with the usual engines and compiled code, but no pages or request counts."""
    usual, own = load_settings().cache, tmp_path / "cache"
    own.mkdir()
    for entry in usual.glob("*"):
        if entry.name != "sources":
            (own / entry.name).symlink_to(entry)
    set_env(cache=own)


@pytest.fixture
def lichess(own_cache, set_env):
    with served((mock := Lichess()).routes()) as url:
        set_env(lichess_url=url, lichess_poll_seconds=0.1, lichess_token="lip_secret")
        yield mock


@pytest.fixture
def chess_results(own_cache, set_env):
    with served((mock := ChessResults()).routes()) as url:
        set_env(chess_results_url=url, chess_results_gap_seconds=0, chess_results_seconds=0.1)
        yield mock


@pytest.fixture
def kalshi(set_env):
    with served((mock := Kalshi()).routes()) as url:
        set_env(kalshi_url=url, kalshi_poll_seconds=0.1, kalshi_requests_per_second=500)
        yield mock


@pytest.fixture
def polymarket(set_env):
    with served((mock := Polymarket()).routes()) as url:
        mock.url = url
        set_env(gamma_url=url, clob_url=url, clob_socket_url=f"{url.replace('http', 'ws')}/ws")
        set_env(ping_seconds=1, book_check_seconds=0.1, relist_seconds=0.2)
        yield mock
