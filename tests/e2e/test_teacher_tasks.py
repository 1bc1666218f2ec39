"""A task that a scripted teacher writes, in the whole factory, on real Kafka and Delta."""

import json
import signal
import threading

from harness.factory import wait_until
from harness.simulated_tasks import TaskModel, compute_answer, format_task_reply, solve_statement

SEED = {"problem": "Find the tenth prime number.", "answer": 29}
TASK_ROWS = "task IS NOT NULL"


def test_task_is_admitted_steered_generated_and_withdrawn(factory):
    is_refuting = threading.Event()
    model = TaskModel(
        task=lambda prompt: format_task_reply() if SEED["problem"] in prompt else "<program>none</program>",
        solve=lambda statement: r"\boxed{1}" if is_refuting.is_set() else solve_statement(statement),
    )
    server = factory.start_student(
        lambda problem: float(problem.get("complexity", 0) < 6), respond_as_teacher=model.generate_reply
    )
    flags = ("--student", server.url, "--teacher", server.url, "--set=teacher.concurrency=1")
    flags += ("--set=teaching.task_share=1", "--set=teaching.task_rows=25", "--set=teaching.task_check_share=1")
    process = factory.start_command("run", factory.write_seeds(SEED), *flags)
    wait_until(lambda: len(factory.read_rows(where=TASK_ROWS)) >= 20, timeout=240)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 0

    (task,) = factory.read_rows("tasks")
    rows = factory.read_rows(where=TASK_ROWS)
    assert len(rows) <= 25
    assert {(row["task"], row["evidence"]) for row in rows} == {(task["name"], "cross_checked")}
    assert all(int(row["answer"]) == compute_answer(row["statement"]) for row in rows)
    assert max(row["complexity"] for row in rows) > 3
    (diagnosis,) = factory.read_rows("diagnoses", f"problem_id = '{task['problem_id']}'")
    call_counts = {usage["role"]: usage["calls"] for usage in diagnosis["usage"] if usage["role"] != "student"}
    assert call_counts == {"teacher": 1, "solver": 5, "judge": 1}

    listed_task = json.loads(factory.run_command("tasks", "--json").stdout.splitlines()[-1])
    assert (listed_task["name"], listed_task["source"]) == (task["name"], "teacher")
    output = factory.run_command("generate", "teacher", "--complexity", 9, "--count", 3).stdout
    generated_rows = [json.loads(line) for line in output.splitlines()]
    assert [int(row["answer"]) for row in generated_rows] == [
        compute_answer(row["statement"]) for row in generated_rows
    ]
    assert len(generated_rows) == 3

    # The seeds of `--tasks` and of a generated file are withdrawn with the task, like its other rows.
    is_refuting.set()
    process = factory.start_command("run", factory.write_seeds(*generated_rows), "--tasks", task["name"], *flags)
    wait_until(lambda: factory.read_rows("reviews") and not factory.read_rows(where=TASK_ROWS))
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 0
    assert not factory.read_rows(where="statement LIKE '%positive multiples%'")
    assert "answered 1" in factory.read_rows("reviews")[0]["note"]
    assert "withdrawn" in factory.run_command("generate", task["name"], expected_exit_code=2).stderr
    factory.assert_invariants()
