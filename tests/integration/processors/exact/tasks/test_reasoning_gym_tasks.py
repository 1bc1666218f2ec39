"""Runs only if the reasoning-gym extra is installed."""

import json

import pytest

from funicular.processors.exact.tasks.checking import check_response
from funicular.processors.exact.tasks.problems import generate_problems
from funicular.processors.exact.tasks.reasoning_gym_tasks import load_gym_tasks
from funicular.processors.exact.tasks.registry import find_task
from funicular.schemas.outcomes import Verdict

pytestmark = pytest.mark.skipif(not load_gym_tasks(), reason="reasoning-gym is not installed")


def create_problem(name):
    return next(generate_problems(find_task(name), 0, 1))


@pytest.mark.parametrize("name", load_gym_tasks())
def test_scorer_accepts_the_answer_and_never_executes_a_response(name, tmp_path):
    problem = create_problem(name)
    assert (problem.evidence, problem.solution) == ("reasoning-gym", None)
    assert check_response(problem.checker, rf"\boxed{{{problem.answer}}}") == Verdict.CORRECT
    marker_path = tmp_path / "marker"
    assert not find_task(name).check(json.loads(problem.checker)["parameters"], f"open({str(marker_path)!r}, 'w')")
    assert not marker_path.exists()


def test_latex_markup_is_removed_for_the_scorer():
    dice, sudoku = create_problem("gym_dice"), create_problem("gym_mini_sudoku")
    fraction = r"\frac{" + dice.answer.replace("/", "}{") + "}"
    matrix = r"\begin{matrix}" + sudoku.answer.replace(" ", " & ").replace("\n", r" \\ ") + r"\end{matrix}"
    assert check_response(dice.checker, rf"\boxed{{{fraction}}}") == Verdict.CORRECT
    assert check_response(sudoku.checker, rf"\boxed{{{matrix}}}") == Verdict.CORRECT
    assert check_response(sudoku.checker, f"The grid is:\n\n{sudoku.answer}") == Verdict.CORRECT


def test_generator_whose_scorer_evaluates_the_answer_is_unavailable():
    checker = create_problem("gym_dice").checker.replace("gym_dice", "gym_countdown")
    assert check_response(checker, r"\boxed{1}") == Verdict.UNKNOWN
