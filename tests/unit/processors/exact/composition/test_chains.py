import re
from fractions import Fraction
from random import Random

import pytest
from msgspec.structs import replace

from funicular.processors.exact.composition import ComponentPool, can_compose, compose_problems
from funicular.processors.exact.composition.answers import NumericAnswer, read_link_answer
from funicular.processors.exact.composition.links import describe_link, find_link
from funicular.processors.grader import grade
from funicular.processors.text.boxes import find_box_contents
from funicular.processors.text.derived_statements import split_problems
from funicular.schemas.outcomes import RejectionReason, Verdict
from funicular.schemas.problem import Agent, Evidence, Problem
from support.rows import create_child
from support.worked_problems import create_composed_row, create_hinted_row, create_worked_seed

SEEDS = [create_worked_seed(number) for number in range(3, 30) if number != 8]


def evaluate_link(sentence, answer):
    """Compute the variable that `sentence` defines from the previous `answer`, by reading only its words."""
    constants = [int(number) for number in re.findall(r"\d+", sentence)]
    if sentence.startswith("Multiply"):
        return answer * constants[0] + (constants[1] if " add " in sentence else -constants[1])
    if re.search("times|multiplied", sentence):
        return answer * constants[0]
    return answer - sum(constants) if re.search("less|minus", sentence) else answer + sum(constants)


def solve_chain(statement):
    """Solve a chain of `create_worked_seed` problems from its statement."""
    answer = None
    for problem in split_problems(statement):
        link, _, text = problem.partition("A farm has ")
        values = re.match(r"(\w+) crates with (\w+) melons in each crate. It sells (\w+)", text).groups()
        assert sum(not value.isdigit() for value in values) == (answer is not None)
        crates, size, sold = (int(value) if value.isdigit() else evaluate_link(link, answer) for value in values)
        answer = crates * size - sold
    return answer


def test_link_gives_the_value_for_the_answer_only_and_never_shows_it():
    rng = Random(0)
    for _ in range(500):
        answer, value = Fraction(rng.choice([-1, 1]) * rng.randint(2, 60), rng.choice([1, 1, 4, 7])), rng.randint(3, 40)
        if link := find_link(answer, value):
            sentence = describe_link(link, NumericAnswer(answer), "N", rng)
            assert evaluate_link(sentence, answer) == value != evaluate_link(sentence, answer + 1)
            assert str(value) not in re.findall(r"\d+", sentence)
            assert evaluate_link(sentence, answer + Fraction(1, answer.denominator)) == value + 1


def test_chain_of_any_length_solves_to_its_label_and_gets_harder():
    problem = SEEDS[0]
    for length, component in enumerate(SEEDS[1:20], 2):
        child = create_composed_row(problem, component)
        assert child.component_ids == tuple(seed.id for seed in SEEDS[:length])
        assert solve_chain(child.statement) == int(child.answer) == int(component.answer)
        assert find_box_contents(child.solution) == [child.answer]
        assert all(seed.solution in child.solution for seed in SEEDS[:length])
        assert child.difficulty > problem.difficulty
        problem = child
    assert grade(problem.answer, problem.solution, problem.statement) == Verdict.CORRECT


def test_parent_with_no_numeric_answer_comes_last():
    parent = Problem.create_seed(
        "A circle has radius 15. Find its area.", r"225\pi", solution=r"$15^2\pi = \boxed{225\pi}$"
    )
    child = create_composed_row(parent, SEEDS[0], SEEDS[1])
    assert (child.component_ids, child.answer) == ((SEEDS[1].id, SEEDS[0].id, parent.id), parent.answer)


def test_child_has_the_weakest_evidence_and_no_solution_if_a_component_has_none():
    child = create_composed_row(SEEDS[0], replace(SEEDS[1], solution=None, evidence=Evidence.CONSENSUS))
    assert (child.solution, child.evidence) == (None, Evidence.CONSENSUS)


@pytest.mark.parametrize(
    ("statement", "answer", "expected"),
    [
        ("Find the cost.", r"\$1,\!200.50", NumericAnswer(Fraction(2401, 2))),
        ("Find x.", r"-\dfrac23", NumericAnswer(Fraction(-2, 3))),
        ("Find the angle.", r"40^\circ", NumericAnswer(Fraction(40), "degrees")),
        ("What percent is red?", "25", NumericAnswer(Fraction(25), "percent")),
        ("What is the percentage of red pens?", "25", NumericAnswer(Fraction(25), "percent")),
        ("If it is late by the same percentage, what distance does it cover?", "25", None),
        ("If the percentage of red pens is 30%, how many pens are red?", "25", None),
        ("It takes an hour and 30 minutes. How many minutes is that?", "90", NumericAnswer(Fraction(90))),
        ("It takes an hour and 30 minutes. How long is that?", "90", None),
        ("A rod is 2 feet and 3 inches. Find its length.", "27", None),
        ("A stamp costs 35 cents. How much do 700 stamps cost?", "245", None),
        ("Write 5 in base 2.", "101", None),
        ("Find the inverse of 3 modulo 7.", "5", None),
        ("Which is it? (A) 12 (B) 15", "15", None),
        ("Find x.", "0", None),
        ("Find x.", r"2\sqrt{3}", None),
    ],
)
def test_only_an_unambiguous_number_feeds_the_next_problem(statement, answer, expected):
    assert read_link_answer(statement, answer) == expected


@pytest.mark.parametrize(
    "problem",
    [
        create_hinted_row(SEEDS[0]),
        replace(SEEDS[0], checker="{}"),
        Problem.create_seed("Bo has 15 pens. Al has 3 times more pens than Bo. How many has Al?", "45"),
        Problem.create_seed("Is the product of 15 and itself odd?", "yes"),
    ],
)
def test_unsuitable_problem_is_not_composed(problem):
    assert not can_compose(problem)
    assert compose_problems(Agent.INCREASE, problem, SEEDS[1:3], Random(0)).reason == RejectionReason.NO_REWRITE


def test_pool_offers_only_passed_rows_of_other_families_in_the_same_split():
    test_ids = {seed.id for seed in SEEDS[:5]}
    parent, failed_seed, withdrawn_seed = SEEDS[:3]
    pool = ComponentPool(test_ids.__contains__)
    for problem in (*SEEDS, replace(create_child(parent), answer="15")):
        pool.update_problem(problem, has_passed=True)
    pool.update_problem(failed_seed, has_passed=False)
    pool.remove_problems({withdrawn_seed.id})
    for random_seed in range(10):
        assert set(pool.sample_components(parent, random_seed)) == set(SEEDS[3:5])
        assert test_ids.isdisjoint(problem.id for problem in pool.sample_components(SEEDS[5], random_seed))
    assert pool.sample_components(create_composed_row(parent, SEEDS[3]), 0) == (SEEDS[4],)


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        ("Problem 1: \\boxed{86}\nProblem 2: \\boxed{92}", Verdict.CORRECT),
        ("1. \\boxed{92}\n2. \\boxed{86}", Verdict.WRONG),
        ("\\boxed{86}\nor \\boxed{92}", Verdict.WRONG),
    ],
)
def test_box_for_each_problem_is_graded_by_the_last_one(response, expected):
    child = create_composed_row(SEEDS[0], SEEDS[1])
    assert grade(child.answer, response, child.statement) == expected
