"""A Chromium page that fails its test on a script error or a security violation."""

import contextlib

import pytest
from playwright.async_api import expect

from harness.dashboard_server import CHROMIUM

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>&amp;"
PHONE_VIEWPORT = {"width": 390, "height": 844}
# The tests share one browser, so they must share its event loop.
BROWSER_TEST_MARKS = [
    pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on PATH"),
    pytest.mark.asyncio(loop_scope="package"),
]

expect.set_options(timeout=30_000)


@contextlib.asynccontextmanager
async def open_checked_page(browser):
    """Yield a page. Fail on a script error, an alert, a CSP violation or a request to another host."""
    page, errors = await browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("dialog", lambda dialog: errors.append(dialog))
    page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message))
    page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or errors.append(request))
    yield page
    await page.close()
    assert errors == []


async def skip_poll_interval(page):
    """Advance the clock of `page` to its next poll. The test must have called `page.clock.install`."""
    await page.clock.fast_forward(2000)


async def wait_until_reviewable(page, position):
    """Wait until the review card shows the problem at `position`, from 1, and accepts a verdict."""
    card_selector = f".review-card:has(progress[value='{position - 1}'])"
    await expect(page.locator(f"{card_selector} .primary[aria-disabled=false]")).to_be_visible()
