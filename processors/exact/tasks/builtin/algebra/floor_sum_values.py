"""The number of values of a sum of floors, whose jumps coincide or return to earlier values."""

from collections import Counter
from fractions import Fraction
from itertools import groupby
from math import floor, gcd, lcm
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_count,
    format_linear_combination,
    format_list,
    format_math_list,
    format_number,
    format_sum,
)
from ...instances import FIND, create_instance
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    return (_generate_increasing if complexity < 9 else _generate_signed)(complexity, rng)


def _generate_increasing(complexity: int, rng: Random) -> Instance | None:
    multipliers = sorted(rng.sample(range(2, 10 + 2 * complexity), 1 + (complexity + 1) // 3))
    bound = Fraction(rng.randint(2, 12) if complexity < 4 else Fraction(rng.randint(8, 40), rng.randint(3, 7)))
    denominators = sorted({d for a in multipliers for d in range(1, a + 1) if a % d == 0})
    steps = [
        r"The term $\lfloor ax \rfloor$ jumps where $ax$ is an integer. No term decreases, so the function takes a "
        "new value at each point where at least one term jumps.",
        f"In lowest terms, such a point has a denominator that divides {format_list(multipliers, 'or')}.",
    ]
    counts = []
    for denominator in denominators:
        limit = floor(bound * denominator)
        counts.append(sum(gcd(numerator, denominator) == 1 for numerator in range(1, limit + 1)))
        steps.append(f"Denominator {denominator}: the numerators from 1 to {limit} coprime to it number {counts[-1]}.")
    answer = 1 + sum(counts)
    steps.append(f"With the value at $x = 0$, the total is ${format_sum([1, *counts])} = {answer}$.")
    expression = " + ".join(rf"\lfloor {a}x \rfloor" for a in multipliers)
    statement = _format_statement(expression, bound)
    return create_instance(statement, rng, answer, steps, multipliers=multipliers, bound=str(bound))


def _generate_signed(complexity: int, rng: Random) -> Instance | None:
    """Give the floors weights of both signs, so that the order of their jumps decides which values repeat."""
    term_count, bound = 3 + complexity // 12, rng.randint(3, 5) + complexity // 25
    numerators = rng.sample(range(3 + complexity // 2, 8 + 3 * complexity // 2), term_count)
    multipliers = [Fraction(numerator, rng.choice((2, 3, 5, 7))) for numerator in numerators]
    weights = [rng.randint(1, 4 + term_count) * (-1 if index % 3 == 1 else 1) for index in range(term_count)]
    drift = sum(weight * multiplier for weight, multiplier in zip(weights, multipliers, strict=True))
    # Without drift the values fill an interval, and with too much they never repeat.
    if len(set(multipliers)) < term_count or not 1 <= drift / sum(multipliers) <= 3:
        return None
    scale = lcm(*numerators)
    changes: Counter[int] = Counter()  # by x times `scale`
    for weight, multiplier in zip(weights, multipliers, strict=True):
        spacing = int(scale / multiplier)
        changes.update(dict.fromkeys(range(spacing, bound * scale + 1, spacing), weight))
    if len(changes) > 24 * complexity:  # bounds the length of the solution
        return None
    steps = [
        r"The sum is 0 at $x = 0$. A term $w\lfloor ax \rfloor$ changes it by $w$ where $ax$ is an integer. The sum "
        "can return to an earlier value, so follow the jumps in increasing order, and combine simultaneous ones."
    ]
    value, values = 0, {0}
    for unit, positions in groupby(sorted(changes), lambda position: (position - 1) // scale):
        entries = []
        for position in positions:
            value += changes[position]
            values.add(value)
            entries.append(rf"{Fraction(position, scale)} \mapsto {value}")
        steps.append(rf"For ${unit} < x \le {unit + 1}$, the jumps and the new values are {format_math_list(entries)}.")
    steps.append(
        f"With the initial 0 there are {len(changes) + 1} entries. Removing "
        f"{format_count(len(changes) + 1 - len(values), 'repeat')} "
        f"leaves {len(values)} distinct values."
    )
    expression = format_linear_combination(
        (weight, rf"\left\lfloor {format_linear_combination([(multiplier, 'x')])} \right\rfloor")
        for weight, multiplier in zip(weights, multipliers, strict=True)
    )
    statement = _format_statement(expression, bound)
    return create_instance(
        statement, rng, len(values), steps, multipliers=list(map(str, multipliers)), bound=bound, weights=weights
    )


def _format_statement(expression: str, bound: int | Fraction) -> str:
    return (
        rf"{FIND} the number of [[distinct|different]] values [[taken|attained]] by ${expression}$ as $x$ ranges "
        rf"over the real numbers with $0 \le x \le {format_number(bound)}$."
    )


TASK = Task(
    name="floor_sum_values",
    subject=Subject.ALGEBRA,
    skills=("floor_function", "counting_fractions"),
    levels=(0.45, 3.4),
    generate=generate_instance,
)
