import threading

import psutil
from aiohttp.test_utils import TestServer
from playwright.async_api import expect

from funicular.cli.dashboard import query_cache, server
from funicular.schemas.settings import Settings
from support.browser import BROWSER_TEST_MARKS, PHONE_VIEWPORT, skip_poll_interval
from support.dashboard_lake import CHECKPOINTS
from support.lake import write_events
from support.rows import create_curated_event, create_seed

pytestmark = BROWSER_TEST_MARKS

SMALLEST_TEXT_SCRIPT = """elements => Math.min(...elements.map(
    element => parseFloat(getComputedStyle(element).fontSize) * element.getScreenCTM().a))"""


async def patch_factory_state(page, fields):
    """Override the keys of `/api/factory` that are in `fields`, which the caller may change later."""

    async def patch_response(route):
        await route.fulfill(json=await (await route.fetch()).json() | fields)

    await page.route("**/api/factory", patch_response)


async def test_feed_charts_show_unequal_share_age_and_task_frontier(page, shared_url):
    await page.goto(shared_url)
    reward_card = page.locator(".card", has_text="Groups with unequal rewards")
    await expect(reward_card.locator(".aside")).to_have_text("50% of 256 groups")
    await expect(reward_card.locator(".hover-area")).to_contain_text(["Unequal rewards 25%", "Unequal rewards 75%"])
    await expect(page.locator(".card", has_text="Age of served").locator(".legend b")).to_have_text(["20 s", "20 s"])
    await expect(page.locator(".task :is(.name, b)")).to_have_text(["floor sum", "2.0 → 5.0"])
    points = await page.locator(".task polyline").get_attribute("points")
    (first_x, first_y), (last_x, last_y) = (map(float, point.split(",")) for point in points.split())
    assert first_x < last_x and first_y > last_y


async def test_phone_keeps_flow_scroll_position_and_has_legible_text(page, shared_url):
    factory_fields = {"note": "First poll"}
    await page.set_viewport_size(PHONE_VIEWPORT)
    await page.clock.install()
    await patch_factory_state(page, factory_fields)
    await page.goto(shared_url)
    await expect(page.locator(".funnel").first).to_be_visible()
    await page.locator(".scroll-container").evaluate("element => element.scrollLeft = 300")
    factory_fields["note"] = "Second poll"
    await skip_poll_interval(page)
    await expect(page.locator("main")).to_contain_text("Second poll")
    assert await page.locator(".scroll-container").evaluate("element => element.scrollLeft") == 300
    assert await page.locator("svg text").evaluate_all(SMALLEST_TEXT_SCRIPT) >= 11
    assert await page.evaluate("document.documentElement.scrollWidth") == PHONE_VIEWPORT["width"]
    await page.unroute_all(behavior="ignoreErrors")


async def test_subject_menu_keeps_focus_and_its_chart_keeps_updating(page, shared_url, shared_lake):
    await page.clock.install()
    await page.goto(shared_url)
    menu, bar_titles = page.get_by_label("Subject"), page.locator("[aria-label='Problems by difficulty'] title")
    await menu.focus()
    await page.keyboard.press("ArrowDown")
    await page.keyboard.press("ArrowDown")
    await expect(menu).to_have_value("geometry")
    await expect(bar_titles).to_contain_text([": 6 failed"])
    # The second subject inserts an option before the selected one.
    seeds = [create_seed(f"new {subject}", subject=subject) for subject in ("geometry", "discrete_mathematics")]
    write_events(shared_lake, *(create_curated_event(seed, checkpoint=CHECKPOINTS[-1]) for seed in seeds))
    await skip_poll_interval(page)
    await expect(bar_titles).to_contain_text([": 7 failed"])
    await expect(menu).to_be_focused()
    await expect(menu).to_have_value("geometry")


async def test_long_checkpoint_names_keep_their_distinguishing_end(page, shared_url):
    await page.goto(shared_url)
    legend_items = page.locator(".legend-item[title]")
    await expect(legend_items).to_have_count(len(CHECKPOINTS))
    labels = await legend_items.all_text_contents()
    assert len(set(labels)) == len(CHECKPOINTS)
    assert all(name.endswith(label.removeprefix("…")) for name, label in zip(CHECKPOINTS, labels, strict=True))


async def test_suspended_server_shows_a_warning_until_it_resumes(page, shared_url, shared_lake):
    await page.goto(shared_url)
    await expect(page.locator("#state")).to_have_text("Lake only")
    [server_process] = [child for child in psutil.Process().children() if shared_lake.uri in child.cmdline()]
    server_process.suspend()
    try:
        await expect(page.locator("#state")).to_have_text("Disconnected")
        await expect(page.locator("#request-error")).to_contain_text("not responding, so this page is out of date")
    finally:
        server_process.resume()
    await expect(page.locator("#state")).to_have_text("Lake only")
    await expect(page.locator("#request-error")).to_be_hidden()


async def test_first_view_after_idle_period_never_shows_expired_totals(page, lake, tmp_path, monkeypatch):
    scan_permission, read_overview = threading.Semaphore(1), server.read_overview
    monkeypatch.setattr(server, "read_overview", lambda *args: scan_permission.acquire() and read_overview(*args))
    monkeypatch.setattr(query_cache, "_COOLDOWN_FACTOR", 0)
    dashboard = server.Dashboard(lake, Settings(home=str(tmp_path)), "test-token")
    async with TestServer(dashboard.app) as test_server:
        url = str(test_server.make_url("/?token=test-token"))
        await page.goto(url)
        await expect(page.locator(".tile").first).to_contain_text("from 0 seeds")
        await page.goto("about:blank")
        write_events(lake, create_curated_event(create_seed()))
        monkeypatch.setattr(query_cache, "_MAX_IDLE_S", 0)
        try:
            await page.goto(url)
            await expect(page.locator(".topology")).to_be_visible()  # it is drawn after the overview's first response
            await expect(page.locator("main .loading")).to_be_visible()
            await expect(page.locator(".tile")).to_have_count(0)
        finally:
            scan_permission.release()
        await expect(page.locator(".tile").first).to_contain_text("from 1 seed")
