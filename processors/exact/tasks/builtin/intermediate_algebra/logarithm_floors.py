"""The integers or pairs at which a signed sum of floors of logarithms has a given value."""

from bisect import bisect_right
from collections import Counter
from itertools import accumulate, pairwise, product
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_count,
    format_linear_combination,
    format_list,
    format_math_list,
    format_sum,
)
from ...instances import FIND, create_instance
from ...mathematics.arithmetic import format_total
from ...protocol import Instance, Task

# Each argument increases with n, and is a sum of monomials given by their exponents of m and n.
_ARGUMENTS = {
    "mn": [(1, 1)],
    "m + n": [(1, 0), (0, 1)],
    "m^2 + n": [(2, 0), (0, 1)],
    "m + n^2": [(1, 0), (0, 2)],
    "m^2 + n^2": [(2, 0), (0, 2)],
    "m^2 n": [(2, 1)],
    "mn^2": [(1, 2)],
    "mn + n^2": [(1, 1), (0, 2)],
    "m^2 + mn": [(2, 0), (1, 1)],
}


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    return (_generate_single_variable if complexity < 12 else _generate_two_variables)(complexity, rng)


def _generate_single_variable(complexity: int, rng: Random) -> Instance | None:
    bases = sorted(rng.sample(range(2, 7 + complexity // 2), 1 + (complexity + 2) // 4))
    weights = [1, *(rng.choice((-1, -2) if index % 2 == 0 else (1, -1, -2)) for index in range(len(bases) - 1))]
    limit = rng.randint(30, 200) * (1 + complexity**2)
    changes = Counter({1: 0})
    for base, weight in zip(bases, weights, strict=True):
        changes.update({base**power: weight for power in range(1, limit.bit_length()) if base**power <= limit})
    starts = sorted(changes)
    values = list(accumulate(changes[start] for start in starts))
    target = rng.choice(values[len(values) // 2 :])
    steps = [
        f"The expression is 0 at $n = 1$, and changes only where $n$ is a power of {format_list(bases, 'or')}.",
        f"It is "
        f"{format_list(f'${value}$ from $n = {start}$' for start, value in zip(starts[1:], values[1:], strict=True))}.",
    ]
    lengths = []
    for (start, end), value in zip(pairwise([*starts, limit + 1]), values, strict=True):
        if value == target:
            lengths.append(end - start)
            steps.append(
                f"It equals ${target}$ from {start} to {end - 1}, which is {format_count(end - start, 'integer')}."
            )
    if len(lengths) > 1:
        steps.append(f"The total is ${format_sum(lengths)} = {sum(lengths)}$.")
    expression = format_linear_combination(
        (weight, rf"\lfloor \log_{{{base}}} n \rfloor") for base, weight in zip(bases, weights, strict=True)
    )
    statement = (
        rf"{FIND} the number of [[positive integers|integers $n \ge 1$ with]] $n \le {limit}$ [[such "
        rf"that|for which]] ${expression} = {target}$."
    )
    return create_instance(
        statement, rng, sum(lengths), steps, bases=bases, weights=weights, limit=limit, target=target
    )


def _generate_two_variables(complexity: int, rng: Random) -> Instance | None:
    """Mix m and n in each logarithm, so that the order of the jumps changes from one m to the next."""
    limit = complexity - rng.randint(0, 3)
    arguments = rng.sample(list(_ARGUMENTS), 2 + (complexity + 4) // 18)
    terms = [((-1) ** index, rng.randint(2, 5), argument) for index, argument in enumerate(arguments)]
    grid = range(1, limit + 1)
    rows = [[0] * limit for _ in grid]
    for weight, base, argument in terms:
        powers = [base**exponent for exponent in range(1, 3 * limit.bit_length() + 1)]
        for m, n in product(grid, grid):
            rows[m - 1][n - 1] += weight * bisect_right(powers, sum(m**i * n**j for i, j in _ARGUMENTS[argument]))
    target, answer = rng.choice(Counter(value for row in rows for value in row).most_common(2))
    steps = ["For a fixed $m$, a term changes only where its argument reaches a power of its base as $n$ increases."]
    for m, row in enumerate(rows, 1):
        changes = [rf"{n} \mapsto {value}" for n, value in enumerate(row, 1) if n == 1 or value != row[n - 2]]
        steps.append(
            f"For $m = {m}$, the first value and the changes are {format_math_list(changes)}, so the equation holds "
            f"for {format_count(row.count(target), 'value')} of $n$."
        )
    steps.append(f"The total is ${format_total([row.count(target) for row in rows])}$.")
    expression = format_linear_combination(
        (weight, rf"\lfloor \log_{{{base}}}({argument}) \rfloor") for weight, base, argument in terms
    )
    statement = (
        f"{FIND} the number of ordered pairs $(m, n)$ of integers from 1 to {limit}, inclusive, [[such that|for "
        f"which]] ${expression} = {target}$."
    )
    weights, bases, _ = zip(*terms, strict=True)
    return create_instance(
        statement, rng, answer, steps, bases=bases, weights=weights, limit=limit, target=target, arguments=arguments
    )


TASK = Task(
    name="logarithm_floors",
    subject=Subject.INTERMEDIATE_ALGEBRA,
    skills=("logarithms", "floor_function"),
    levels=(0.7, 3.4),
    generate=generate_instance,
)
