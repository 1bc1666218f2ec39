from msgspec.structs import replace

from funicular.schemas.problem import Domain, Problem
from funicular.training.reference_completion import build_reference_completion

PROBLEM = Problem.create_seed("?", "6", solution="Twice 3 is 2*3=<<2*3=6>>6 for 2 people.")


def test_calculator_annotations_are_removed_and_answer_is_appended():
    assert build_reference_completion(PROBLEM) == "Twice 3 is 2*3=6 for 2 people.\nThe answer is 6."


def test_solution_with_final_answer_is_unchanged():
    assert build_reference_completion(replace(PROBLEM, solution="So \\boxed{6}.")) == "So \\boxed{6}."


def test_problem_without_solution_has_no_completion():
    assert build_reference_completion(replace(PROBLEM, solution=None)) is None


def test_code_problem_uses_its_reference_program():
    assert build_reference_completion(Problem.create_seed("?", "x = 1", domain=Domain.CODE)) == "```python\nx = 1\n```"
