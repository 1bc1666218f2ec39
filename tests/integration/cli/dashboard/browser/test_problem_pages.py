from playwright.async_api import expect

from funicular.cli.dashboard.review import ReviewRequest, ReviewService
from funicular.infra.lake.withdrawal import delete_rejected_problems
from support.browser import BROWSER_TEST_MARKS, MARKUP, PHONE_VIEWPORT
from support.dashboard_lake import (
    CHECKPOINTS,
    COMPOSED_PROBLEM,
    FORMULA_PROBLEM,
    GEOMETRY_SEEDS,
    HINTED_PROBLEM,
    ROOT,
    TASK_PROBLEMS,
)
from support.lake import write_events
from support.rows import create_child, create_curated_event, create_seed

pytestmark = BROWSER_TEST_MARKS


def locate_property(page, name):
    return page.locator(f".properties dt:text-is('{name}') + dd")


async def test_funnel_reason_opens_its_rejects(page, shared_url):
    await page.goto(shared_url)
    await page.get_by_role("link", name="Refuted").click()
    await expect(page.locator(".row-count")).to_have_text("1 reject")
    await expect(page.locator(".reject .text")).to_contain_text(f"refuted? {MARKUP}")
    await expect(page.locator(".reject .badge")).to_have_text(["Refuted", "Stage: verify.teacher", "Agent: increase"])
    await expect(locate_property(page, "Detail")).to_have_text(MARKUP)
    await page.get_by_label("Reason").select_option("no_rewrite")
    await expect(locate_property(page, "Detail")).to_have_text("the parent has one step")
    await locate_property(page, "Parent").get_by_role("link", name=ROOT.statement).click()
    await expect(page.locator(".statement")).to_have_text(ROOT.statement)


async def test_back_restores_loaded_rows_and_scroll_position(page, shared_url):
    await page.goto(f"{shared_url}#/problems?subject=algebra")
    await expect(page.locator(".row-count")).to_have_text("The newest 25 of 63 problems")
    await page.get_by_role("button", name="Show older").click()
    links = page.locator("tbody a")
    await expect(links).to_have_count(50)
    await links.nth(40).scroll_into_view_if_needed()
    expected_statements, expected_scroll_y = await links.all_text_contents(), await page.evaluate("scrollY")
    assert expected_scroll_y > 0
    await links.nth(40).click()
    await expect(page.locator(".statement")).to_be_visible()
    await page.go_back()
    await expect(links).to_have_text(expected_statements)
    assert await page.evaluate("scrollY") == expected_scroll_y
    await page.get_by_role("button", name="Show older").click()
    await expect(page.locator(".row-count")).to_have_text("63 problems")


async def test_search_matches_displayed_text_and_short_id(page, shared_url):
    await page.goto(f"{shared_url}#/problems/{FORMULA_PROBLEM.id}")
    await page.locator(".statement").select_text()
    copied_phrase = " ".join((await page.evaluate("getSelection().toString()")).partition(". Let")[0].split())
    assert "≠" in copied_phrase
    for phrase in (copied_phrase, "that x ≠ 3 and θ ≤ π/2 are both real", FORMULA_PROBLEM.id[:8]):
        await page.get_by_role("link", name="Problems").click()
        await expect(page.locator(".row-count")).to_contain_text("The newest 25 of")
        await page.get_by_role("searchbox").fill(phrase)
        await expect(page.locator(".row-count")).to_have_text("1 problem")
        await expect(page.locator("tbody a")).to_have_attribute("href", f"#/problems/{FORMULA_PROBLEM.id}")


async def test_link_with_unknown_filter_shows_no_rows(page, shared_url):
    for fragment, expected_message in (
        ("problems?subject=algebar", "Unknown subject “algebar”"),
        ("problems?subjcet=algebra", "Unknown filter “subjcet”"),
        ("problems?agent=missing", "No problem matches"),
        ("rejects?reason=missing", "Unknown reason “missing”"),
    ):
        await page.goto(f"{shared_url}#/{fragment}")
        await expect(page.locator(".results strong")).to_have_text(expected_message)
    await page.get_by_role("link", name="Clear the filters").click()
    await expect(page.locator(".reject").first).to_be_visible()


async def test_withdrawn_problem_shows_when_and_why(page, shared_url, shared_lake):
    root = create_seed("to withdraw")
    child = create_child(root)
    write_events(shared_lake, *(create_curated_event(row, checkpoint=CHECKPOINTS[-1]) for row in (root, child)))
    service = ReviewService(shared_lake)
    service.record_review(ReviewRequest(root.id, "reject", sampled=False, note=MARKUP))
    delete_rejected_problems(shared_lake)
    await page.goto(f"{shared_url}#/problems/{child.id}")
    await expect(page.locator("h1")).to_have_text("Withdrawn problem")
    await expect(page.locator(".reject .text")).to_have_text(child.statement)
    await expect(locate_property(page, "Detail")).to_have_text("an ancestor was rejected in review")
    await expect(locate_property(page, "Note")).to_have_text(MARKUP)
    await expect(page.locator("time")).to_contain_text(str(service.get_reviews()[-1].created_at.year))
    await locate_property(page, "Rejected row").get_by_role("link").click()
    await expect(locate_property(page, "Detail")).to_have_text("rejected in review")
    await expect(page.locator("#request-error")).to_be_hidden()


async def test_problem_page_shows_task_complexity_hint_and_components(page, shared_url):
    base_url = shared_url.partition("?")[0]
    await page.goto(f"{shared_url}#/problems/{HINTED_PROBLEM.id}")
    await expect(page.locator(".statement")).to_have_text(ROOT.statement)
    await expect(page.locator("h3").first).to_have_text("Hint: the first 40% of the solution")
    await expect(page.locator(".hint")).to_contain_text(MARKUP)
    await page.goto(f"{base_url}#/problems/{COMPOSED_PROBLEM.id}")
    await expect(page.locator(".components a")).to_have_text([GEOMETRY_SEEDS[0].statement, ROOT.statement])
    await expect(page.locator(".diagnosis strong")).to_have_text(CHECKPOINTS[-1])
    await page.goto(f"{base_url}#/problems/{TASK_PROBLEMS[1].id}")
    await expect(locate_property(page, "Complexity")).to_have_text("5")
    await expect(page.locator("main")).to_contain_text("The newest 12 of 128 diagnoses")
    await locate_property(page, "Task").get_by_role("link", name="floor_sum").click()
    await expect(page.locator(".row-count")).to_have_text("2 problems")


async def test_negation_matrix_and_long_formula_are_typeset(page, shared_url):
    await page.set_viewport_size(PHONE_VIEWPORT)
    await page.goto(f"{shared_url}#/problems/{FORMULA_PROBLEM.id}")
    statement = page.locator(".statement")
    await expect(statement.locator("math").first).to_have_text("x≠3")
    matrix = statement.locator(".matrix").first
    table_box = await matrix.locator("mtable").bounding_box()
    left_box, right_box = [await delimiter.bounding_box() for delimiter in await matrix.locator("> mo").all()]
    assert left_box["x"] <= table_box["x"] < right_box["x"]
    assert min(left_box["height"], right_box["height"]) > 0.9 * table_box["height"]
    for element in (statement, statement.locator(".formula.block"), page.locator("html")):
        assert await element.evaluate("element => element.scrollWidth <= element.clientWidth")
