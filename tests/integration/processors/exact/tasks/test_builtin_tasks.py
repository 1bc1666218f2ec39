"""Checks that every built-in task must pass. `-k NAME` or `-k SUBJECT` selects tasks.

TASK_SEEDS=20 checks that many seeds per complexity, in place of two.
"""

import os
import re
from fractions import Fraction
from functools import cache
from importlib import import_module
from pathlib import Path
from random import Random

import pytest

from funicular.processors.exact.tasks import discovery
from funicular.processors.exact.tasks.constructions import parse_integers
from funicular.processors.exact.tasks.discovery import list_builtin_tasks, load_builtin_task
from funicular.processors.exact.tasks.formatting import format_number
from funicular.processors.exact.tasks.sampling import format_answer, format_solution, sample_instance, sample_inverse
from funicular.processors.grader import compare, final_answer, grade
from funicular.schemas.outcomes import Verdict
from harness.task_quality import MAX_GUESS_RATE, MIN_GUESS_COMPLEXITY, compute_guess_rate

SEED_COUNT = int(os.environ.get("TASK_SEEDS", 2))
COMPLEXITIES = (0, 1, 2, 3, 4, 5, 6, 8, 10, 12, 20)
GUESS_SAMPLE_COUNT = 50
# Unresolved choices, Python values, and signs that a formatting function would have merged.
TEXT_FAULT = re.compile(r"\[\[|\bNone\b(?! of)|Fraction\(|\+ -|- -|[\x00-\x09\x0b-\x1f]|(?<![.,])\.\.(?![.,])")

get_instance = cache(lambda name, complexity, seed: sample_instance(load_builtin_task(name), complexity, seed))


@pytest.fixture(params=list_builtin_tasks(), ids=lambda name: f"{list_builtin_tasks()[name]}-{name}")
def task(request):
    return load_builtin_task(request.param)


def list_instances(task, max_complexity=20, seed_count=SEED_COUNT):
    return [
        get_instance(task.name, complexity, seed)
        for complexity in COMPLEXITIES
        if complexity <= max_complexity
        for seed in range(seed_count)
    ]


def list_inverses(task, instances):
    return [inverse for seed, instance in enumerate(instances) if (inverse := sample_inverse(task, instance, seed))]


def assert_same_answer(expected, instance):
    if isinstance(expected, float):  # a numerical oracle, for an answer with roots or pi
        assert evaluate_answer(instance) == pytest.approx(expected, rel=1e-7, abs=1e-9), instance
    elif isinstance(instance.answer, int | Fraction) and isinstance(expected, int | Fraction):
        assert instance.answer == expected, instance
    else:
        assert compare(format_number(expected), format_answer(instance)) == Verdict.CORRECT, (expected, instance)


def evaluate_answer(instance):
    """Evaluate a sum of terms with fractions, square roots and pi."""
    if not isinstance(instance.answer, str):
        return float(instance.answer)
    text = re.sub(r"\\left|\\right|\s", "", instance.answer).replace(r"\cdot", "*").replace("^", "**")
    text = text.replace("}{", ")/(").replace(r"\frac", "").replace("\\", "").replace("{", "(").replace("}", ")")
    text = re.sub(r"(?:(?<=[\d)])|(?<=pi))(?=[(sp])", "*", text)
    return eval(text, {"sqrt": lambda value: value**0.5, "pi": 3.141592653589793})  # our own text, never a model's


def mutate_values(values, rng):
    index, other_index = rng.randrange(len(values)), rng.randrange(len(values))
    swapped = list(values)
    swapped[index], swapped[other_index] = values[other_index], values[index]
    replacements = (values[index] + 1, values[index] - 1, values[other_index], 0, -values[index])
    replaced = [[*values[:index], value, *values[index + 1 :]] for value in replacements]
    return [swapped, *replaced, values[::-1], values[1:], [*values, values[0]], [0] * len(values), [1] * len(values)]


def test_answers_agree_with_the_oracle(task):
    oracle = import_module(f"support.task_oracles.{task.subject}.{task.name}")
    assert oracle.MAX_COMPLEXITY >= 3
    instances = list_instances(task, oracle.MAX_COMPLEXITY)
    for instance in instances:
        if task.check is None:
            assert_same_answer(oracle.compute_answer(**instance.parameters), instance)
            continue
        values = parse_integers(format_answer(instance))
        assert oracle.is_valid(values, **instance.parameters), instance
        assert not task.check(instance.parameters, "impossible")
        for mutation in mutate_values(values, Random(instance.statement)):
            is_accepted = task.check(instance.parameters, ", ".join(map(str, mutation)))
            assert is_accepted == bool(oracle.is_valid(mutation, **instance.parameters)), (mutation, instance)
    if task.invert:
        inverses = list_inverses(task, instances)
        assert inverses
        for inverse in inverses:
            (expected,) = oracle.list_inverse_answers(**inverse.parameters)
            assert_same_answer(expected, inverse)


def test_solutions_are_well_formed_and_reach_the_answer(task):
    instances = list_instances(task, seed_count=SEED_COUNT // 2)
    for instance in instances + list_inverses(task, instances[::2]):
        assert instance.steps, instance
        for text in (instance.statement, *instance.steps):
            assert not TEXT_FAULT.search(text), text
            assert text.replace(r"\$", "").count("$") % 2 == 0, text
        assert not any("\n" in step or r"\boxed" in step for step in instance.steps), instance
        solution = format_solution(instance)
        assert grade(format_answer(instance), solution, instance.statement) == Verdict.CORRECT, instance
        assert task.check is None or task.check(instance.parameters, final_answer(solution, instance.statement))


def test_problems_are_deterministic_varied_and_hard_to_guess(task):
    assert (task.name, task.subject) in list_builtin_tasks().items()
    assert task.skills and task.description
    assert set(task.related) <= list_builtin_tasks().keys() - {task.name}
    assert sample_instance(task, 5, 0) == get_instance(task.name, 5, 0)

    instances = [get_instance(task.name, MIN_GUESS_COMPLEXITY, seed) for seed in range(GUESS_SAMPLE_COUNT)]
    assert compute_guess_rate(task, instances) <= MAX_GUESS_RATE
    assert len({repr(instance.parameters) for instance in instances}) >= GUESS_SAMPLE_COUNT // 2
    assert len({frozenset(re.findall(r"[A-Za-z]{3,}", instance.statement)) for instance in instances}) >= 4

    solution_sizes = [
        sum(len(format_solution(get_instance(task.name, complexity, seed))) for seed in range(2))
        for complexity in (0, 6, 20)
    ]
    assert solution_sizes[0] < solution_sizes[1] < solution_sizes[2]


def test_no_two_tasks_share_a_name_or_a_statement():
    assert len(list(Path(discovery.__file__).parent.glob("builtin/*/[a-z]*.py"))) == len(list_builtin_tasks())
    names_by_statement = {}
    for name in list_builtin_tasks():
        for instance in list_instances(load_builtin_task(name), max_complexity=3):
            assert names_by_statement.setdefault(instance.statement, name) == name
