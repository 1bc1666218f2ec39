"""The whole factory, on real Kafka and Delta, with simulated students."""

import json
import signal
from collections import Counter

import pytest

from funicular.schemas.topics import Topic
from funicular.streams.topology import INPUT_TOPICS
from funicular.training.splits import is_held_out
from harness.factory import STARTER_SEEDS_DIRECTORY, wait_until


def write_hundred_seeds(factory):
    lines = [
        line
        for name in ("word_problems.jsonl", "subjects.jsonl")
        for line in (STARTER_SEEDS_DIRECTORY / name).read_text().splitlines()
    ]
    return factory.write_seeds(*map(json.loads, lines[:100]))


@pytest.mark.parametrize(
    ("pass_probability", "expected_agents"), [(0.0, {"reduce", "reverse"}), (1.0, {"increase", "diversify"})]
)
def test_run_finishes_with_bounded_lag_if_student_always_fails_or_passes(factory, pass_probability, expected_agents):
    student, cluster = factory.start_student(lambda problem: pass_probability), factory.connect_cluster()
    run = factory.start_command("run", write_hundred_seeds(factory), "--student", student.url, "--rows", 1500)
    topic_lags = []

    def record_lags_and_check_exit():
        backlogs = [backlog for backlog in cluster.fetch_backlog(INPUT_TOPICS) if backlog.topic != Topic.SEEDS]
        topic_lags.extend(sum(backlog.lag for backlog in backlogs if backlog.topic == topic) for topic in Topic)
        return run.poll() is not None

    wait_until(record_lags_and_check_exit, timeout=280)
    assert run.returncode == 0, factory.log_path.read_text()
    assert factory.count_generated_rows() >= 1500
    assert max(topic_lags) < 1200  # a third of the rows are in flight, and as many can be finished but uncommitted
    assert {row["agent"] for row in factory.read_rows()} == expected_agents | {"seed"}
    family_sizes = Counter(row["root_id"] for row in factory.read_rows())
    assert max(family_sizes.values()) < 100
    factory.assert_invariants()


def test_sigint_drains_and_next_run_resumes_with_saved_student(factory):
    student = factory.start_student(lambda problem: 0.5, latency=lambda: 0.3)
    run = factory.start_command("run", "--student", student.url)
    wait_until(lambda: factory.count_generated_rows() > 30)
    run.send_signal(signal.SIGINT)
    assert run.wait(60) == 0
    summary = factory.log_path.read_text()
    assert "Traceback" not in summary
    assert all(text in summary for text in ("generated", "parent", "child", factory.lake.get_table_uri("problems")))

    status = json.loads(factory.run_command("status", "--json").stdout)
    assert [status["lag"][stage] for stage in ("route", "sink")] == [0, 0]  # every finished attempt is committed
    assert status["rejected"] == Counter(row["reason"] for row in factory.read_rows("rejects"))

    row_limit = factory.count_generated_rows() + 50
    factory.run_command("run", "--rows", row_limit)
    assert factory.count_generated_rows() >= row_limit
    assert {row["agent"] for row in factory.read_rows()} == {"seed", "reduce", "reverse", "increase", "diversify"}
    factory.assert_invariants()

    previous_request_count = student.request_count
    assert "reached" in factory.run_command("run", "--rows", row_limit).stderr
    assert student.request_count == previous_request_count


def test_unreachable_row_limit_fails_with_reason_and_leaves_unrewritable_seeds_queued(factory):
    shape_seeds = (
        {"problem": f"Name the polygon with {count} sides.", "answer": f"{count}-gon"} for count in range(13, 43)
    )
    seed_file = factory.write_seeds({"problem": "How many primes are below one hundred?", "answer": "25"}, *shape_seeds)
    result = factory.run_command(
        "run", seed_file, "--student", factory.start_student().url, "--rows", 5, expected_exit_code=1
    )
    assert "30 of 31 new seeds cannot be rewritten without --teacher" in result.stderr
    assert "set --teacher" in result.stderr
    assert [row["route"] for row in factory.read_rows()] == ["down"]
    assert [backlog.lag for backlog in factory.connect_cluster().fetch_backlog({"seeds": [Topic.SEEDS]})] == [30]
    factory.run_command("audit")


def test_held_out_seed_is_rejected_and_has_no_children(factory):
    rows = [json.loads(line) for line in (STARTER_SEEDS_DIRECTORY / "word_problems.jsonl").read_text().splitlines()[:6]]
    holdout_file = factory.write_seeds({"question": "Problem 7. " + rows[0]["question"].upper()}, name="holdout.jsonl")
    factory.run_command(
        "run",
        factory.write_seeds(*rows),
        "--holdout",
        holdout_file,
        "--student",
        factory.start_student().url,
        "--rows",
        10,
    )
    (reject,) = factory.read_rows("rejects", "reason = 'holdout' AND agent = 'seed'")
    assert reject["statement"] == rows[0]["question"]
    assert reject["problem_id"] not in {row["root_id"] for row in factory.read_rows()}


def test_run_stops_near_token_budget_and_records_every_call(factory):
    student = factory.start_student(lambda problem: 0.5)
    result = factory.run_command(
        "run", "--student", student.url, "--max-tokens", 6000, "--set", "student.prompt_price=2"
    )
    assert "budget" in result.stderr
    usages = [usage for row in factory.read_rows("diagnoses") for usage in row["usage"]]
    prompt_tokens = sum(usage["prompt_tokens"] for usage in usages)
    assert 6000 <= prompt_tokens + sum(usage["completion_tokens"] for usage in usages) < 7000
    assert sum(usage["calls"] for usage in usages) == student.request_count
    assert sum(usage["cost"] for usage in usages) == pytest.approx(prompt_tokens * 2e-6)


def test_order_biases_requests_and_only_matching_rows_count(factory):
    student = factory.start_student(lambda problem: 0.5)
    order_flags = ("--subject", "geometry", "--min-pass-rate", 0.2, "--max-pass-rate", 0.7)
    factory.run_command("run", "--student", student.url, "--rows", 60, *order_flags)
    children = factory.read_rows(where="depth > 0")
    matching_rows = [row for row in children if row["subject"] == "geometry" and 0.2 <= row["pass_rate"] <= 0.7]
    assert 60 <= len(matching_rows) < len(children)
    assert len(matching_rows) > len(children) / 5  # without the order, about one row in fifteen would match
    assert {row["attempts"] for row in children} == {8}


def test_seeds_with_no_graph_get_hints_and_compositions(factory):
    seeds = [
        {
            "problem": f"A square has side {side}. Find the area of a square whose side is its diagonal.",
            "solution": rf"Its area is ${side}^2 = {side**2}$. We get $2 \cdot {side**2} = \boxed{{{2 * side**2}}}$.",
            "level": 2,
        }
        for side in range(13, 43)
    ]
    student = factory.start_student(lambda problem: problem.get("depth", 0) > 0 or int(problem["answer"]) % 3 > 0)
    factory.run_command("run", factory.write_seeds(*seeds), "--student", student.url, "--rows", 60)
    rows = {row["id"]: row for row in factory.read_rows()}
    assert {row["strategy"] for row in rows.values()} == {None, "hint", "compose"}
    for row in rows.values():
        components = [rows[component_id] for component_id in row["component_ids"] or ()]
        assert all(component["route"] == "up" for component in components)
        assert len({is_held_out(component["root_id"], 0.1) for component in components}) <= 1
    factory.assert_invariants()
