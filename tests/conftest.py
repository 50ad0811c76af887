import asyncio
import inspect
from pathlib import Path

import pytest
from hypothesis import settings

from plyodds_common.settings import load_settings
from plyodds_engine.locate import find_stockfish
from plyodds_pricer.full_model import Models
from plyodds_pricer.model import Model
from scripts import fetch_lc0
from tests.servers import kafka_server, redis_server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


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
