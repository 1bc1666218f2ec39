"""Test the detection of duplicates, near duplicates and excess instances of a template."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from funicular.processors.screening import Screen
from funicular.schemas.outcomes import RejectionReason
from funicular.schemas.problem import Engine, Problem
from funicular.schemas.settings.screening import ScreeningSettings

ROOT = Problem.create_seed("Root", "0")
WORD_PROBLEM = "Nadia bakes 24 rolls. She sells 9 rolls at the market and gives 3 to a friend. How many rolls are left?"


def create_child(statement, answer="12", origin=None):
    return ROOT.create_child("diversify", Engine.EXACT, statement, answer, origin=origin or statement)


def get_second_rejection_reason(first, second):
    screen = Screen(ScreeningSettings())
    assert screen.check_problem(create_child(*first)) is None
    rejection = screen.check_problem(create_child(*second))
    return rejection and rejection.reason


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (WORD_PROBLEM, WORD_PROBLEM.upper()),
        (WORD_PROBLEM, WORD_PROBLEM.replace(".", "").replace("?", "!").replace(" ", "  ")),
        (r"Find $\dfrac{x^{2}}{3} \times \left(1,\!000\right)$.", r"find \(\frac{x^2}{3}\cdot(1000)\)"),
        (r"Compute $\frac12 + 2^3$.", r"Compute $\frac{1}{2}\,+\,2³$"),
        ("What is 7 − 2 × 3?", "What is 7-2*3"),
    ],
)
def test_statements_differing_in_typography_are_duplicates(first, second):
    assert get_second_rejection_reason([first], [second]) == RejectionReason.DUPLICATE


@pytest.mark.parametrize(
    "paraphrase",
    [
        WORD_PROBLEM.replace("Nadia", "Omar").replace("She", "He"),
        WORD_PROBLEM.replace("24", "twenty-four").replace("9", "nine"),
        WORD_PROBLEM.replace("How many rolls are left?", "Find the number of rolls that remain."),
        "Please solve: " + WORD_PROBLEM,
        "After baking 24 rolls, Nadia gives 3 to a friend and sells 9 at the market. How many rolls are left?",
    ],
)
def test_paraphrase_is_near_duplicate(paraphrase):
    assert get_second_rejection_reason([WORD_PROBLEM], [paraphrase, "12.0"]) == RejectionReason.NEAR_DUPLICATE


@pytest.mark.parametrize(
    ("statement", "answer"),
    [
        (
            "Nadia bakes some rolls. She sells 9 rolls at the market and gives 3 to a friend. 12 are left. How many?",
            "24",
        ),
        (WORD_PROBLEM.replace("How", "Then she eats 2. How"), "10"),
        (WORD_PROBLEM.replace("How", "She bakes 5 more and sells 5 more. How"), "12"),
        (WORD_PROBLEM.replace(" and gives 3 to a friend", ""), "15"),
        (WORD_PROBLEM.replace("24", "25").replace("9", "10"), "12"),
        (WORD_PROBLEM.replace("are left", "are sold"), "9"),
        ("A tank holds 24 litres. First 9 litres drain away, then 3 evaporate. How much water remains?", "12"),
    ],
)
def test_child_with_other_numbers_answer_or_context_is_accepted(statement, answer):
    assert get_second_rejection_reason([WORD_PROBLEM], [statement, answer]) is None


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("What is the sum of 2 and 2?", "What is the product of 2 and 2?"),
        ("Find the gcd of 6 and 6.", "Find the lcm of 6 and 6."),
        ("Find the area of a square of side 4.", "Find the perimeter of a square of side 4."),
        ("What is 2+2?", "What is 2*2?"),
        ("What is 2!?", "What is 2?"),
        ("Round 1.5.", "Round 15."),
        ("Add 1, 23.", "Add 12, 3."),
        ("Compute 2³.", "Compute 23."),
        ("Find f'(0) for f(x) = 3x^2 + 2x^3.", "Find f'(0) for f(x) = 2x^2 + 3x^3."),
        ("Find f'(0) for f(x) = x^2.", "Find f(0) for f(x) = x^2."),
    ],
)
def test_different_problem_with_same_answer_is_accepted(first, second):
    assert get_second_rejection_reason([first], [second]) is None


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("The radii are r = 2 and R = 3. Find r.", "The radii are r = 2 and R = 3. Find R."),
        ("Compute 2^{1+2}.", "Compute 2^{1}+2."),
        ("Find the length of (5, -2).", "Find the length of (5 - 2)."),
        ("Let x = 2 and y = 3. Find max(x, y).", "Let x = 2 and y = 3. Find max(xy)."),
    ],
)
def test_mathematically_significant_typography_is_preserved(first, second):
    assert get_second_rejection_reason([first, "2"], [second, "3"]) is None


def test_redelivered_problem_is_accepted_and_counted_once():
    screen = Screen(ScreeningSettings(template_cap=2))
    first = create_child("Add 1 and 2.", "3")
    assert [screen.check_problem(first) for _ in range(3)] == [None] * 3
    rejection = screen.check_problem(replace(first, origin="another request"))
    assert rejection.reason == RejectionReason.DUPLICATE
    assert first.id[:12] in rejection.detail
    assert screen.check_problem(create_child("Add 3 and 4.", "7")) is None
    assert screen.check_problem(create_child("Add five and 6.", "11")).reason == RejectionReason.TEMPLATE_CAP
    assert screen.check_problem(first) is None


def test_template_cap_ignores_seeds():
    screen = Screen(ScreeningSettings(template_cap=1))
    assert not any(screen.check_problem(Problem.create_seed(f"Add {n} and 2.", str(n + 2))) for n in range(10))
    assert screen.check_problem(create_child("Add 50 and 2.", "52")) is None


def test_add_problem_rebuilds_screen_state():
    screen = Screen(ScreeningSettings(template_cap=2))
    row = create_child(WORD_PROBLEM)
    for _ in range(2):
        screen.add_problem(row.id, row.origin, row.statement, row.parent_id, row.answer)
    assert screen.check_problem(row) is None
    assert screen.check_problem(create_child(WORD_PROBLEM.lower())).reason == RejectionReason.DUPLICATE
    assert screen.check_problem(create_child("Solve: " + WORD_PROBLEM)).reason == RejectionReason.NEAR_DUPLICATE
    assert screen.check_problem(create_child(WORD_PROBLEM.replace("24", "30"), "18")) is None
    assert (
        screen.check_problem(create_child(WORD_PROBLEM.replace("24", "31"), "19")).reason
        == RejectionReason.TEMPLATE_CAP
    )


def test_oversized_problem_is_rejected():
    screen = Screen(ScreeningSettings())
    assert screen.check_problem(create_child("x" * 20_001)).reason == RejectionReason.TOO_LARGE
    assert (
        screen.check_problem(replace(create_child(WORD_PROBLEM), solution="x" * 100_001)).reason
        == RejectionReason.TOO_LARGE
    )
    assert screen.check_problem(create_child(WORD_PROBLEM)) is None


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(min_size=1) | st.text("\\{}$,.-!' 12ax²½\n", min_size=1), st.text())
def test_arbitrary_text_is_screened_consistently(statement, answer):
    screen = Screen(ScreeningSettings())
    assert screen.check_problem(create_child(statement, answer, "one")) is None
    assert screen.check_problem(create_child(statement, answer, "two")).reason == RejectionReason.DUPLICATE
    screen.add_holdout(statement, "holdout")
    assert screen.find_holdout_match(statement) == screen.find_holdout_match(f" {statement}\n")
