"""A simulated model teacher in the whole factory, on real Kafka and Delta."""

import json

from funicular.infra.simulation.encoding import count_tokens
from funicular.infra.simulation.ledger_problems import has_correct_label
from funicular.infra.simulation.server import SimulatedServer
from funicular.infra.simulation.teacher import SimulatedTeacher
from funicular.schemas.problem import Problem
from harness.factory import STARTER_SEEDS_DIRECTORY, wait_until

TEACHER_ONLY_SEEDS = [  # without a worked solution, so the exact engine cannot rewrite them
    {"problem": f"Find the {word} prime number.", "answer": answer}
    for word, answer in (("tenth", 29), ("fourth", 7), ("ninth", 23), ("sixth", 13))
]


def count_served_tokens(server):
    messages = (message for body in server.request_bodies for message in body["messages"])
    return server.token_count + sum(count_tokens(message["content"]) for message in messages)


def test_teacher_problems_are_verified_ranked_and_chained(factory):
    server = factory.start_student(lambda problem: 0.6, respond_as_teacher=SimulatedTeacher().generate_reply)
    seed_file = factory.write_seeds(*TEACHER_ONLY_SEEDS)
    factory.run_command("run", seed_file, "--student", server.url, "--teacher", server.url, "--rows", 60)
    children = factory.read_rows(where="depth > 0")
    assert {row["engine"] for row in children} == {"model"}
    assert {row["evidence"] for row in children} == {"executed"}
    assert {row["agent"] for row in children} == {"reduce", "reverse", "increase", "diversify"}
    assert sum(not has_correct_label(Problem.create_seed(row["statement"], row["answer"])) for row in children) <= 2
    assert any(len(row["chain"]) >= 2 for row in children)
    assert {"unsolvable", "program_failed"} <= {row["reason"] for row in factory.read_rows("rejects")}
    usages = json.loads(factory.run_command("status", "--json").stdout)["usage"]
    assert {usage["role"] for usage in usages} == {"student", "teacher", "solver", "judge", "ranker"}
    factory.assert_invariants()


def test_retry_verifies_unverified_problems_with_another_judge(factory):
    teacher = SimulatedTeacher(mislabel_rate=0, ill_posed_rate=0, solver_accuracy=1)
    server = factory.start_student(respond_as_teacher=teacher.generate_reply)
    weak_judge = factory.enter_context(SimulatedServer(lambda *_: "I cannot decide."))
    seed_file = factory.write_seeds(TEACHER_ONLY_SEEDS[0])
    model_flags = ("--student", server.url, "--teacher", server.url, "--judge", weak_judge.url)
    factory.run_command("run", seed_file, *model_flags, "--rows", 3, expected_exit_code=1)
    unverified_ids = {row["problem_id"] for row in factory.read_rows("rejects", "reason = 'unverified'")}
    assert unverified_ids and not factory.count_generated_rows()

    assert f"verified {len(unverified_ids)}" in factory.run_command("retry", "--judge", server.url).stderr
    assert "Checked 0" in factory.run_command("retry", "--judge", server.url).stderr
    factory.run_command("run", "--rows", 1)
    assert {row["id"] for row in factory.read_rows(where="depth > 0")} <= unverified_ids
    factory.assert_invariants()


def test_hung_teacher_does_not_block_exact_rows(factory):
    teacher = factory.enter_context(SimulatedServer())
    teacher.inject_fault("hang")
    # These seeds have no solution to parse, so they wait for the hung ranker.
    blocked_seeds = [{"problem": f"What is the {n}th prime?", "answer": 1} for n in range(4, 12)]
    seed_files = (factory.write_seeds(*blocked_seeds), STARTER_SEEDS_DIRECTORY / "word_problems.jsonl")
    student = factory.start_student(lambda problem: 0.5)
    model_flags = ("--student", student.url, "--teacher", teacher.url, "--set", "student.concurrency=4")
    factory.start_command("run", *seed_files, *model_flags)
    wait_until(lambda: factory.count_generated_rows() >= 60)
    assert teacher.in_flight
    assert {row["engine"] for row in factory.read_rows(where="depth > 0")} == {"exact"}


def test_teacher_without_valid_output_is_reported_and_throttled(factory):
    teacher = factory.enter_context(SimulatedServer(lambda *_: "I would rather not."))
    student = factory.start_student(lambda problem: 0.5)
    result = factory.run_command("run", "--student", student.url, "--teacher", teacher.url, "--rows", 400)
    assert "were all rejected: malformed" in result.stderr
    assert len(factory.read_rows("rejects", "engine = 'model'")) < 60
    assert {row["engine"] for row in factory.read_rows(where="depth > 0")} == {"exact"}


def test_preview_prints_verified_children_of_teacher(factory):
    teacher = factory.enter_context(
        SimulatedServer(SimulatedTeacher(mislabel_rate=0, ill_posed_rate=0, solver_accuracy=1).generate_reply)
    )
    seed_file = factory.write_seeds(*TEACHER_ONLY_SEEDS)
    result = factory.run_command("preview", "increase", seed_file, "--limit", 3, "--teacher", teacher.url)
    children = [json.loads(line) for line in result.stdout.splitlines()]
    assert len(children) == 3
    assert f"Yield 100%. Spent {count_served_tokens(teacher):,} tokens" in result.stderr
    assert "set teacher.prompt_price, teacher.completion_price" in result.stderr
    assert {(child["engine"], child["evidence"], child["depth"]) for child in children} == {("model", "executed", 1)}
