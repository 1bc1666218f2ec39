"""The feed on real Kafka and Delta, driven over HTTP by a simulated trainer."""

import json
import re
import shutil
import signal
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime

from funicular.cli.main import main
from funicular.schemas.tables import ReviewRow, ReviewVerdict
from funicular.schemas.text import compute_problem_id
from funicular.training.registry import select_student
from funicular.training.splits import is_held_out
from harness.factory import STARTER_SEEDS_DIRECTORY, wait_until
from harness.ports import find_free_ports
from support.checkpoints import record_fake_checkpoint
from support.feed import GROUP_SIZE, build_rollouts
from support.services import check_grafana_queries, fetch_url, run_prometheus

WORD_SEEDS = [json.loads(line) for line in (STARTER_SEEDS_DIRECTORY / "word_problems.jsonl").read_text().splitlines()]
CODE_SEED = {
    "question": "Write a function add(a, b) that returns the sum of its two arguments.",
    "code": "def add(a, b):\n    return a + b",
    "tests": "assert add(1, 2) == 3\nassert add(-1, 1) == 0\nassert add(20, 22) == 42",
}
GROUP_REWARDS = [1.0, 1.0, 0.0, 0.0]
# Takes a batch, and is killed while it sends a report.
TRAINER_SCRIPT = """
import http.client, json, sys, time
connection, headers = http.client.HTTPConnection(sys.argv[1]), {"Authorization": f"Bearer {sys.argv[2]}"}
connection.request("POST", "/v1/sample", json.dumps({"count": 4}), headers)
problems = json.load(connection.getresponse())["problems"]
connection.request("POST", "/v1/rollouts", '{"request_id": "killed", ', headers | {"Content-Length": "1000"})
print(json.dumps([problem["id"] for problem in problems]), flush=True)
time.sleep(600)
"""


def get_ids(problems):
    return {problem["id"] for problem in problems}


def stop_feed(factory, feed):
    feed.process.send_signal(signal.SIGINT)
    assert feed.process.wait(60) == 0, factory.log_path.read_text()
    assert not re.search("Traceback|missing from Kafka", factory.log_path.read_text())


def test_feed_grades_and_routes_rollouts_and_never_serves_excluded_problems(factory, monkeypatch):
    monkeypatch.chdir(factory.directory)
    (metrics_port,) = find_free_ports(1)
    seed_paths = factory.write_seeds(*WORD_SEEDS[:24]), factory.write_seeds(CODE_SEED, name="code.jsonl")
    flags = ("--tasks", "switch_settings", "--set", "feed.buffer=64", "--set", f"monitoring.port={metrics_port}")
    feed = factory.start_feed(*seed_paths, *flags)
    prometheus = run_prometheus(factory.directory / "prometheus", f"127.0.0.1:{metrics_port}")
    run_query = factory.enter_context(prometheus) if shutil.which("prometheus") else None

    # The seeds are fewer than the batch, so the task provides more.
    problems = feed.sample_problems(64)
    assert len(get_ids(problems)) == 64
    assert CODE_SEED["code"] in [problem["answer"].strip() for problem in problems]
    assert {problem["task"] for problem in problems} == {None, "switch_settings"}
    rollouts = build_rollouts(problems)
    rollouts[0] |= {"completion": "So far so good. " * 3000 + rollouts[0]["completion"], "tokens": 12_000}
    rollouts[1]["truncated"] = True
    rewards = feed.post_rollouts(rollouts, step=1, request_id="first")
    assert [reward == 1 for reward in rewards] == [True, False, False, False] + [True, True, False, False] * 63
    assert feed.post_rollouts(rollouts, step=1, request_id="first") == rewards
    for request_id, rollout, expected_status in [("first", rollouts[2], 409), ("new", rollouts[2] | {"id": "x"}, 422)]:
        body = {"request_id": request_id, "step": 1, "rollouts": [rollout]}
        assert feed.post_body("/v1/rollouts", body)[0] == expected_status

    # Every rollout now passes, so the routes change. The trainer has paused, so generation stops at the buffer.
    feed.post_rollouts(build_rollouts(problems, pass_count=GROUP_SIZE), step=2)
    wait_until(lambda: len(factory.read_rows("diagnoses", "step IS NOT NULL")) == 128)
    wait_until(lambda: 'stage="feed",state="held"} 1' in fetch_url(f"http://127.0.0.1:{metrics_port}/metrics")[1])
    metrics = fetch_url(f"http://127.0.0.1:{metrics_port}/metrics")[1]
    assert 'funicular_feed_groups_total{rewards="all_passed"} 64.0' in metrics
    assert 'funicular_feed_served_age_seconds_count{problem="new"} 64.0' in metrics
    assert 'funicular_feed_task_frontier{task="switch_settings"}' in metrics
    if run_query:
        check_grafana_queries(run_query, is_feed=True)

    held_out_seed, withdrawn_seed = [
        seed for seed in WORD_SEEDS if compute_problem_id(seed["question"]) in get_ids(problems)
    ][:2]
    excluded_ids = {compute_problem_id(seed["question"]) for seed in (held_out_seed, withdrawn_seed)}
    withdrawn_id = compute_problem_id(withdrawn_seed["question"])
    review = ReviewRow(id="r", problem_id=withdrawn_id, verdict=ReviewVerdict.REJECT, created_at=datetime.now(UTC))
    factory.lake.append_rows("reviews", [review])
    assert main(["holdout", "add", factory.write_seeds(held_out_seed, name="holdout.jsonl")]) == 0
    later_problems = feed.sample_problems(256)
    assert get_ids(later_problems) & get_ids(problems) and not get_ids(later_problems) & excluded_ids
    assert {problem["agent"] for problem in later_problems} > {"seed"}
    late_rollouts = build_rollouts([problem for problem in problems if problem["id"] in excluded_ids])
    assert feed.post_rollouts(late_rollouts, step=3) == [None] * len(late_rollouts)
    feed.post_rollouts(build_rollouts(later_problems), step=3)
    stop_feed(factory, feed)

    rows = {row["id"]: row for row in factory.read_rows()}
    served_family_ids = {rows[problem_id]["root_id"] for problem_id in get_ids(later_problems)}
    assert not served_family_ids & excluded_ids
    assert not any(is_held_out(family_id, 0.1) for family_id in served_family_ids)
    test_rows = [row for row in rows.values() if is_held_out(row["root_id"], 0.1)]
    assert test_rows and all(row["attempts"] == row["depth"] == 0 for row in test_rows)
    attempts = factory.read_rows("attempts")
    assert len(attempts) == (64 + 64 + 256) * GROUP_SIZE
    assert [row["response"] for row in attempts if row["tokens"]] == [rollouts[0]["completion"]]
    diagnoses = factory.read_rows("diagnoses", "step < 3")
    assert Counter((row["checkpoint"], row["route"]) for row in diagnoses) == {
        ("trainer-step-1", "down"): 64,
        ("trainer-step-2", "up"): 64,
    }
    assert json.loads(factory.run_command("status", "--json").stdout)["feed"]["rollouts"] == len(attempts)
    assert main(["audit"]) == main(["export", "--format", "sft", "--out", "sft.jsonl"]) == 0


def test_killing_the_trainer_and_the_active_worker_loses_and_repeats_no_rollout(factory, monkeypatch):
    monkeypatch.chdir(factory.directory)
    flags = ("--set", "training.held_out_share=0", "--set", "feed.lease_s=3", "--set", "steer.max_depth=1")
    factory.lake.create_tables()
    record_fake_checkpoint(factory.lake, "student-1", "org/model")
    select_student(factory.lake, "org/other")
    active_feed = factory.start_feed(factory.write_seeds(*WORD_SEEDS[:16]), *flags)
    command = [sys.executable, "-c", TRAINER_SCRIPT, active_feed.url.removeprefix("http://"), active_feed.token]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as trainer:
        abandoned_ids = set(json.loads(trainer.stdout.readline()))
        trainer.kill()
    standby_feed = factory.start_feed(*flags)

    # Each worker gets half of every group, one rollout a request.
    problems = standby_feed.sample_problems(16)
    assert abandoned_ids < get_ids(problems)
    reports = [
        {"rollouts": [rollout], "step": 1, "request_id": f"single-{index}"}
        for index, rollout in enumerate(build_rollouts(problems[:4]))
    ]
    rewards = [
        (active_feed, standby_feed)[index % 2].post_rollouts(**report)[0] for index, report in enumerate(reports)
    ]
    assert rewards == GROUP_REWARDS * 4

    # The first half of a step is acknowledged, and its groups are still open at the kill.
    rollouts = build_rollouts(problems)
    reports += [{"rollouts": rollouts[rank::2], "step": 2, "request_id": f"rank-{rank}"} for rank in range(2)]
    active_feed.post_rollouts(**reports[-2])
    active_feed.process.kill()
    assert standby_feed.post_rollouts(**reports[-1]) == [1.0, 0.0] * 16
    assert len(standby_feed.sample_problems(8)) == 8
    assert (factory.home / "feed.url").read_text().strip() == standby_feed.url
    expected_attempts = Counter(
        (rollout["id"], f"trainer-step-{report['step']}", rollout["completion"])
        for report in reports
        for rollout in report["rollouts"]
    )
    wait_until(lambda: len(factory.read_rows("attempts")) >= expected_attempts.total())
    for report in reports[-4:]:  # a resumed trainer repeats its last requests
        standby_feed.post_rollouts(**report)
    stop_feed(factory, standby_feed)

    assert Counter(factory.lake.read_values("attempts", ["problem_id", "checkpoint", "response"])) == expected_attempts
    assert main(["audit"]) == 0
    assert factory.lake.get_current_checkpoint("student").note == "the student changed from org/other"
