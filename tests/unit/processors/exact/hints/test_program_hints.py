import pytest

from funicular.processors.exact.hints import list_hints
from funicular.processors.text.derived_statements import split_hint
from funicular.schemas.problem import Domain, Problem
from support.worked_problems import create_hinted_row

PROGRAM = """\
def sum_squares(numbers):
    evens = [n for n in numbers if n % 2 == 0]
    total = 0
    for n in evens:
        total += n * n
    return total
"""
TESTS = "assert sum_squares([1, 2, 4]) == 20"


def create_code_seed(program=PROGRAM, solution=None):
    return Problem.create_seed("Write sum_squares.", program, tests=TESTS, solution=solution, domain=Domain.CODE)


def list_hint_texts(seed):
    return [split_hint(hint.statement)[1] for hint in list_hints(seed)]


def test_hints_are_closed_code_blocks_that_leave_logic_to_write():
    lines = PROGRAM.splitlines()
    assert list_hint_texts(create_code_seed()) == ["\n".join(["```python", *lines[:end], "```"]) for end in (2, 3)]


def test_child_keeps_the_program_and_the_tests():
    child = create_hinted_row(create_code_seed())
    assert (child.domain, child.answer, child.tests) == (Domain.CODE, PROGRAM, TESTS)
    assert PROGRAM in child.solution


def test_explanation_is_a_hint_until_it_quotes_the_program():
    explanation = "Keep the even numbers, and add up their squares."
    seed = create_code_seed(solution=f"{explanation} Use `total += n * n` in a loop.\n\n```python\n{PROGRAM}```")
    assert list_hint_texts(seed) == [explanation]


@pytest.mark.parametrize(
    "program",
    [
        "def sum_squares(numbers):\n    return sum(n * n for n in numbers if n % 2 == 0)\n",
        "def sum_squares(numbers):\n    total = sum(n * n for n in numbers)\n    return total\n",
        "def sum_squares(numbers):\n    return sum(numbers)\nassert sum_squares([1 + 1]) == 1 + 1\n",
    ],
)
def test_program_whose_logic_is_one_statement_has_no_hint(program):
    assert list_hints(create_code_seed(program)) == []
