"""A running factory switches to a promoted student checkpoint, on real Kafka and Delta."""

import json
import signal
from datetime import UTC, datetime

import pytest

from funicular.schemas.checkpoints import CheckpointRow
from funicular.training import registry
from harness.factory import wait_until

SEEDS = [
    {
        "question": f"{name} has {initial} {items}. {name} buys {added} more {items}, and then gives away {removed}. "
        f"How many {items} does {name} have now?",
        "answer": str(initial + added - removed),
        "solution": f"{initial} + {added} - {removed} = {initial + added - removed}",
    }
    for name, items, initial, added, removed in [
        ("Nora", "marbles", 317, 458, 129),
        ("Omar", "stickers", 642, 179, 353),
        ("Priya", "pencils", 285, 536, 147),
    ]
]


def read_diagnoses(factory, checkpoint_id, is_retest):
    """Return the checkpoint's retests of older problems if `is_retest`, and otherwise its diagnoses of new ones."""
    diagnoses = [
        row for row in factory.read_rows("diagnoses") if row["checkpoint"] == checkpoint_id and row["attempts"]
    ]
    problem_ids = {row["id"] for row in factory.read_rows() if (row["checkpoint"] != checkpoint_id) == is_retest}
    return [row for row in diagnoses if row["problem_id"] in problem_ids]


def wait_while_running(factory, process, condition):
    wait_until(lambda: process.poll() is not None or condition(), timeout=200)
    assert process.poll() is None, factory.log_path.read_text()


def wait_for_diagnoses(factory, process, checkpoint_id, is_retest, min_count=1):
    wait_while_running(factory, process, lambda: len(read_diagnoses(factory, checkpoint_id, is_retest)) >= min_count)


def stop_factory(factory, process):
    process.send_signal(signal.SIGINT)
    assert process.wait(90) == 0, factory.log_path.read_text()
    factory.assert_invariants()


def promote_fake_adapter(factory, round_number):
    directory = factory.directory / f"adapter-{round_number}"
    directory.mkdir()
    (directory / "adapter_config.json").write_text('{"base_model_name_or_path": "simulated", "r": 16}')
    fields = {"round": round_number, "base": "simulated", "created_at": datetime.now(UTC)}
    row = CheckpointRow(id=f"student-{round_number}", kind="student", path=str(directory), promoted=True, **fields)
    return registry.record_checkpoint(factory.lake, row).id


def test_running_factory_applies_promotions_and_rollback(factory):
    server, seed_path = factory.start_student(latency=lambda: 0.3), factory.write_seeds(*SEEDS)
    process = factory.start_command("run", seed_path, "--student", server.url, "--set", "student.concurrency=2")
    wait_while_running(factory, process, lambda: len(factory.read_rows(where="depth = 0")) == len(SEEDS))
    seed_ids = {row["id"] for row in factory.read_rows(where="depth = 0")}

    for round_number, expected_pool in [(1, "validation"), (2, "validation"), (3, "train")]:
        checkpoint_id = promote_fake_adapter(factory, round_number)
        wait_for_diagnoses(factory, process, checkpoint_id, is_retest=True, min_count=len(seed_ids))
        retests = read_diagnoses(factory, checkpoint_id, is_retest=True)
        outcomes = sorted((row["problem_id"], row["failures"], row["pool"]) for row in retests)
        assert outcomes == sorted((seed_id, round_number + 1, expected_pool) for seed_id in seed_ids)
    wait_for_diagnoses(factory, process, "student-3", is_retest=False)
    assert server.request_bodies[-1]["model"].startswith("student-3")

    factory.run_command("train", "student", "--rollback", "base")
    rollback_time = datetime.now(UTC)

    def has_new_base_model_diagnosis():
        return any(row["created_at"] > rollback_time for row in read_diagnoses(factory, "simulated", is_retest=False))

    wait_while_running(factory, process, has_new_base_model_diagnosis)
    wait_while_running(factory, process, lambda: not server.adapters)
    assert server.request_bodies[-1]["model"] == "simulated"
    stop_factory(factory, process)


@pytest.mark.usefixtures("limit_model_threads")
def test_real_student_is_trained_and_promoted_while_factory_runs(factory):
    # Short completions and low concurrency leave most of the CPU to the training job.
    limits = ("--set", "student.max_tokens=12", "--set", "student.concurrency=1", "--set", "steer.max_depth=2")
    process = factory.start_command("run", factory.write_seeds(*SEEDS), *limits)
    wait_while_running(factory, process, lambda: factory.count_generated_rows() >= 4)

    train_flags = ("--promote", "always", "--rows", 4, "--set", "training.held_out_share=0")
    checkpoint = json.loads(factory.run_command("train", "student", *train_flags).stdout)
    assert checkpoint["promoted"] and checkpoint["rows"] == 4
    wait_for_diagnoses(factory, process, checkpoint["id"], is_retest=True)
    new_seed = {"question": "What is 4 plus 9?", "answer": "13"}
    factory.run_command("ingest", factory.write_seeds(new_seed, name="later.jsonl"))
    wait_for_diagnoses(factory, process, checkpoint["id"], is_retest=False)
    stop_factory(factory, process)

    attempts = factory.read_rows("attempts")
    assert {row["checkpoint"] for row in attempts} == {checkpoint["base"], checkpoint["id"]}
    assert all(row["tokens"] and row["logprob"] < 0 for row in attempts)
