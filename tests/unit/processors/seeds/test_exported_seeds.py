"""An `sft` export that is ingested again keeps its statement, answer, solution and tests."""

from collections import Counter

import msgspec
import pytest

from funicular.schemas.problem import Domain, Problem
from funicular.training.exports.chats import ChatBuilder
from funicular.training.exports.formats import FORMATS
from funicular.training.exports.rows import ExportRow
from support.seed_files import read_path, write_json_lines

PROGRAM = "def triple(n):\n    return 3 * n\n"
CODE_FIELDS = {"domain": Domain.CODE, "tests": "assert triple(1) == 3\n"}
PROBLEMS = [
    Problem.create_seed("What is 6 times 7?", "42", solution="Add 7 six times.\nThe answer is 42."),
    Problem.create_seed("Write triple(n).", PROGRAM, **CODE_FIELDS),
    Problem.create_seed(
        "Write triple(n).", PROGRAM, solution=f"Multiply by 3.\n```python\n{PROGRAM}```", **CODE_FIELDS
    ),
]


@pytest.mark.parametrize("problem", PROBLEMS)
def test_exported_reply_is_read_as_solution(tmp_path, problem):
    labels = {"pass_rate": 0.5, "attempts": 2, "checkpoint": "base"}
    row = ExportRow(**msgspec.structs.asdict(problem), **labels)
    [(record, _)] = FORMATS["sft"].build_records([row], Counter(), ChatBuilder())
    [seed] = read_path(write_json_lines(tmp_path / "export.jsonl", [msgspec.to_builtins(record)]))
    assert (seed.id, seed.answer, seed.solution, seed.tests) == (
        problem.id,
        problem.answer,
        problem.solution,
        problem.tests,
    )
