from funicular.schemas.problem import Problem
from funicular.training.student import group_by_token_budget


def create_problem(solution="The answer is 7.", **fields):
    return Problem.create_seed("What is 3 + 4?", "7", solution=solution, **fields)


def test_problems_get_smallest_sufficient_budget_in_ascending_order():
    oversized_problem, long_problem, short_problem = (
        create_problem(reasoning_tokens=token_count) for token_count in (9000, 200, 100)
    )
    problem_without_solution, problem_with_solution = create_problem(solution=None), create_problem()
    groups = group_by_token_budget(
        [oversized_problem, long_problem, short_problem, problem_without_solution, problem_with_solution],
        (4096, 256, 1024),
    )
    assert list(groups.items()) == [
        (256, [short_problem, problem_with_solution]),
        (1024, [long_problem]),
        (4096, [oversized_problem, problem_without_solution]),
    ]


def test_reasoning_student_is_not_limited_by_length_of_written_solution():
    written_problem, unreasoned_problem = create_problem(), create_problem(reasoning_tokens=100)
    reasoned_problem = create_problem(reasoning="Add them.", reasoning_tokens=3000)
    groups = group_by_token_budget([written_problem, unreasoned_problem, reasoned_problem], (8192, 32_768), True)
    assert groups == {8192: [reasoned_problem], 32_768: [written_problem, unreasoned_problem]}
