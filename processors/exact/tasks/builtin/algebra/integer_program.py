"""The maximum of a linear expression in non-negative integers under several inequalities."""

from itertools import groupby
from math import comb, isqrt
from operator import le, sub
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_linear_combination,
    format_list,
    format_math_list,
    format_tuple,
)
from ...instances import FIND, create_instance
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    return (_generate_planar if complexity < 9 else _generate_correlated)(complexity, rng)


def _generate_planar(complexity: int, rng: Random) -> Instance | None:
    item_count = 1 if complexity == 0 else 2
    scale = 3 + isqrt(complexity)
    limits = []  # the use per item, then the supply
    for _ in range(1 + complexity // 3):
        uses = [rng.randint(4, 15) for _ in range(item_count)]
        limits.append([*uses, sum(uses) * scale // 2 + rng.randint(5, 30)])
    profits = [rng.randint(5, 19) for _ in range(item_count)]
    names = "xyz"[:item_count]
    objective = format_linear_combination(zip(profits, names, strict=True))
    steps = [f"The objective increases with ${names[-1]}$, so take ${names[-1]}$ as large as every inequality allows."]

    def complete_plan(counts: list[int]) -> list[int]:
        """Append the largest feasible value of the next variable, which is negative if there is none."""
        slack = [row[-1] - sum(use * count for use, count in zip(row, counts, strict=False)) for row in limits]
        return [*counts, min(value // row[len(counts)] for value, row in zip(slack, limits, strict=True))]

    def compute_profit(plan: list[int]) -> int:
        return sum(profit * count for profit, count in zip(profits, plan, strict=True))

    max_first = complete_plan([])[0]
    best_plan = [max_first]
    if item_count > 1:
        steps.append(rf"The inequalities force $x \le {max_first}$, so consider each such $x$.")
        best_plan = [0] * item_count
        for x in range(max_first + 1):
            plan = complete_plan([x])
            best_plan = max(best_plan, plan, key=compute_profit)
            steps.append(f"For $x = {x}$, the best point is ${format_tuple(plan)}$ with value {compute_profit(plan)}.")
    answer = compute_profit(best_plan)
    assignment = format_math_list(f"{name} = {count}" for name, count in zip(names, best_plan, strict=True))
    steps.append(f"The maximum is at {assignment}, where ${objective} = {answer}$.")
    statement = _format_statement(names, limits, profits)
    return create_instance(statement, rng, answer, steps, limits=limits, profits=profits)


def _generate_correlated(complexity: int, rng: Random) -> Instance | None:
    """Make each profit nearly its column sum, so that no variable dominates and rounding the real optimum fails."""
    names = "abcdefghijk"[: 3 + (complexity - 4) // 11]
    # The largest sum of the variables at which there are at most complexity^2 points.
    unit_count = max(count for count in range(9) if comb(count + len(names) - 1, count) <= complexity**2)
    rows = [[rng.randint(10, 19 + complexity // 3) for _ in names] for _ in range(2 + isqrt(complexity // 12))]
    supplies = [sum(row) * unit_count // len(names) + rng.randint(5, 15) for row in rows]
    columns = list(zip(*rows, strict=True))
    profits = [sum(column) + rng.randint(-3, 3) for column in columns]
    plans: list[tuple[str, int]] = []

    def extend_plan(word: str, start: int, slack: list[int], profit: int) -> None:
        indices = [index for index, column in enumerate(columns) if all(map(le, column, slack, strict=True))]
        if not indices:
            plans.append((word, profit))
        for index in indices:
            if index >= start:
                extend_plan(
                    word + names[index],
                    index,
                    list(map(sub, slack, columns[index], strict=True)),
                    profit + profits[index],
                )

    extend_plan("", 0, supplies, 0)
    if not complexity**2 // 12 <= len(plans) <= complexity**2 // 2:
        return None
    steps = [
        "The objective increases with every variable, so only points at which no variable can increase matter. "
        "Write a point as a word, such as aab for $a = 2$, $b = 1$ and the rest 0.",
        "Build the words in alphabetical order, and track what each inequality has left.",
    ]
    for prefix, group in groupby(plans, lambda plan: plan[0][:2]):
        steps.append(
            f"Starting with {prefix}, the values are {format_list(f'{word} ({value})' for word, value in group)}."
        )
    word, answer = max(plans, key=lambda plan: plan[1])
    steps.append(f"The maximum is {answer}, at ${format_tuple(names)} = {format_tuple(map(word.count, names))}$.")
    limits = [[*row, supply] for row, supply in zip(rows, supplies, strict=True)]
    return create_instance(
        _format_statement(names, limits, profits), rng, answer, steps, limits=limits, profits=profits
    )


def _format_statement(names: str, limits: list[list[int]], profits: list[int]) -> str:
    inequalities = format_math_list(
        rf"{format_linear_combination(zip(row, names, strict=False))} \le {row[-1]}" for row in limits
    )
    subject = f"integers {format_math_list(names)} satisfy" if len(names) > 1 else "integer $x$ satisfies"
    return (
        f"[[The|Suppose that the]] non-negative {subject} {inequalities}. {FIND} the "
        f"[[largest|greatest|maximum]] possible value of "
        f"${format_linear_combination(zip(profits, names, strict=True))}$."
    )


TASK = Task(
    name="integer_program",
    subject=Subject.ALGEBRA,
    skills=("linear_inequalities", "optimization"),
    levels=(0.4, 3.3),
    generate=generate_instance,
)
