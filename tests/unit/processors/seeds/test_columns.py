"""Test that the columns of common data set layouts are assigned to the right roles."""

import csv

import msgspec
import pytest

from funicular.schemas.errors import UserError
from funicular.schemas.problem import Domain, Engine, Problem, Subject
from funicular.schemas.records import BadRow
from funicular.streams.operations.seed_loading import read_seeds

QUESTION = "What is 6 times 7?"
STEPS = "It is 6*7 = <<6*7=42>>42."
BOXED_SOLUTION = r"Multiply to get $\boxed{42}$."
USER_TURN = {"role": "user", "content": QUESTION}


@pytest.mark.parametrize(
    ("row", "solution"),
    [
        ({"question": QUESTION, "answer": STEPS + "\n#### 42"}, STEPS),
        ({"Problem": QUESTION, "Solution": BOXED_SOLUTION}, BOXED_SOLUTION),
        ({"problem": QUESTION, "answer": BOXED_SOLUTION}, BOXED_SOLUTION),
        ({"problem": QUESTION, "answer": r"$\boxed{42}$"}, None),
        ({"problem": QUESTION, "solution": "42"}, None),
        ({"problem": QUESTION, "solution": BOXED_SOLUTION, "correct": True}, BOXED_SOLUTION),
        (
            {"question": QUESTION, "final_answer": ["42"], "solution": [BOXED_SOLUTION, "Another."], "context": None},
            BOXED_SOLUTION,
        ),
        ({"body": "What is", "question": "6 times 7?", "answer": 42, "formula": "6*7=42"}, "6*7=42"),
        ({"query": QUESTION, "response": "Multiply them. The answer is: 42"}, "Multiply them. The answer is: 42"),
        ({"instruction": QUESTION, "input": "", "output": BOXED_SOLUTION}, BOXED_SOLUTION),
        (
            {
                "messages": [
                    {"role": "system", "content": "Hi"},
                    USER_TURN,
                    {"role": "assistant", "content": BOXED_SOLUTION},
                ]
            },
            BOXED_SOLUTION,
        ),
        ({"messages": [{"role": "user", "content": [{"type": "text", "text": QUESTION}]}], "answer": "42"}, None),
        ({"conversations": [{"from": "human", "value": QUESTION}, {"from": "gpt", "value": "42"}]}, None),
        ({"question": QUESTION, "answer": "42", "level": [1], "type": [{"a": 1}], "test": True, "code": "A1"}, None),
        (
            {
                "prompt": [
                    USER_TURN
                    | {"content": QUESTION + ' Let\'s think step by step and output the final answer after "####".'}
                ],
                "reward_model": {"style": "rule", "ground_truth": "42"},
                "extra_info": {"answer": STEPS + "\n#### 42"},
            },
            STEPS,
        ),
    ],
)
def test_common_maths_layouts_give_same_seed(read_rows, row, solution):
    [seed] = read_rows(row)
    assert (seed.statement, seed.answer, seed.solution, seed.domain) == (QUESTION, "42", solution, Domain.MATH)
    assert (seed.level, seed.difficulty) == (None, None)


def test_a_solution_keeps_a_final_line_that_contradicts_the_answer(read_rows):
    [seed] = read_rows({"problem": QUESTION, "answer": "41", "solution": STEPS + "\n#### 42"})
    assert seed.solution.endswith("#### 42")


def test_boxed_answer_keeps_nested_braces(read_rows):
    assert read_rows({"problem": QUESTION, "solution": r"So \boxed{\{\frac{1}{2}\}}."})[0].answer == r"\{\frac{1}{2}\}"


def test_options_are_appended_to_statement(read_rows):
    [seed] = read_rows({"question": QUESTION, "options": ["40", "42"], "correct": "B"})
    assert (seed.statement, seed.answer) == (QUESTION + "\n(A) 40\n(B) 42", "B")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"problem": QUESTION, "solution": r"Either \boxed{2} or \boxed{3}."}, "no answer"),
        ({"problem": QUESTION, "answer": "We have 6 * 7 = 42. So there are 42."}, "no final answer marked"),
        ({"problem": QUESTION, "choices": ["40", "42"], "answer": 1}, "--option-index"),
        ({"problem": "x" * 20_001, "answer": "1"}, "over the limit"),
        ({"messages": [USER_TURN, {"role": "assistant", "content": "42"}, USER_TURN]}, "several user turns"),
        ({"prompt": QUESTION, "code": "def f():\n    return 42"}, "needs tests"),
        ({"prompt": QUESTION, "code": "def f(:", "tests": "assert f()"}, "not valid Python"),
        ({"prompt": QUESTION, "code": "f = 1", "tests": "def check(f):\n    assert f"}, "entry_point"),
        ({"prompt": QUESTION, "code": "f = 1", "tests": "def verify():\n    assert f"}, "never run"),
    ],
)
def test_ambiguous_or_invalid_row_is_reported_with_cause(read_rows, row, cause):
    bad_row, seed = read_rows(row, {"question": QUESTION, "answer": "42"})
    assert isinstance(bad_row, BadRow)
    assert cause in bad_row.cause
    assert seed.answer == "42"


def test_surrogates_and_nul_characters_are_replaced(read_rows):
    assert read_rows({"question": "a\ud800b\x00", "answer": "1"})[0].statement == "a\ufffdb\ufffd"


def test_column_settings_override_detection(read_rows):
    row = {"Frage": QUESTION, "question": "no", "x": {"y": "42"}, "answer": "no"}
    [seed] = read_rows(row, statement_column="frage", answer_column="x.y")
    assert (seed.statement, seed.answer) == (QUESTION, "42")
    with pytest.raises(UserError, match=r"no column 'weg', which --solution-column names.*'Frage'"):
        read_rows(row, solution_column="weg")


def test_levels_are_mapped_from_the_files_scale(read_rows):
    def read_levels(column, *values, **settings):
        return [
            seed.level for seed in read_rows(*({"q": QUESTION, "a": 1, column: value} for value in values), **settings)
        ]

    assert read_levels("level", "Level 1", 5, "Level ?", 1500) == [1, 4, None, None]
    assert read_levels("level", 5, 8) == [5, 8]
    assert read_levels("level", 5, level_scale="ten") == [5]
    assert read_levels("difficulty", 4.5, 5, "hard") == [5, 5, None]


@pytest.mark.parametrize(
    ("label", "subject"),
    [
        ("Counting & Probability", Subject.COUNTING_AND_PROBABILITY),
        ("Combinatorics", Subject.COUNTING_AND_PROBABILITY),
        (["Mathematics -> Algebra -> Prealgebra -> Integers"], Subject.PREALGEBRA),
        ("Cookery", Subject.OTHER),
        *((subject.value, subject) for subject in Subject if subject != Subject.PROGRAMMING),
    ],
)
def test_subject_labels_are_mapped(read_rows, label, subject):
    assert read_rows({"question": QUESTION, "answer": 1, "subject": label})[0].subject == subject


STUB_ROW = {
    "prompt": 'import math\n\n\ndef root(n):\n    """The whole square root."""\n',
    "canonical_solution": "    return math.isqrt(n)\n",
    "test": "def check(candidate):\n    assert candidate(10) == 3\n",
    "entry_point": "root",
}
ASSERTIONS_ROW = {
    "text": "Write a function for the whole square root.",
    "code": "def root(n):\r\n    return int(n ** 0.5)",
    "test_imports": ["import math"],
    "test_list": ["assert root(10) == 3", "assert root(99) == math.isqrt(99)"],
}
TEST_FUNCTIONS_ROW = {
    "question": "Write a function for the whole square root.",
    "solution": "Here:\n```python\ndef root(n):\n    return int(n ** 0.5)\n```",
    "tests": "def test_root():\n    assert root(10) == 3",
}
COMPLETE_PROGRAM_ROW = STUB_ROW | {"canonical_solution": "def root(n):\n    return math.isqrt(n)\n"}


@pytest.mark.parametrize("row", [STUB_ROW, ASSERTIONS_ROW, TEST_FUNCTIONS_ROW, COMPLETE_PROGRAM_ROW])
def test_code_seed_tests_pass_reference_and_fail_wrong_program(read_rows, row):
    [seed] = read_rows(row)
    assert (seed.domain, seed.subject) == (Domain.CODE, Subject.PROGRAMMING)
    assert "root(" in seed.statement
    exec(seed.answer + "\n" + seed.tests, {})
    with pytest.raises(AssertionError):
        exec("def root(n): return n\n" + seed.tests, {})


def test_list_cells_are_parsed_from_csv(tmp_path, read_rows):
    with open(tmp_path / "a.csv", "w", newline="") as file:
        csv.writer(file).writerows([ASSERTIONS_ROW.keys(), ASSERTIONS_ROW.values()])
    [seed], [expected] = read_seeds(str(tmp_path / "a.csv")), read_rows(ASSERTIONS_ROW)
    assert (seed.statement, seed.tests) == (expected.statement, expected.tests)


def test_exported_rows_keep_fields_and_root_id(read_rows):
    parent = Problem.create_seed("Parent", "1", subject=Subject.GEOMETRY, skills=("area",))
    maths_problem = parent.create_child(
        "reduce", Engine.EXACT, QUESTION, "42", solution=BOXED_SOLUTION, graph='{"a": 1}'
    ).with_difficulty(0.4)
    code_problem = Problem.create_seed(
        "Write f.", "def f():\n    return 1\n", tests="assert f()\n", domain=Domain.CODE
    ).with_difficulty(5)
    seeds = read_rows(*msgspec.to_builtins([maths_problem, code_problem]))
    for seed, row in zip(seeds, [maths_problem, code_problem], strict=True):
        for field in ("id", "answer", "solution", "tests", "domain", "skills", "graph", "difficulty"):
            assert getattr(seed, field) == getattr(row, field)
        assert (seed.parent_id, seed.root_id) == (None, row.root_id)
    assert seeds[0].subject == Subject.GEOMETRY
