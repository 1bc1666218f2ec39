import pytest
import pytest_asyncio
from playwright.async_api import expect

from funicular.infra.lake.queries.reviews import read_reviews
from support.browser import BROWSER_TEST_MARKS, PHONE_VIEWPORT, wait_until_reviewable

pytestmark = BROWSER_TEST_MARKS


@pytest_asyncio.fixture(loop_scope="package")
async def card(page, shared_url):
    """The card on the review page, which shows the first problem of a sample."""
    await page.goto(f"{shared_url}#/review")
    await wait_until_reviewable(page, position=1)
    return page.locator(".review-card")


@pytest.fixture
def read_new_verdicts(shared_lake):
    """A function that returns the (problem id, verdict, level) of the reviews that this test has added."""
    earlier_ids = {review.id for review in read_reviews(shared_lake)}
    return lambda: [
        (row.problem_id, row.verdict, row.level) for row in read_reviews(shared_lake) if row.id not in earlier_ids
    ]


async def test_card_shows_earlier_verdict_and_accept_keeps_it(page, card, read_new_verdicts):
    problem_id = await card.get_attribute("data-id")
    await page.keyboard.press("4")
    await wait_until_reviewable(page, position=2)
    await page.keyboard.press("b")
    await expect(card.locator(".earlier-verdict")).to_contain_text("Your verdict: moved to level 4")
    await expect(card.locator("[aria-pressed=true]")).to_have_text("4")
    await expect(card.locator(".badges")).to_contain_text("Level 4")
    await page.keyboard.press("a")
    await wait_until_reviewable(page, position=2)
    assert read_new_verdicts() == [(problem_id, "relevel", 4)]

    await page.keyboard.press("b")
    await card.get_by_role("link", name="Problem page").click()
    await expect(page.locator(".reviews")).to_contain_text("Moved to level 4 in review")
    await page.get_by_role("button", name="Remove verdict").click()
    await expect(page.locator(".reviews")).to_be_empty()
    assert read_new_verdicts() == []


async def test_double_press_records_one_verdict_and_undo_removes_it(page, shared_url, read_new_verdicts):
    await page.clock.install(time=0)
    await page.goto(f"{shared_url}#/review")
    await wait_until_reviewable(page, position=1)
    await page.clock.pause_at(3600)
    card = page.locator(".review-card")
    problem_id = await card.get_attribute("data-id")
    await page.keyboard.press("a")
    await expect(card.locator("progress")).to_have_attribute("value", "1")
    await page.clock.run_for(250)
    await page.keyboard.press("a")
    await page.clock.resume()
    await wait_until_reviewable(page, position=2)
    assert read_new_verdicts() == [(problem_id, "accept", 1)]
    await page.keyboard.press("u")
    await expect(card).to_have_attribute("data-id", problem_id)
    await expect(card.locator(".earlier-verdict")).to_be_hidden()
    assert read_new_verdicts() == []


async def test_controls_fit_a_phone(page, card):
    await page.set_viewport_size(PHONE_VIEWPORT)
    assert await card.evaluate("element => element.scrollWidth <= element.clientWidth")


async def test_next_sample_has_none_of_the_skipped_problems(page, card):
    sampled_ids = set()
    for _ in range(2):
        for position in range(1, 21):
            await expect(card.locator(".aside")).to_contain_text(f"{position} of 20")
            sampled_ids.add(await card.get_attribute("data-id"))
            await page.keyboard.press("s")
        await expect(page.locator("main")).to_contain_text("End of the sample")
        await page.keyboard.press("n")
    assert len(sampled_ids) == 40


async def test_card_links_to_page_parent_and_attempts_and_back_returns_to_it(page, card, shared_lake):
    await page.keyboard.press("s")
    while not await card.get_by_role("link", name="Parent").count():
        await page.keyboard.press("s")
    problem_id = await card.get_attribute("data-id")
    problem = shared_lake.read_problems([problem_id])[problem_id]
    for link_name, expected_id in (
        ("Problem page", problem_id),
        ("Parent", problem.parent_id),
        ("Attempts", problem_id),
    ):
        await card.get_by_role("link", name=link_name).click()
        await expect(page.locator(".properties code")).to_have_text(expected_id)
        if link_name == "Attempts":
            await expect(page.locator(".attempt").first).to_be_in_viewport()
        await page.go_back()
        await expect(card).to_have_attribute("data-id", problem_id)
