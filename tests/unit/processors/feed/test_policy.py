from collections import Counter
from random import Random

import pytest

from funicular.processors.feed import FeedPolicy
from funicular.schemas.problem import Problem, Subject

GROUP_SIZE = 8


def create_problem(problem_id, **fields):
    return Problem(id=problem_id, root_id=problem_id, statement=problem_id, answer="1", **fields)


def create_task_problems(tasks, complexity_count=25, count=300):
    return [
        create_problem(f"{task}-{complexity}-{index}", task=task, complexity=complexity)
        for task in tasks
        for complexity in range(complexity_count)
        for index in range(count)
    ]


def create_policy(problems, **arguments):
    policy = FeedPolicy(random_seed=0, **arguments)
    for problem in problems:
        policy.add_problem(problem)
    return policy


def run_steps(policy, problems, get_pass_probability, steps):
    """Return the problem and pass count of each group, for batches of 32."""
    problems_by_id, rng, groups = {problem.id: problem for problem in problems}, Random(0), []
    for step in steps:
        for problem in map(problems_by_id.get, policy.select_problems(32)):
            pass_count = rng.binomialvariate(GROUP_SIZE, get_pass_probability(problem))
            policy.record_group(problem.id, pass_count, GROUP_SIZE, step)
            groups.append((problem, pass_count))
    return groups


def create_student(frontiers):
    return lambda problem: 1 / (1 + ((problem.complexity + 1) / (frontiers[problem.task] + 1)) ** 6)


def compute_unequal_share(groups):
    return sum(0 < pass_count < GROUP_SIZE for _, pass_count in groups) / len(groups)


def test_selection_follows_each_task_through_improvement_and_regression():
    problems = create_task_problems("ab")
    policy = create_policy(problems)
    for phase, frontiers in enumerate(({"a": 3, "b": 12}, {"a": 20, "b": 12}, {"a": 5, "b": 2})):
        groups = run_steps(policy, problems, create_student(frontiers), range(30 * phase, 30 * phase + 30))[-320:]
        assert compute_unequal_share(groups) > 0.8
        assert min(Counter(problem.task for problem, _ in groups).values()) > 100


def test_mastered_complexities_are_reviewed():
    problems = create_task_problems("a")
    groups = run_steps(create_policy(problems), problems, create_student({"a": 20}), range(40))[-640:]
    assert 0.005 < sum(problem.complexity < 10 for problem, _ in groups) / len(groups) < 0.1


def test_selection_finds_the_reachable_problems_of_an_unrated_data_set():
    problems = [create_problem(str(index), subject=list(Subject)[index % 3]) for index in range(1000)]
    groups = run_steps(create_policy(problems), problems, lambda row: 0.5 * (int(row.id) % 5 == 0), range(80))[-640:]
    assert compute_unequal_share(groups) > 0.7
    assert len({problem.id for problem, _ in groups}) > 125


def test_a_leased_problem_is_selected_again_only_after_its_release_or_report():
    policy = create_policy(map(create_problem, "abc"))
    assert sorted(policy.select_problems(5)) == ["a", "b", "c"]
    assert policy.select_problems(5) == []
    policy.release_problems(["a", "a", "unknown"])
    policy.record_group("b", 0, 0, step=1)
    assert sorted(policy.select_problems(5)) == ["a", "b"]


def test_rollouts_of_one_step_form_one_group():
    problems = create_task_problems("a", 6, 20)
    whole, split = create_policy(problems), create_policy(problems)
    for problem in problems[::2]:
        pass_count = GROUP_SIZE - problem.complexity
        whole.record_group(problem.id, pass_count, GROUP_SIZE, step=3)
        for index in range(GROUP_SIZE):
            split.record_group(problem.id, index < pass_count, 1, step=3)
    selected = [Counter(id.split("-")[1] for id in policy.select_problems(20)) for policy in (whole, split)]
    assert (selected[0] - selected[1]).total() <= 3


def test_a_passed_problem_is_evicted_before_those_with_unequal_rewards():
    policy = FeedPolicy(capacity=4)
    pass_rates = {"a": 0.5, "b": 0.5, "c": 0.5, "d": 1, "e": None}
    assert [policy.add_problem(create_problem(name), rate) for name, rate in pass_rates.items()] == [None] * 4 + ["d"]


def test_a_new_lease_starts_a_new_group_even_if_the_step_is_unchanged():
    policy = FeedPolicy(capacity=2)
    policy.add_problem(create_problem("a"))
    for pass_count in (4, GROUP_SIZE):
        policy.record_group(*policy.select_problems(1), pass_count, GROUP_SIZE, step=0)
    policy.release_problems(policy.select_problems(1))  # ends the cooldown
    policy.add_problem(create_problem("b"))
    assert policy.add_problem(create_problem("c")) == "a"  # as a passed problem


def test_pass_count_above_attempt_count_is_rejected():
    with pytest.raises(ValueError, match="pass_count is 9"):
        FeedPolicy().record_group("a", 9, 8, step=0)


def test_random_operations_agree_with_a_reference_model():
    rng, policy, known_ids, leased_ids = Random(0), FeedPolicy(capacity=20, random_seed=0), set(), set()
    for step in range(2000):
        problem_id = str(rng.randrange(40))
        match rng.randrange(6):
            case 0 | 1:
                problem = create_problem(problem_id, task="a", complexity=int(problem_id) % 4)
                known_ids.add(problem_id)
                known_ids.discard(policy.add_problem(problem, rng.choice([None, 0, 0.5, 1])))
            case 2:
                policy.remove_problems([problem_id])
                known_ids.discard(problem_id)
                leased_ids.discard(problem_id)
            case 3:
                policy.record_group(problem_id, rng.randrange(3), 2, step // 50)
                leased_ids.discard(problem_id)
            case 4:
                policy.release_problems(sorted(leased_ids)[:3])
                leased_ids.difference_update(sorted(leased_ids)[:3])
            case _:
                selected_ids = policy.select_problems(3)
                assert len(set(selected_ids)) == min(3, len(known_ids - leased_ids))
                assert known_ids - leased_ids >= set(selected_ids)
                leased_ids.update(selected_ids)
        assert len(policy) == len(known_ids) <= 20
        assert policy.available_count == len(known_ids - leased_ids)
