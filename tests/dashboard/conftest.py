import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.dashboard.site import Site
from tests.support.browser import chromium

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    """Any error, dialog or request to another site fails the test."""
    context, faults = browser.new_context(timezone_id="Asia/Tokyo", locale="en-GB"), []
    page = context.new_page()
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("console", lambda line: "Security" in line.text and faults.append(line.text))
    page.on("request", lambda r: re.match("http://127.0.0.1|data:", r.url) or faults.append(r.url))
    yield page
    context.close()
    assert faults == []


@pytest.fixture
def site(tmp_path):
    with closing(Site(tmp_path)) as empty:
        yield empty
