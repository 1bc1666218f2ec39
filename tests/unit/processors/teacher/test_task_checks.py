from fractions import Fraction

import pytest

from funicular.processors.exact.tasks.protocol import Instance
from funicular.processors.teacher.tasks.execution import run_solver
from funicular.processors.teacher.tasks.instance_checks import check_arithmetic, check_instance
from funicular.processors.teacher.tasks.wording import extract_phrases, select_examples
from funicular.processors.teacher.tasks.writing import parse_draft
from funicular.schemas.problem import Subject
from harness.simulated_tasks import format_task_reply
from support.inline_sandbox import InlineSandbox


@pytest.mark.parametrize(
    ("step", "answer", "is_valid"),
    [
        (r"So $N \equiv 42 \pmod{10^{3}}$.", 42, True),
        (r"The sum is $- \frac{3}{4}$.", Fraction(-3, 4), True),
        (r"There are $\binom{50}{2} = 1{,}225$ pairs.", 1225, True),
        (r"Modulo 7, $3 \cdot 4 = 5 \pmod 7$, which gives 5.", 5, True),
        ("The sum is $-5$.", 5, False),
        ("The sum is $41 + 1 = 43$.", 42, False),
        (r"The sum is $6 \cdot 8 = 42$.", 42, False),
        ("The ratio is 1/0.", 1, False),
        ("That is all.", 0, False),
    ],
)
def test_worked_solution_must_reach_the_answer(step, answer, is_valid):
    instance = Instance(statement="Find the value of the sum.", answer=answer, steps=[step])
    assert ((check_instance(instance) or check_arithmetic(instance)) is None) == is_valid


def test_examples_cover_a_rare_wording_and_an_omitted_clause():
    common = [f"Count the odd primes below ${limit}$." for limit in range(10, 40)]
    rare = ["Count the primes below $7$.", "Count the odd primes up to $9$."]
    assert set(select_examples(common[:1], common + rare)) == {common[0], *rare}
    assert extract_phrases(*common) == extract_phrases(common[0])


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("<program>None.</program>", "no_rewrite"),
        ("I would rather not.", "malformed"),
        (format_task_reply().replace("0.5, 3", "3"), "malformed"),
        (format_task_reply().replace("0.5, 3", "3, 3"), "trivial_task"),
    ],
)
def test_unusable_reply_is_rejected(reply, reason):
    assert parse_draft(reply, Subject.OTHER).reason == reason


def test_name_is_valid_and_depends_on_the_program():
    reply = format_task_reply().replace("Multiple sums", "../'; Größe")
    first, second = (parse_draft(text, Subject.OTHER) for text in (reply, reply.replace("200", "300")))
    assert first.name != second.name
    assert first.name.startswith("teacher_gr_e_")


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("6 / 2", 3),
        ("1 / 3", "program_failed"),
        ("3**40 / 1", "program_failed"),
        ("__import__('absent')", "unverified"),
    ],
)
async def test_a_rounded_float_or_a_sandbox_fault_is_not_an_answer(expression, expected):
    result = await run_solver(f"def solve(statement): return {expression}", "", InlineSandbox())
    assert getattr(result, "reason", result) == expected
