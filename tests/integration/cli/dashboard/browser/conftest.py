import pytest
import pytest_asyncio
from playwright.async_api import async_playwright

from funicular.infra.lake import Lake
from harness.dashboard_server import CHROMIUM, serve_dashboard
from support.browser import open_checked_page
from support.dashboard_lake import write_dashboard_rows


@pytest_asyncio.fixture(scope="package", loop_scope="package")
async def browser():
    async with async_playwright() as playwright, await playwright.chromium.launch(executable_path=CHROMIUM) as chromium:
        yield chromium


@pytest_asyncio.fixture(loop_scope="package")
async def page(browser):
    async with open_checked_page(browser) as checked_page:
        yield checked_page


@pytest.fixture(scope="package")
def shared_lake(tmp_path_factory):
    """A lake with the rows of `support.dashboard_lake`. A test may add rows, and withdraw those that it added."""
    lake = Lake(str(tmp_path_factory.mktemp("dashboard") / "lake"))
    lake.create_tables()
    write_dashboard_rows(lake)
    return lake


@pytest.fixture(scope="package")
def shared_url(shared_lake, tmp_path_factory):
    with serve_dashboard("--lake", shared_lake.uri, cwd=tmp_path_factory.mktemp("home")) as url:
        yield url
