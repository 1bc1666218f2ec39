from random import Random

import pytest

from funicular.processors.exact.hints import list_hints, write_hint
from funicular.processors.exact.hints.leaks import LeakDetector
from funicular.processors.grader import grade
from funicular.processors.text.derived_statements import split_hint
from funicular.schemas.outcomes import Rejection, RejectionReason, Verdict
from funicular.schemas.problem import Agent, Evidence, Problem
from support.worked_problems import create_composed_row, create_hinted_row, create_worked_seed

STATEMENT = "Find the value."
STEPS = [
    f"Step {letter} gives {value} + 100 = {value + 100}."
    for letter, value in zip("ABCDEFGH", range(100, 900, 100), strict=True)
]
LONG_SEED = Problem.create_seed(STATEMENT, "901", solution="\n".join([*STEPS, "So 900 + 1 = 901.\n#### 901"]))


def list_hint_texts(solution, answer, statement=STATEMENT):
    seed = Problem.create_seed(statement, answer, solution=solution)
    return [split_hint(hint.statement)[1] for hint in list_hints(seed)]


@pytest.mark.parametrize(
    ("answer", "step"),
    [
        ("1200", "They have 1,200 left."),
        ("1200", r"They have $1,\!200$ left."),
        ("24", "There are twenty-four ways."),
        ("24", "There are $4!$ ways."),
        ("24", "She has 6 x 4 pens."),
        ("24", r"The count is \[\binom{4}{2} \cdot 4.\]"),
        ("5", "It is the fifth term."),
        ("-5", "The magnitude is 5."),
        ("0.75", "It is 3/4 of the whole."),
        ("0.75", "It is three-quarters of the whole."),
        (r"\frac{3}{4}", r"So $p = \frac68$."),
        (r"\frac{3}{4}", "So the chance is 75%."),
        (r"2\sqrt{2}", r"So $d = \sqrt{8}$."),
        (r"2\sqrt{2}", "So the distance is about 2.83."),
        ("x^2 - 1", "So $f(x) = (x - 1)(x + 1)$."),
        ("3 + 4i", "So $z = 4i + 3$."),
        ("(2, 7)", "So $a = 2$ and $b = 7$."),
        ("3, 8", "One root is $x = 8$."),
        (r"\text{ellipse}", "The curve is an Ellipse."),
        ("9", r"So it is $\boxed{n}$."),
    ],
)
def test_answer_is_detected_in_any_notation(answer, step):
    assert LeakDetector(STATEMENT, answer).reveals_answer(step)


@pytest.mark.parametrize(
    ("statement", "answer", "step", "expected"),
    [
        ("What percent is left?", "25", "So 0.25 is left.", True),
        ("Find x to the nearest integer.", "13", "So x is 12.96.", True),
        ("Which is it? (A) 12 (B) 15 (C) 18", "B", "So it is 15.", True),
        ("Which is it? (A) 12 (B) 15 (C) 18", "B", "It is not 12.", False),
        (STATEMENT, "24", "There are 124 pens, and 2.4 kg of ink.", False),
        (STATEMENT, "(2, 7)", "So $a = 2$.", False),
        (r"Compute $3! \cdot 4$.", "24", r"In $3! \cdot 4$, the factorial comes first.", False),
    ],
)
def test_detection_uses_the_statement(statement, answer, step, expected):
    assert LeakDetector(statement, answer).reveals_answer(step) is expected


def test_hint_stops_before_the_step_that_reaches_the_answer():
    solution = "Mr. Li pays $5 * 3 = $15 for tea.\nWith $2 of tax he pays $15 + $2 = $17.\nCheck: 17 - 2 = 15.\n#### 17"
    assert list_hint_texts(solution, "17") == ["Mr. Li pays $5 * 3 = $15 for tea."]


def test_hint_that_leaves_only_the_conclusion_is_refused():
    assert list_hint_texts(r"The primes are 11, 13, 17 and 19. So the well-known count is $\boxed{4}$.", "4") == []


def test_cut_inside_latex_closes_the_environment():
    solution = r"We have \begin{align*} 3x + 4 &= 25 \\ 3x &= 21 \\ x &= 21/3 = \boxed{7}. \end{align*}"
    assert list_hint_texts(solution, "7")[-1] == "We have \\begin{align*} 3x + 4 &= 25 \\\\ 3x &= 21\n\\end{align*}"
    solution = r"Subtracting 4 gives $3x = 21,$ so $x = 21/3 = \boxed{7}.$"
    assert list_hint_texts(solution, "7") == ["Subtracting 4 gives $3x = 21.$"]


def test_child_keeps_the_answer_and_the_whole_solution_and_is_easier():
    seed = create_worked_seed(0)
    child = create_hinted_row(seed)
    assert split_hint(child.statement) == (seed.statement, "The farm has 14 * 6 = 84 melons.")
    assert (child.answer, child.solution, child.strategy) == (seed.answer, seed.solution, "hint")
    assert child.evidence == Evidence.DERIVED
    assert child.hint_fraction == len("The farm has 14 * 6 = 84 melons.") / len(seed.solution)
    assert child.difficulty < seed.difficulty


@pytest.mark.parametrize("required_step_count", range(1, len(STEPS) + 1))
def test_lineage_finds_the_shortest_sufficient_hint_without_repeating_a_row(required_step_count):
    problem, step_counts = LONG_SEED, [0]
    while True:
        agent = Agent.INCREASE if step_counts[-1] >= required_step_count else Agent.REDUCE
        child = write_hint(agent, problem, Random(required_step_count))
        if isinstance(child, Rejection):
            break
        assert (child.hint_fraction > (problem.hint_fraction or 0)) == (agent == Agent.REDUCE)
        problem = child
        step_counts.append(child.statement.count("Step "))
    assert len(set(step_counts)) == len(step_counts) <= 6
    assert {required_step_count - 1, required_step_count} <= set(step_counts)


def test_composed_row_gets_a_hint_from_its_joined_solution():
    child = create_hinted_row(create_composed_row(create_worked_seed(0), create_worked_seed(5)))
    assert split_hint(child.statement)[1].startswith("Problem 1. The farm has 14 * 6 = 84 melons.")
    assert child.component_ids is None
    assert child.dependency_ids == (create_worked_seed(5).id,)


def test_units_and_options_in_a_hint_do_not_affect_grading():
    solution = "Try (A) 30 and (B) 60. How many minutes is that? It is 90 + 30 minutes, or 120 / 60 = 2 hours."
    seed = Problem.create_seed("How many hours does it take?", "2", solution=solution)
    assert grade("2", "It takes 120 minutes.", list_hints(seed)[-1].statement) == grade(
        "2", "It takes 120 minutes.", seed.statement
    )
    assert grade("2", "It takes 2 minutes.", list_hints(seed)[-1].statement) == Verdict.WRONG


@pytest.mark.parametrize("solution", [None, "3 + 4 = 7."])
def test_problem_with_no_safe_prefix_is_refused(solution):
    rejection = write_hint(Agent.REDUCE, Problem.create_seed(STATEMENT, "7", solution=solution), Random(0))
    assert rejection.reason == RejectionReason.NO_REWRITE
