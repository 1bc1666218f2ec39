"""The rounds of the benchmark of teacher's tasks, with a scripted model instead of the files' readers."""

import json
import re

from teacher_tasks import parse_arguments, run_round

from funicular.processors.teacher.tasks import samples
from funicular.schemas.protocols import Message
from harness.simulated_tasks import TaskModel, compute_answer

PLANT_REPLY = "<bug>One term too few.</bug><old>count = n // d</old><new>count = (n - 1) // d</new>"


async def run_until_finished(*arguments):
    """Answer the pending prompts after each round, and return the roles of each round."""
    args, model, rounds = parse_arguments(list(map(str, arguments))), TaskModel(), []
    while await run_round(args):
        paths = sorted((args.directory / args.action).glob("pending/*/prompts.txt"))
        rounds.append([path.parent.name for path in paths])
        for path in paths:
            header, *parts = re.split(r"=== prompt (\w+) ===\n", path.read_text())
            system_message, replies = Message("system", header.partition("[system]\n")[2]), []
            for prompt_id, prompt in zip(parts[::2], parts[1::2], strict=True):
                messages = [system_message, Message("user", prompt.strip())]
                reply = PLANT_REPLY if path.parent.name == "plant" else model.generate_reply(messages, 0, 0)
                replies.append(f"=== reply {prompt_id} ===\n{reply}\n")
            path.with_name("replies.txt").write_text("".join(replies))
    return rounds


async def test_each_trial_takes_two_rounds(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(samples, "_SAMPLES_PER_COMPLEXITY", 8)
    monkeypatch.setattr(samples, "MAX_COMPLEXITY", 3)
    seed_path = tmp_path / "seeds.jsonl"
    seed_path.write_text(json.dumps({"problem": "Find the tenth prime number.", "answer": 29, "level": 5}))
    assert await run_until_finished("write", tmp_path, f"{seed_path}:1:5", "--rows", 5) == [
        ["direct_write", "task"],
        ["brute_force", "direct_rank", "direct_solvable", "direct_solve", "efficient", "review", "solve"],
    ]
    output = capsys.readouterr().out
    assert "Admitted 1 of 1 tasks" in output
    assert "times a task's row" in output
    rows = [json.loads(line) for line in (tmp_path / "audit" / "key.jsonl").read_text().splitlines()]
    assert [int(row["answer"]) == compute_answer(row["statement"]) for row in rows] == [True] * 5

    assert await run_until_finished("plant", tmp_path, "--variants", 1) == [
        ["plant"],
        ["brute_force_1", "efficient_1", "review_1", "solve_1"],
    ]
    assert "Caught 1 of 1" in capsys.readouterr().out
