"""Contest problems in the whole factory: seeds, a scripted teacher's child, and the reward of their export."""

import json
import re

from funicular.client import reward
from funicular.infra.simulation.server import SimulatedServer
from funicular.infra.simulation.teacher import get_prompt_kind
from harness.teacher import ERROR_FREE_TEACHER
from support.contests import OTHER_SOLUTION, REFERENCE, SEED, build_reply

SEED_ROWS = (
    {"question": SEED.statement, "solutions": json.dumps([SEED.answer]), "input_output": SEED.tests},
    {"question": "Given a count of triangles, print how many corners they have.", "input_output": SEED.tests},
)


def solve_statement(statement):
    return f"Compute it directly.\n```python\n{OTHER_SOLUTION if 'largest' in statement else SEED.answer}\n```"


def rank_statements(prompt):
    """Rank the child slightly above its parent, which suits both `increase` and `diversify`."""
    statements = re.findall(r"<problem>\n(.*?)\n</problem>", prompt, re.DOTALL)
    ratings = {number: 0.6 if "largest" in statement else 0.5 for number, statement in enumerate(statements, 1)}
    order = " < ".join(str(number) for number in sorted(ratings, key=ratings.get))
    lines = "\n".join(f"{number} | {rating} | programming | loops" for number, rating in ratings.items())
    return f"<order>{order}</order>\n<ratings>\n{lines}\n</ratings>"


def generate_reply(messages, seed, index):
    replies = {
        None: solve_statement(messages[-1]["content"]),
        "write": build_reply(),
        "brute_force": f"<program>{REFERENCE}</program>",
        "solve": solve_statement(messages[-1]["content"]),
        "rank": rank_statements(messages[-1]["content"]),
        "solvable": "<verdict>solvable</verdict><confidence>1</confidence>",
    }
    return replies.get(get_prompt_kind(messages[0]["content"])) or ERROR_FREE_TEACHER.generate_reply(messages, seed)


def test_contest_seeds_get_a_verified_child_and_the_export_is_rewarded(factory):
    server = factory.enter_context(SimulatedServer(generate_reply))
    flags = ("--student", server.url, "--teacher", server.url, "--set=teaching.executed_lead=1", "--rows", 1)
    factory.run_command("run", factory.write_seeds(*SEED_ROWS), *flags)
    (child,) = factory.read_rows(where="depth > 0")
    assert (child["domain"], child["evidence"], child["answer"]) == ("code", "executed", REFERENCE)
    assert {attempt["verdict"] for attempt in factory.read_rows("attempts")} == {"correct"}

    factory.run_command("export", "--format", "rl", "--out", "rl.jsonl")
    rows = [json.loads(line) for line in (factory.directory / "rl.jsonl").read_text().splitlines()]
    assert child["tests"] in [row["tests"] for row in rows]
    for row in rows:
        completions = [solve_statement(row["prompt"][-1]["content"]), "```python\nprint(3)\n```"]
        assert reward(completions, [row["answer"]] * 2, tests=[row["tests"]] * 2) == [1.0, 0.0]
