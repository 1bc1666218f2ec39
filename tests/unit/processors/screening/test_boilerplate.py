"""Test that a holdout matches its copy when either has extra text, or empty subscripts and superscripts."""

import time
from itertools import permutations

import pytest

from funicular.processors.screening import Screen
from funicular.schemas.settings.screening import ScreeningSettings

PROBLEMS = [
    "What is the remainder of $3^{40}$ modulo 7?",
    r"Let $z$ have modulus 2. Find the maximum of \[|z + 3| + |z^2 - 1|.\]",
    "A printer uses 9 reams of paper a week, and a ream holds 480 sheets. How many sheets does it use in 5 weeks?",
]
# In each wrapper, "@" is replaced by a problem.
RECOGNISED_WRAPPERS = [
    "@\n$\\textbf{(A) }\\ 1 \\qquad \\textbf{(B) }\\ 2 \\qquad \\textbf{(C) }\\ 4$",
    "@ $\\mathrm{(A) \\ }1\\qquad \\mathrm{(B) \\ }2$",
    "@\nA. 12\nB. 15\nC. 18\nD. none of these\nAnswer with the letter.",
    "@ a) 4 b) 5 c) 6",
    "@\nOptions:\n1) 4\n2) 5\n3) 6",
    r"Put your final response in \boxed{}. @",
    "Work step by step. The last line of your response must hold the result.\n\n@\n\nKeep your answer short.",
    "@ Express your answer as an integer.",
    "@\n ~ first_user\n ~ second",
    "@ -solver2031",
    "@\n\n[i]Proposed by R. Okoye, Ghana[/i]",
    "(2031 Spring Cup, Problem 3) @ (Ghana)",
]
UNRECOGNISED_WRAPPERS = ["Be brief. Use no tools.\n\n@\n\nOnly a number is expected.", "@\n\nR. Okoye"]
OTHER_UNRECOGNISED_WRAPPERS = [
    "From the county final of 2031, senior division. @ Calculators are forbidden.",
    "[5 points] @ (K. L. Mensah)",
    "Our club discussed this at its autumn meeting. @ Write to the editor with any comments.",
]


def is_copy(statement, holdout):
    return Screen.from_holdouts([(holdout, "holdout")], ScreeningSettings()).find_holdout_match(statement) == "holdout"


@pytest.mark.parametrize("wrapper", RECOGNISED_WRAPPERS + UNRECOGNISED_WRAPPERS)
def test_copy_matches_when_one_side_has_extra_text(wrapper):
    for problem in PROBLEMS:
        assert is_copy(problem, wrapper.replace("@", problem))
        assert is_copy(wrapper.replace("@", problem), problem)


@pytest.mark.parametrize("wrapper", RECOGNISED_WRAPPERS)
def test_copy_matches_when_both_sides_have_different_extra_text(wrapper):
    for problem in PROBLEMS:
        assert is_copy(f"Here is a puzzle. {problem} Explain.", wrapper.replace("@", problem))


@pytest.mark.parametrize(
    ("first", "second"), list(permutations(UNRECOGNISED_WRAPPERS + OTHER_UNRECOGNISED_WRAPPERS, 2))
)
def test_copy_matches_when_both_sides_have_unrecognised_extra_text(first, second):
    for problem in PROBLEMS:
        assert is_copy(first.replace("@", problem), second.replace("@", problem))


def test_long_shared_instruction_is_not_a_match():
    instruction = "You are sitting a national contest, so work slowly and check each step before moving to the next. "
    statement, holdout = "How many primes are below 50?", "What is the largest odd divisor of 360?"
    assert not is_copy(instruction + statement, instruction + holdout)


@pytest.mark.parametrize("empty_group", ["_{}", "^{}", "^{}_{}", r"_{ }^{\,}", "{}"])
def test_empty_subscripts_and_superscripts_are_ignored(empty_group):
    plain_statement = "In triangle $PQR$, $PQ = 10$ and $QR = 17$. Find $h$."
    padded_statement = (
        f"In triangle $PQR{empty_group}$, $PQ{empty_group} = 10{empty_group}$ and $QR = 17$. Find $h{empty_group}$."
    )
    assert is_copy(plain_statement, padded_statement)
    assert is_copy(padded_statement, plain_statement)


def test_copy_matches_when_coordinate_signs_differ():
    assert is_copy("How far apart are $(1, -2)$ and $(3, 4)$?", "How far apart are $(5, 6)$ and $(-7, -8)$?")


@pytest.mark.parametrize("wrapper", [*RECOGNISED_WRAPPERS, RECOGNISED_WRAPPERS[6].replace("@", RECOGNISED_WRAPPERS[2])])
def test_shared_extra_text_is_not_a_match(wrapper):
    assert not is_copy(wrapper.replace("@", "What is 17 - 25?"), wrapper.replace("@", "What is 17 * 25?"))


@pytest.mark.parametrize(
    ("statement", "holdout"),
    [
        (
            "Which of these is true?\n(A) 9 is prime\n(B) 4 is odd",
            "Which of these is true?\n(A) Pi is rational\n(B) No square is negative",
        ),
        ("What is $3 * 4$?", "Define $a * b = a + 2b$. What is $3 * 4$?"),
        (
            "A bag has 4 red and 9 blue beads. Find the remainder when $N$ is divided by 1000.",
            "Count the tilings of a chessboard by dominoes. Find the remainder when $N$ is divided by 1000.",
        ),
        ("Solve for $x$.\n$x^2 = 9$", "Solve for $x$.\n$2x + 3 = 7$"),
        (
            "Find all $n < 50$ such that (a) $n$ is a cube, (b) $n$ is even.",
            "Find all $n < 50$ such that (a) $n + 2$ divides $n^3$, (b) $n^2$ has three digits.",
        ),
    ],
)
def test_problem_text_is_not_stripped_as_boilerplate(statement, holdout):
    assert not is_copy(statement, holdout)


@pytest.mark.parametrize("fragment", ["1. 2. ", "(A) ", "x (a) (b) ", "What? ", "\n", "your ", "(abc ", "-abc "])
def test_repetitive_holdout_is_indexed_within_one_second(fragment):
    start = time.process_time()
    Screen.from_holdouts([((fragment * 20_000)[:20_000], "holdout")], ScreeningSettings())
    assert time.process_time() - start < 1
