"""Detection of problems whose answer can be guessed."""

import random
import time

import pytest

from funicular.processors.exact import operator_graphs
from funicular.schemas.problem import Agent, Subject
from funicular.training.exports.guessing import can_be_guessed


@pytest.mark.parametrize(
    ("statement", "answer"),
    [
        ("Is 91 prime?", r"\text{No}"),
        ("Can she afford it?", "Yes, she can."),
        ("Is the sum even or odd?", "odd"),
        ("Fill in the sign: 3 _ 4", "$<$"),
        ("What is 2 + 2?\n(A) 3\n(B) 4\n(C) 5", "4"),
        ("Enter P for a parabola and E for an ellipse.", r"\textbf{(E)}"),
        ("Mrs. Odell has 4 pens and Ravi has 2. Who has more?", "Mrs. Odell"),
        ("Which is larger, $\\frac{3}{4}$ or $\\frac{2}{3}$?", "\\frac{3}{4}"),
        ("Which is smaller: 0.5 or 0.45?", "0.45"),
    ],
)
def test_binary_option_or_named_answer_is_guessable(statement, answer):
    assert can_be_guessed(statement, answer)


@pytest.mark.parametrize(
    ("statement", "answer"),
    [
        ("Ravi has 4 pens and loses 2. How many are left?", "2"),
        ("Find the number which has 3 or more digits in 3 bases.", "3"),
        ("Simplify 2x - x.", "x"),
        ("What is the area of a circle of radius 1, in terms of $\\pi$?", "\\pi"),
        ("Solve x^2 = -1 over the reals.", "no solution"),
        ("Which month follows October?", "November"),
        ("Points A and B are 3 apart, as are B and C. Find the greatest AC.", "6"),
    ],
)
def test_open_ended_answer_is_not_guessable(statement, answer):
    assert not can_be_guessed(statement, answer)


@pytest.mark.parametrize(
    ("statement", "answer"),
    [
        ("Given that 44 ≤ m ≤ 48 and m has 4 divisors, determine m.", "46"),
        (r"Find the integer $n$, $0 \le n < 6$, with $n \equiv 100 \pmod{6}$.", "4"),
        (r"An integer $k$ has $k>10$ and $k\leq14$. What is the value of $k$ if it divides 39?", "13"),
        (r"Suppose $9 \ge t \ge 5$ and $2^t = 128$. Solve for $t$.", "t = 7"),
        ("Let $k$ be a whole number from 245 to 249. If 31 divides $k$, work out $k$.", "248"),
        ("The integer n is at least 20 and at most 24, and is prime. Find n.", "23"),
        ("Find the prime between 90 and 98.", "97"),
        ("How many socks are left? Give your answer as an integer from 0 to 3.", "2"),
        (r"If $p \in \{2, 3, 5\}$ and $p^2 = 2p + 3$, find $p$.", "3"),
        ("It is known that m is 6, 10 or 15. Find m if it is odd.", "15"),
        (r"Which of the following is largest: $\frac{3}{7}$, $\frac{4}{9}$, $\frac{5}{12}$?", r"\dfrac{4}{9}"),
        ("Which of the numbers 51, 57 and 59 is prime?", "59"),
        ("What is the remainder when $7^{50}$ is divided by 4?", "1"),
        (r"Compute $11^{20} \pmod{3}$.", "1"),
        ("What day of the week is 100 days after a Friday?", r"\text{Sunday}"),
    ],
)
def test_answer_restricted_to_few_values_is_guessable(statement, answer):
    assert can_be_guessed(statement, answer)


@pytest.mark.parametrize(
    ("statement", "answer"),
    [
        (r"Find the integer $n$, $0 \le n \le 999$, with $n \equiv 5^9 \pmod{1000}$.", "125"),
        (r"For $1 \le n \le 5$, let $a_n = 2n$. Find $a_2$.", "4"),
        (r"If $1 \le m \le 3$ and $1 \le n \le 3$ and $mn = 2$, find $m + n$.", "3"),
        (r"Find $n$ if $1 \le n - 40 \le 5$ or $0 \le n \le 2^{10}$, and $n^2 = 4$.", "2"),
        (r"Find the real $x$ with $0 \le x \le 3$ that maximises $x(4 - x)$.", "2"),
        (r"Find $x$ if $0 < x < 1$ and $4x^2 = 1$.", r"\frac{1}{2}"),
        ("Find the sum of the primes between 1 and 6.", "10"),
        ("What is the remainder when $7^{50}$ is divided by 1000?", "249"),
        ("Find the remainder when $x^3$ is divided by $2 + x$.", "-8"),
        ("What is the units digit of $7^{83}$?", "3"),
        ("Ida has 3, 4 and 5 pens in three boxes. What is the mean?", "4"),
        (r"Which of the numbers $1, 2, \ldots, 500$ has just two divisors and is even?", "2"),
    ],
)
def test_unrelated_bounds_and_lists_do_not_make_answer_guessable(statement, answer):
    assert not can_be_guessed(statement, answer)


def test_reverse_problems_solved_by_enumeration_are_guessable():
    rng = random.Random(0)
    seeds = (operator_graphs.compose(Subject.NUMBER_THEORY, 1.5, rng) for _ in range(60))
    children = [
        child
        for seed in seeds
        if (child := operator_graphs.OperatorGraphEngine().rewrite_problem(Agent.REVERSE, seed, rng))
    ]
    enumerated_children = [child for child in children if "in turn gives" in child.solution]
    assert len(enumerated_children) >= 5
    assert all(can_be_guessed(child.statement, child.answer) for child in enumerated_children)


@pytest.mark.parametrize("fragment", ["find the ", "which of ", "1 ≤ m ", "[asy]", "what is the remainder ", "answer "])
def test_long_repetitive_statement_is_checked_within_one_second(fragment):
    start = time.process_time()
    can_be_guessed((fragment * 20_000)[:20_000] + " Find m.", "1")
    assert time.process_time() - start < 1
