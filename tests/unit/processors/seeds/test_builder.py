"""Test how the answer, solution, level and validity of a row are interpreted."""

import json

import pytest

from funicular.cli.seed_files import SeedFiles
from funicular.schemas.records import BadRow
from funicular.schemas.settings.seeds import SeedSettings
from support.seed_files import get_answers, write_json_lines

QUESTION = "What is 6 times 7?"
VALID_ROW = {"question": QUESTION, "answer": "42"}
OPTIONS = ["40", "42", "44"]
PROGRAM = "def triple(n):\n    return 3 * n\n"
CODE_ROW = {"prompt": "Write triple(n).", "code": PROGRAM}
IO_CASES = {"inputs": ["1\n"], "outputs": ["3\n"]}


@pytest.mark.parametrize(
    ("statement", "cell", "expected"),
    [
        (QUESTION, [2, 0, 2], "2, 0, 2"),
        (QUESTION, [7, 7], "7, 7"),
        (QUESTION, ["2", "0", "2"], "2, 0, 2"),
        (QUESTION, ["2", "3"], "2, 3"),
        ("Give the diagonal as a list.", ["7", "7"], "7, 7"),
        (QUESTION, ["42", "42"], "42"),
        (QUESTION, ["45^\\circ", "45^{\\circ}"], "45^\\circ"),
        (QUESTION, ["\\frac{2}{5}", "0.4", "2/5"], "\\frac{2}{5}"),
        (QUESTION, ["2\\sqrt{3}", "\\sqrt{12}"], "2\\sqrt{3}"),
        (QUESTION, ["\\frac{1}{23}", "\\frac{12}{3}"], "\\frac{1}{23}, \\frac{12}{3}"),
        (QUESTION, "['2' '3']", "2, 3"),
        (QUESTION, "9 (The answer is not unique).", "9"),
        (QUESTION, "y=2x \\text{ (the answer is not unique)}", "y=2x"),
        (QUESTION, "\\text{Therefore, the answer is: } [1, 3).", "[1, 3)"),
        (QUESTION, "The answer is 9.", "9"),
        (QUESTION, "9 (the answer is rounded)", "9 (the answer is rounded)"),
        (QUESTION, [[1, 0], [0, 1.5]], "[[1, 0], [0, 1.5]]"),
        (QUESTION, [["42"]], "42"),
        (QUESTION, "b'42'", "b'42'"),
        (QUESTION, "{}", "{}"),
        (QUESTION, "(n, a)", "(n, a)"),
        ("Is it true, false or unknown?", "Unknown", "Unknown"),
        ("Which of the points A and B is higher?", "B", "B"),
        (QUESTION, "none", "none"),
        (QUESTION, "undefined", "undefined"),
    ],
)
def test_answer_cells_are_normalized(tmp_path, statement, cell, expected):
    path = write_json_lines(tmp_path / "rows.jsonl", [{"question": statement, "answer": cell}])
    [seed] = SeedFiles([str(path)], SeedSettings())
    assert (seed.answer, seed.solution) == (expected, None)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        *(({"answer": text}, "placeholder") for text in ("notfound", "n/a", "NaN", "#DIV/0!", "#N/A", "NULL", "-")),
        *(({"answer": text}, "placeholder") for text in ("Unknown", "[]", "(missing)", "$\\boxed{}$", "[N/A].")),
        *(({"answer": text}, "placeholder") for text in ("NOT_FOUND", "no_answer", "See explanation", "N.A")),
        ({"answer": "B"}, "no options were found"),
        ({"choices": OPTIONS, "answer": [0, 2]}, "several indexes"),
        ({"answer": "Proof"}, "proof problem"),
        ({"answer": "**Proof.**"}, "proof problem"),
        ({"answer": [["1", "2"], ["3"]]}, "nested list"),
        ({"choices": "40 42 44", "answer": "C"}, "no label C"),
        ({"choices": "A) 40 B) 42", "answer": 1}, "no label 1"),
        ({"answer": None, "solution": "So \\boxed{\\text{proof}}"}, "proof problem"),
        ({"question_type": "proof"}, "proof problem"),
        ({"problem_is_valid": "Incomplete"}, "problem_is_valid is 'Incomplete'"),
        ({"metadata": {"is_valid": False}}, "flags it as invalid"),
        ({"answer": None, "solution": "\\boxed{41}", "is_correct": False}, "as incorrect"),
        ({"correct": False}, "as incorrect in column 'correct'"),
        ({"answer": [1, None]}, "missing item"),
        ({"answer": None, "solution": "<think>Perhaps \\boxed{41}, but"}, "no answer"),
        ({"image": {"bytes": None, "path": "a.png"}}, "needs the image"),
        ({"images": ["a.png"]}, "needs the image"),
        ({"question": "Find x. ![](https://example.com/a)"}, "image file"),
        ({"question": "<img_12> Find x."}, "image file"),
        ({"question": "Find x in the diagram below."}, "refers to a figure"),
        ({"question": "Total"}, "summary row"),
        ({"question": "17"}, "only the number"),
        ({"choices": OPTIONS, "answer": "E"}, "not one of the 3 options"),
        ({"answer": None, "solution": "print(3*int(input()))"}, "standard input"),
        ({"input_output": json.dumps({"inputs": ["1"], "outputs": []})}, "1 inputs but 0 outputs"),
        ({"input_output": json.dumps({"inputs": [], "outputs": []})}, "no test cases"),
        ({"input_output": ""}, "needs tests"),
        ({"public_tests": IO_CASES, "private_test_cases": "eJxrYJ0qyAABPUDMAB"}, "a pickle is never loaded"),
        ({"question": "If there are several paths, print any of them.", "tests": IO_CASES}, "no `checker`"),
        ({"question": "This is an interactive problem.", "tests": IO_CASES}, "interactive"),
        ({"ability": "code"}, "code problem"),
        (CODE_ROW | {"test": "import numpy as np\nassert np.isclose(triple(1), 3)"}, "import numpy"),
    ],
)
def test_unusable_rows_are_skipped_with_their_cause(read_rows, fields, cause):
    bad_row, seed = read_rows(VALID_ROW | fields, VALID_ROW)
    assert isinstance(bad_row, BadRow)
    assert cause in bad_row.cause
    assert seed.answer == "42"


@pytest.mark.parametrize(
    "fields",
    [
        {"problem_is_valid": "Yes", "question_type": "math-word-problem", "image": None, "images": []},
        {"has_image": False, "context": "nan", "passage": None, "table": None, "options": None},
        {"explanation": "solutions/17.txt"},
        {"solution": "It is \\boxed{41}.", "is_correct": False},
        {"a": 6, "b": 7, "c": 42},
    ],
)
def test_empty_or_unrelated_columns_are_ignored(read_rows, fields):
    [seed] = read_rows(VALID_ROW | fields)
    assert (seed.statement, seed.answer, seed.solution) == (QUESTION, "42", None)


def test_bytes_literals_are_decoded(read_rows):
    [seed] = read_rows({"question": str(f"{QUESTION}\n".encode()), "answer": str(b"42\n")})
    assert (seed.statement, seed.answer) == (QUESTION, "42")


def test_numeric_answer_column_has_priority_over_answer_with_steps(read_rows):
    rows = [{"question": QUESTION, "answer": answer, "answer_number": 42} for answer in (None, "Multiply 6 by 7.")]
    assert [(seed.answer, seed.solution) for seed in read_rows(*rows)] == [("42", None), ("42", "Multiply 6 by 7.")]


def test_solution_is_read_from_chat_messages(read_rows):
    reply = "It is \\boxed{42}."
    [seed] = read_rows({"prompt": QUESTION, "completion": [{"role": "assistant", "content": reply}]})
    assert (seed.answer, seed.solution) == ("42", reply)


def test_label_is_fallback_answer_unless_it_conflicts_with_answers(read_rows):
    def read_answers(*pairs):
        return get_answers(
            read_rows(*({"question": QUESTION, "answer": answer, "label": label} for answer, label in pairs))
        )

    assert read_answers((None, "42"), ("7", None)) == ["42", "7"]
    assert read_answers((None, "algebra"), ("7", "geometry")) == [None, "7"]


def test_reasoning_is_ignored_for_answer_and_dropped_if_oversized(read_rows):
    tagged_response = (
        "<|begin_of_thought|>\\boxed{9}?<|end_of_thought|><|begin_of_solution|>\\boxed{42}<|end_of_solution|>"
    )
    solution_with_program = "```python\ndef f():\n    return 42\nprint(f())\n```\nSo \\boxed{42}."
    seeds = read_rows(
        {"question": QUESTION, "response": tagged_response},
        {"question": QUESTION, "solution": solution_with_program},
        VALID_ROW | {"r1_solution_1": "Hm.</think>It is \\boxed{42}."},
        VALID_ROW | {"r1_solution_1": "Hm. " * 30_000 + "</think>It is \\boxed{42}."},
    )
    assert get_answers(seeds) == ["42"] * 4
    assert [seed.solution for seed in seeds[2:]] == ["Hm.</think>It is \\boxed{42}.", "It is \\boxed{42}."]


def test_the_level_scale_ignores_row_order_and_skipped_rows(read_rows):
    rows = [VALID_ROW | {"level": 3}] * 300
    assert read_rows(*rows, VALID_ROW | {"level": 8})[0].level == 3
    assert read_rows({"question": "Total", "answer": "99", "level": 8}, *rows)[1].level == 2


def test_holdout_does_not_require_usable_answer(read_rows):
    row = {"question_title": "T", "question_content": QUESTION, "public_test_cases": json.dumps([IO_CASES])}
    rows = [row | {"private_test_cases": "x" * 5_000_000}, row | {"image": "a.png", "problem_is_valid": "No"}]
    assert [seed.statement for seed in read_rows(*rows, need_answer=False)] == [QUESTION] * 2


def test_many_skipped_rows_are_counted_by_cause(tmp_path, caplog):
    path = write_json_lines(tmp_path / "rows.jsonl", [VALID_ROW, *[VALID_ROW | {"answer": "proof"}] * 60])
    assert len(list(SeedFiles([str(path)], SeedSettings()))) == 1
    assert "60: a proof problem" in caplog.text
