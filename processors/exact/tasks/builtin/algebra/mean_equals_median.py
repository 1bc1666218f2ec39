"""The values of x for which a list of piecewise linear expressions has equal mean and median."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_linear_combination,
    format_list,
    format_math_list,
    format_number,
    format_polynomial,
    format_tuple,
)
from ...instances import FIND, create_instance
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    return (_generate_linear if complexity < 10 else _generate_piecewise)(complexity, rng)


def _generate_linear(complexity: int, rng: Random) -> Instance | None:
    count = 3 + 2 * ((complexity + 2) // 4)
    variable_count = 1 + complexity // 3
    slopes = [1] + [rng.choice((-3, -2, -1, 1, 2, 3, 4)) for _ in range(variable_count - 1)]
    entries = [(rng.randint(-12, 12) * (index > 0), slope) for index, slope in enumerate(slopes)]
    entries += [(value, 0) for value in rng.sample(range(1, 20 + complexity), count - variable_count)]
    rng.shuffle(entries)
    constant_sum, slope_sum = map(sum, zip(*entries, strict=True))
    if len(set(entries)) < count or any(count * slope == slope_sum for _, slope in entries):
        return None
    steps = [
        rf"The mean is $\frac{{{format_polynomial([constant_sum, slope_sum])}}}{{{count}}}$. The median is one of the "
        f"entries, so set the mean equal to each entry, and check that the number of "
        f"entries on each side of it is at most {count // 2}."
    ]
    solutions = set()
    for constant, slope in entries:
        x = Fraction(count * constant - constant_sum, slope_sum - count * slope)
        differences = [(b - constant) * x.denominator + (a - slope) * x.numerator for b, a in entries]
        below, above = sum(value < 0 for value in differences), sum(value > 0 for value in differences)
        is_median = max(below, above) <= count // 2
        solutions |= {x} if is_median else set()
        steps.append(
            f"The mean equals ${format_polynomial([constant, slope])}$ at $x = {format_number(x)}$, with {below} below "
            f"and {above} above it, so this {'works' if is_median else 'fails'}."
        )
    if not solutions:
        return None
    return _create_instance(list(map(format_polynomial, entries)), solutions, steps, rng, entries)


def _generate_piecewise(complexity: int, rng: Random) -> Instance | None:
    """Give each entry a corner, so that the mean changes slope and can meet an entry several times."""
    count, radius = 5 + 2 * ((complexity - 10) // 6), complexity
    corners = sorted(rng.sample(range(-radius, radius + 1), count))
    entries = []  # (c, a, b) stands for c + a|x - b|
    for corner in rng.sample(corners, count):
        slope = rng.choice((-4, -3, -2, -1, 1, 2, 3, 4))
        entries.append((rng.randint(-9, 9) - slope * rng.randint(radius // 3, radius), slope, corner))
    labels = [format_linear_combination([(a, f"|{format_polynomial([-b, 1])}|"), (c, "")]) for c, a, b in entries]
    nodes = [corners[0] - 1, *corners, corners[-1] + 1]
    totals = [sum(c + a * abs(x - b) for c, a, b in entries) for x in nodes]
    steps = [
        f"The sum $S$ of the entries is linear between their corners. Its graph passes through "
        f"{format_math_list(map(format_tuple, zip(nodes, totals, strict=True)))}, and continues straight at both ends.",
        f"The median is one of the entries. So solve $S/{count} = E$ on each piece for each entry $E$, and check that "
        f"at most {count // 2} entries are on each side of $E$.",
    ]
    solutions = set()
    for (constant, slope, corner), label in zip(entries, labels, strict=True):
        gaps = [count * (constant + slope * abs(x - corner)) - total for x, total in zip(nodes, totals, strict=True)]
        if (0, 0) in pairwise(gaps):  # the entry equals the mean on a whole interval
            return None
        verdicts = []
        for x in _list_zeros(nodes, gaps):
            p, q = x.as_integer_ratio()
            level = constant * q + slope * abs(p - corner * q)
            values = [c * q + a * abs(p - b * q) for c, a, b in entries]
            below, above = sum(value < level for value in values), sum(value > level for value in values)
            is_median = max(below, above) <= count // 2
            solutions |= {x} if is_median else set()
            verdicts.append(f"$x = {format_number(x)}$ ({below} below, {above} above{', which works' * is_median})")
        steps.append(
            f"The mean {f'equals ${label}$ at {format_list(verdicts)}' if verdicts else f'never equals ${label}$'}."
        )
    return _create_instance(labels, solutions, steps, rng, entries) if len(solutions) > complexity // 14 else None


def _list_zeros(nodes: list[int], values: list[int]) -> list[Fraction]:
    """Return the zeros of the piecewise linear interpolant of `values`, whose two outer pieces are unbounded."""
    zeros = set()
    for (left, u), (right, v) in pairwise(zip(nodes, values, strict=True)):
        is_outside = (left == nodes[0] and abs(u) < abs(v)) or (right == nodes[-1] and abs(v) < abs(u))
        if u * v <= 0 or is_outside:
            zeros.add(Fraction(u * right - v * left, u - v))
    return sorted(zeros)


def _create_instance(
    labels: list[str], solutions: set[Fraction], steps: list[str], rng: Random, entries: Sequence[tuple[int, ...]]
) -> Instance:
    answer = sum(solutions, Fraction())
    steps.append(
        f"The distinct values that work are {format_math_list(sorted(solutions))}, with sum ${format_number(answer)}$."
    )
    statement = (
        f"{FIND} the sum of all real numbers $x$ [[for which|such that]] the [[list|data set]] "
        f"{format_math_list(labels)} has its mean equal to its median."
    )
    return create_instance(statement, rng, answer, steps, entries=entries)


TASK = Task(
    name="mean_equals_median",
    subject=Subject.ALGEBRA,
    skills=("statistics", "casework"),
    levels=(0.7, 3.6),
    generate=generate_instance,
)
