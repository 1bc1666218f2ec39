"""Holdouts, corrections and withdrawals in a running factory, on real Kafka and Delta. The models are simulated."""

import json
import signal
import time

from funicular.cli.main import main
from funicular.infra.simulation.teacher import SimulatedTeacher, get_prompt_kind
from funicular.schemas.text import compute_problem_id
from harness.factory import STARTER_SEEDS_DIRECTORY, wait_until
from support.training import reject_in_review

SEEDS = [json.loads(line) for line in (STARTER_SEEDS_DIRECTORY / "word_problems.jsonl").read_text().splitlines()[:5]]
LATE_HOLDOUT, EARLY_HOLDOUT, CORRECTED_SEED = SEEDS[:3]
MISLABELLED_SEED = {"question": CORRECTED_SEED["question"], "answer": "29"}
TEACHER_ONLY_SEED = {"question": "Find the tenth prime number.", "answer": "29"}
CODE_SEED = {
    "question": "Write `double(x)`.",
    "code": "def double(x):\n    return 2 * x",
    "tests": "assert double(2) == 4",
}


def test_holdouts_and_corrections_take_effect_without_restart(factory, monkeypatch):
    monkeypatch.chdir(factory.directory)
    teacher, prompts = SimulatedTeacher(mislabel_rate=0, ill_posed_rate=0, solver_accuracy=1, program_rate=0), []

    def record_prompt_and_reply(messages, seed, index):
        if get_prompt_kind(messages[0]["content"]) == "write":
            prompts.append(messages[-1]["content"])
        return teacher.generate_reply(messages, seed, index)

    def read_family(seed_row):
        rows = factory.read_rows(where=f"root_id = '{compute_problem_id(seed_row['question'])}'")
        return sorted(rows, key=lambda row: row["depth"])

    server = factory.start_student(
        lambda problem: 0.5, respond_as_teacher=record_prompt_and_reply, latency=lambda: 0.05
    )
    seed_path = factory.write_seeds(LATE_HOLDOUT, EARLY_HOLDOUT, MISLABELLED_SEED, *SEEDS[3:])
    early_path = factory.write_seeds(EARLY_HOLDOUT, name="early.jsonl")
    model_flags = ("--student", server.url, "--teacher", server.url)
    limits = ("--set", "student.concurrency=8", "--set", "teacher.concurrency=4")
    process = factory.start_command("run", seed_path, "--holdout", early_path, *model_flags, *limits)
    wait_until(lambda: len(read_family(LATE_HOLDOUT)) > 2 and len(read_family(MISLABELLED_SEED)) > 1)
    held_out_rows, superseded_rows = read_family(LATE_HOLDOUT), read_family(MISLABELLED_SEED)
    assert any(row["statement"] in prompt for row in held_out_rows for prompt in prompts)

    late_path = factory.write_seeds(LATE_HOLDOUT, name="late.jsonl")
    assert main(["eval", late_path]) == 0
    assert not [row for row in read_family(LATE_HOLDOUT) if row in held_out_rows]
    # The sink quarantines the rows of any commit that was in progress.
    wait_until(lambda: not read_family(LATE_HOLDOUT), timeout=20)
    time.sleep(1.5)  # waits for the cached exclusion policy to expire and for in-flight requests to finish
    prompts.clear()
    assert main(["ingest", factory.write_seeds(CORRECTED_SEED)]) == 0
    wait_until(lambda: len(read_family(CORRECTED_SEED)) > 1 and len(prompts) > 20)
    assert not [prompt for prompt in prompts if any(row["statement"] in prompt for row in held_out_rows)]
    assert read_family(CORRECTED_SEED)[0]["answer"] == CORRECTED_SEED["answer"]
    assert {row["origin"] for row in superseded_rows}.isdisjoint(row["origin"] for row in factory.read_rows())
    assert not read_family(LATE_HOLDOUT) and not read_family(EARLY_HOLDOUT)

    assert main(["holdout", "remove", late_path, early_path]) == 0
    assert all(row in read_family(LATE_HOLDOUT) for row in held_out_rows)
    wait_until(lambda: len(read_family(EARLY_HOLDOUT)) > 1)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 0, factory.log_path.read_text()
    factory.assert_invariants()


def test_review_withdraws_teacher_and_code_rows_while_a_descendant_is_in_flight(factory):
    teacher = SimulatedTeacher(mislabel_rate=0, ill_posed_rate=0, solver_accuracy=1)
    in_flight_ids = {}  # by root

    def withdraw_family_during_attempt(problem):
        """Delay one grandchild's attempt until its seed has been rejected in review and deleted."""
        root_id, *other_ancestors = problem.get("ancestors") or [None]
        if other_ancestors and in_flight_ids.setdefault(root_id, problem["id"]) == problem["id"]:
            if not factory.read_rows("reviews", f"id = '{root_id}'"):
                reject_in_review(factory.lake, root_id)
            wait_until(lambda: not factory.read_rows(where=f"id = '{root_id}'"))
        return 0

    server = factory.start_student(withdraw_family_during_attempt, respond_as_teacher=teacher.generate_reply)
    flags = ("--student", server.url, "--teacher", server.url, "--set", "teacher.concurrency=2")
    process = factory.start_command("run", factory.write_seeds(TEACHER_ONLY_SEED, CODE_SEED), *flags)

    def read_withdrawn_rows():
        rows = factory.read_rows("rejects", "reason = 'withdrawn'")
        is_complete = len(in_flight_ids) == 2 and set(in_flight_ids.values()) <= {row["problem_id"] for row in rows}
        return rows if is_complete else None

    withdrawn_rows = wait_until(read_withdrawn_rows)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 0, factory.log_path.read_text()
    assert {row["stage"] for row in withdrawn_rows if row["problem_id"] in in_flight_ids.values()} == {"sink"}
    stored_children = [row for row in withdrawn_rows if row["stage"] == "review" and row["parent_id"] in in_flight_ids]
    assert {(row["parent_id"], row["engine"]) for row in stored_children} == {(root, "model") for root in in_flight_ids}
    assert not factory.read_rows()
    factory.assert_invariants()
