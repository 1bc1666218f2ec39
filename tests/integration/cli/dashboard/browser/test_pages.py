import http.server
import json
import threading
from datetime import UTC, datetime

import pytest
from msgspec.structs import replace
from playwright.async_api import expect

from funicular.cli.reporting.run_records import RunRecords
from funicular.infra.lake import Lake
from funicular.infra.lake.queries.reviews import read_reviews
from funicular.processors.agents.registry import BUILTIN_AGENTS
from funicular.schemas.events import Candidate, DeadLetter, RejectedEvent, encode_event
from funicular.schemas.outcomes import Attempt, Rejection, RejectionReason, Verdict
from funicular.schemas.problem import Problem, Route
from funicular.schemas.settings import Settings
from funicular.schemas.topics import Topic
from funicular.streams.topology import STAGES
from harness.dashboard_server import serve_dashboard
from harness.factory import wait_until
from support.browser import BROWSER_TEST_MARKS, MARKUP
from support.lake import write_events, write_problems
from support.rows import create_child, create_curated_event, create_seed

pytestmark = BROWSER_TEST_MARKS


@pytest.fixture
def url(lake, tmp_path):
    with serve_dashboard("--lake", lake.uri, cwd=tmp_path) as dashboard_url:
        yield dashboard_url


async def test_pages_update_when_the_lake_is_created_and_rows_are_committed(page, tmp_path):
    lake = Lake(str(tmp_path / ".funicular" / "lake"))
    with serve_dashboard(cwd=tmp_path) as url:
        await page.goto(url)
        await expect(page.locator("main")).to_contain_text(f"There is no lake at {lake.uri}")
        await expect(page.locator("main")).to_contain_text("funicular run")
        await expect(page.locator("#request-error")).to_be_hidden()
        assert not list(tmp_path.iterdir())
        lake.create_tables()
        await expect(page.locator("main")).to_contain_text("No rows yet")
        await assert_empty_pages_update(page, url, lake)
    assert [path.name for path in (tmp_path / ".funicular").iterdir()] == ["lake"]


async def assert_empty_pages_update(page, url, lake):
    for page_name, expected_text in (
        ("problems", "No problems yet"),
        ("rejects", "No rejects yet"),
        ("review", "Nothing to review"),
        ("", "No rows yet"),
    ):
        await page.goto(f"{url}#/{page_name}")
        await expect(page.locator("main")).to_contain_text(expected_text)
    await expect(page.locator("#state")).to_have_text("Lake only")
    root = create_seed(subject="algebra")
    child_events = [
        create_curated_event(create_child(root, number=number), Route.UP if number < 3 else Route.DOWN)
        for number in range(8)
    ]
    rejected_event = RejectedEvent.from_problem(create_seed(1), "screen", Rejection(RejectionReason.HOLDOUT))
    write_events(lake, create_curated_event(root), *child_events, rejected_event)
    await expect(page.locator(".tile dd:not(.note)")).to_have_text(["8", "90%", "33%", "0%", "135"])
    await expect(page.locator(".funnel .number:not(.muted)")).to_have_text(["10", "10", "9", "9", "9", "9", "1"])
    await expect(page.locator(".reasons")).to_contain_text("Matches a held-out problem")
    await expect(page.locator(".chart .subject")).to_have_text("Algebra")
    await expect(page.locator(".frontier text")).to_contain_text("Frontier 0.")
    await expect(page.locator("#request-error")).to_be_hidden()


@pytest.mark.parametrize(
    ("student", "topic", "stage", "expected_text", "absent_nodes"),
    [
        ("small-model", Topic.RANKED, "solve", "7 waiting", {"feed", "trainer"}),
        ("trainer", Topic.OFFERED, "feed", "7 buffered", {"solve"}),
    ],
)
async def test_lag_and_dead_letters_of_stopped_factory_are_shown(
    page, factory, monkeypatch, student, topic, stage, expected_text, absent_nodes
):
    monkeypatch.setenv("FUNICULAR_STUDENT_MODEL", student)
    factory.lake.create_tables()
    cluster = factory.connect_cluster()
    cluster.write_records(topic, [b"{}"] * 7)
    payloads = [b"not JSON", encode_event(Candidate(problem=create_seed()))]
    fields = {"stage": "verify", "topic": Topic.SCREENED, "partition": 0, "offset": 3, "at": datetime.now(UTC)}
    cluster.write_records(
        Topic.DEAD, [encode_event(DeadLetter(payload=payload, error=MARKUP, **fields)) for payload in payloads]
    )
    with serve_dashboard(cwd=factory.directory) as url:
        await page.goto(url)
        await expect(page.locator("#state")).to_have_text("Stopped")
        await expect(page.locator(f"[data-stage={stage}]")).to_contain_text(expected_text)
        cluster.write_records(Topic.SCREENED_TEACHER, [b"{}"] * 9)
        await expect(page.locator("[data-stage=verify]")).to_contain_text("9 on teacher")
        node_names = await page.locator(".node").evaluate_all("nodes => nodes.map(node => node.dataset.stage)")
        await page.get_by_role("link", name="2 dead letters").click()
        await expect(page.locator(".reject pre")).to_have_text([MARKUP, MARKUP])
        await expect(page.locator(".reject:first-child .text")).to_have_text(create_seed().statement)
    assert set(node_names) == {*(spec.base_name for spec in STAGES), "seeds", "lake", "trainer"} - absent_nodes
    await expect(page.locator("#request-error")).to_contain_text("not responding")


async def test_agent_filter_lists_the_registered_agents(page, shared_url):
    await page.goto(f"{shared_url}#/problems")
    expected_labels = ["Any agent", "Seed", *(name.capitalize().replace("_", " ") for name in BUILTIN_AGENTS)]
    await expect(page.locator("select[name=agent] option")).to_have_text(expected_labels)


async def test_markup_is_shown_as_text_and_latex_as_mathml(page, url, lake):
    statement = rf"{MARKUP} Of $5 and $6, spend $\frac{{1}}{{2}} \text{{{MARKUP}}}$."
    root = Problem.create_seed(statement, MARKUP, solution=MARKUP, tests=MARKUP, source=MARKUP, skills=(MARKUP,))
    root = root.with_difficulty(1)
    attempts = (Attempt(response=MARKUP, verdict=Verdict.WRONG),)
    root_event = replace(create_curated_event(root, checkpoint=MARKUP), attempts=attempts)
    write_events(lake, root_event, create_curated_event(create_child(root, MARKUP)))
    await page.goto(f"{url}#/problems")
    await expect(page.locator("tbody tr")).to_have_count(2)
    await page.get_by_role("searchbox").fill(f"{MARKUP} of $5")
    await expect(page.locator("tbody tr")).to_have_count(1)
    await page.reload()
    await expect(page.get_by_role("searchbox")).to_have_value(f"{MARKUP} of $5")
    await page.locator("a.excerpt").click()
    for selector in (".statement", ".answer", ".solution", ".tests", ".attempt", ".properties", ".tree"):
        await expect(page.locator(selector)).to_contain_text(MARKUP)
    await expect(page.locator(".statement")).to_contain_text("Of $5 and $6")
    numerator, denominator = [await digit.bounding_box() for digit in await page.locator(".statement mfrac mn").all()]
    assert numerator["y"] + numerator["height"] <= denominator["y"]
    await expect(page.locator("main :is(img, script)")).to_have_count(0)
    await page.locator(".tree li li a").click()
    await expect(page.locator(".statement")).to_contain_text("Child 0")


async def test_keyboard_shortcuts_record_reviews_and_withdraw_rejected_families(page, url, lake):
    roots = [create_seed(number) for number in range(3)]
    write_problems(lake, *roots, *(create_child(root, number=number) for root in roots for number in range(2)))
    await page.goto(f"{url}#/review")
    review_card = page.locator(".review-card")

    async def press_key(key):
        """Press `key`, wait until another problem is shown, and return the id of the previous problem."""
        problem_id = await review_card.get_attribute("data-id")
        await expect(review_card.locator(".primary")).to_be_enabled()
        await page.keyboard.press(key)
        await expect(page.locator(f"[data-id='{problem_id}']")).to_have_count(0)
        return problem_id

    if "Seed number" not in await review_card.inner_text():
        await press_key("s")
    await page.keyboard.press("r")
    await expect(page.locator("dialog h2")).to_have_text("Withdraw this problem and its 2 descendants?")
    await page.keyboard.press("Escape")
    await expect(page.locator("dialog")).to_have_count(0)
    assert read_reviews(lake) == []

    await page.keyboard.press("r")
    await expect(page.locator("dialog input")).to_be_focused()
    await page.keyboard.type("a 3 is wrong")
    rejected_id, accepted_id, relevelled_id = await press_key("Enter"), await press_key("a"), await press_key("0")
    await press_key("b")
    assert await press_key("4") == relevelled_id
    assert [(row.problem_id, row.verdict, row.level, row.note) for row in read_reviews(lake)] == [
        (rejected_id, "reject", None, "a 3 is wrong"),
        (accepted_id, "accept", 1, ""),
        (relevelled_id, "relevel", 10, ""),
        (relevelled_id, "relevel", 4, ""),
    ]
    await expect(page.locator(".stratum").first).to_contain_text("1 of 2 correct · 9% to 91%")
    await expect(page.locator(".stack table")).to_contain_text("× 1.1")
    wait_until(lambda: len(lake.read_arrow("problems")) == 6, timeout=30)
    assert (rejected_id,) not in set(lake.read_values("problems", ["root_id"]))
    await page.goto(f"{url}#/problems/{rejected_id}")
    await expect(page.locator(".properties")).to_contain_text("a 3 is wrong")

    await page.goto(f"{url}#/problems/{accepted_id}")
    await page.get_by_role("button", name="Withdraw…").click()
    await page.locator("dialog .danger").click()
    await expect(page.locator("h1")).to_have_text("Withdrawn problem")
    last_review = read_reviews(lake)[-1]
    assert (last_review.problem_id, last_review.evidence) == (accepted_id, None)


async def test_token_is_stored_from_url_and_run_failure_is_shown(page, url, lake, tmp_path):
    RunRecords(lake, Settings(home=str(tmp_path))).record_exit(MARKUP)
    base_url = url.partition("?")[0]
    await page.goto(base_url)
    await expect(page.locator("#request-error")).to_contain_text("Open the URL that `funicular dashboard` printed")
    await expect(page.locator("#alert")).to_be_hidden()
    await page.goto(f"{url}#/problems")
    await expect(page).to_have_url(f"{base_url}#/problems")
    await page.reload()
    await expect(page.locator("main")).to_contain_text("No problems yet")
    await expect(page.locator("#alert")).to_contain_text(MARKUP)


class EmptyPageHandler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()


async def test_cross_origin_page_cannot_post_or_read(page, url, lake):
    write_problems(lake, create_seed())
    body = json.dumps({"problem_id": create_seed().id, "verdict": "reject", "sampled": True})
    base_url, _, token = url.partition("?token=")
    arguments = [base_url, body, {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}]
    script = """async ([url, body, headers]) => (await Promise.allSettled([
        fetch(url + "api/reviews", {method: "POST", body, mode: "no-cors"}),
        fetch(url + "api/reviews", {method: "POST", body, headers}),
        fetch(url + "api/problems", {headers}),
    ])).map(result => result.status)"""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), EmptyPageHandler) as other_server:
        threading.Thread(target=other_server.serve_forever, daemon=True).start()
        await page.goto(f"http://127.0.0.1:{other_server.server_port}/")
        other_server.shutdown()
    assert await page.evaluate(script, arguments) == ["rejected"] * 3
    assert read_reviews(lake) == []
    await page.goto(url)
    assert await page.evaluate(script, arguments) == ["fulfilled"] * 3
    assert len(read_reviews(lake)) == 1
