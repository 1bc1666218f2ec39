"""`run --measure` and a change of `--student`, on real Kafka and Delta."""

import json

from funicular.training import registry
from support.checkpoints import record_fake_checkpoint

PASS_RATE_FLAGS = ("--min-pass-rate", 0.2, "--max-pass-rate", 0.8)
ROW_COUNT = 10


def test_pass_rates_are_measured_by_current_student(factory):
    old_student = factory.start_student(lambda problem: 0.5, model="old")
    concurrency_flags = ("--set", "student.concurrency=16")
    export_command = ("export", "--format", "rl", "--out", "export.jsonl", "--split", "all", *PASS_RATE_FLAGS)

    def read_export():
        factory.run_command(*export_command)
        return [json.loads(line) for line in (factory.directory / "export.jsonl").read_text().splitlines()]

    factory.run_command("run", "--student", old_student.url, "--rows", ROW_COUNT, *concurrency_flags)
    assert "funicular run --measure" in factory.run_command(*export_command, expected_exit_code=2).stderr
    stored_ids = {row["id"] for row in factory.read_rows()}

    old_student_at_new_url = factory.start_student(lambda problem: 0.5, model="old")
    factory.run_command("run", "--student", old_student_at_new_url.url, "--measure", *concurrency_flags)
    records = read_export()
    assert len(stored_ids & {record["id"] for record in records}) >= 0.7 * len(stored_ids)  # 98% in expectation
    assert {(record["checkpoint"], record["attempts"]) for record in records} == {("old", 16)}
    assert not factory.read_rows("checkpoints")

    adapter_directory = factory.directory / "adapter"
    adapter_directory.mkdir()
    (adapter_directory / "adapter_config.json").write_text('{"base_model_name_or_path": "old", "r": 16}')
    record_fake_checkpoint(factory.lake, "student-1", "old", path=adapter_directory)
    new_student = factory.start_student(lambda problem: 0.5, model="new")
    factory.run_command("run", "--student", new_student.url, "--rows", ROW_COUNT, *PASS_RATE_FLAGS, *concurrency_flags)
    assert {body["model"] for body in new_student.request_bodies} == {"new"}
    assert registry.get_active_checkpoint(factory.lake, "student") is None
    records = read_export()
    generated_ids = {record["id"] for record in records if record["agent"] != "seed"}
    assert len(generated_ids) >= ROW_COUNT and generated_ids & stored_ids
    assert {(record["checkpoint"], record["attempts"]) for record in records} == {("new", 8)}
    factory.assert_invariants()
