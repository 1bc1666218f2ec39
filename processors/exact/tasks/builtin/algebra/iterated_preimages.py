"""The number of preimages or periodic points of an iterated piecewise linear function."""

from itertools import pairwise
from math import isqrt
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_count,
    format_math_list,
    format_sum,
    format_tuple,
)
from ...instances import FIND, create_instance
from ...mathematics.arithmetic import format_total
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    return (_generate_preimages if complexity < 10 else _generate_periodic_points)(complexity, rng)


def _generate_preimages(complexity: int, rng: Random) -> Instance | None:
    width, depth = 4 + isqrt(complexity), 1 + (complexity + 1) // 2
    heights = [rng.randint(0, width) for _ in range(width + 1)]
    if any(left == right for left, right in pairwise(heights)):
        return None
    target = rng.randrange(width)
    spans = [sorted(pair) for pair in pairwise(heights)]
    steps = [
        "On each interval $(i, i + 1)$, $f$ is linear and takes every value between $f(i)$ and $f(i + 1)$ once. "
        "Integers map to integers, so no solution is an integer.",
        f"A value inside $(j, j + 1)$ has one preimage in each interval whose image covers $(j, j + 1)$. "
        f"From left to right, the "
        f"images are {format_math_list(map(format_tuple, spans))}.",
    ]
    counts = [int(index == target) for index in range(width)]
    for iteration in range(1, depth + 1):
        counts = [sum(counts[low:high]) for low, high in spans]
        steps.append(
            f"For $k = {iteration}$, the solutions of $f^k(x) = {target}.5$ in each interval number "
            f"${format_tuple(counts)}$."
        )
    answer = sum(counts)
    if answer < (1 if complexity < 3 else 4):
        return None
    steps.append(f"In total there are ${format_sum(counts)} = {answer}$.")
    equation = (
        f"$f(x) = {target}.5$"
        if depth == 1
        else f"$f^{{{depth}}}(x) = {target}.5$, where $f^{{{depth}}}$ is $f$ applied {depth} times"
    )
    statement = f"{_format_graph(heights)} {FIND} the number of [[real solutions|solutions $x$]] of {equation}."
    return create_instance(statement, rng, answer, steps, heights=heights, depth=depth, target=target)


def _generate_periodic_points(complexity: int, rng: Random) -> Instance | None:
    width, period = 3 + isqrt(complexity) + complexity // 16, 3 + (complexity - 4) // 8
    heights = [rng.randint(0, width)]
    for _ in range(width):  # slopes of at least 2 make the periodic points isolated
        heights.append(rng.choice([height for height in range(width + 1) if abs(height - heights[-1]) > 1]))
    spans = [sorted(pair) for pair in pairwise(heights)]
    steps = [
        f"From left to right, $f$ stretches the unit intervals onto {format_math_list(map(format_tuple, spans))}. Let "
        "$A$ have entry 1 in row $i$ and column $j$ if the image of interval $i$ covers interval $j$, and 0 otherwise.",
        "Each closed chain of $k$ coverings contains exactly one solution of $f^k(x) = x$, and the trace of $A^k$ "
        "counts "
        "the chains. An integer solution belongs to one chain for each of its sides that $f^k$ maps to itself, so it "
        "needs a correction. Each row of $A^k$ is a sum of consecutive rows of $A^{k-1}$.",
    ]
    matrix = [[int(row == column) for column in range(width)] for row in range(width)]
    exact_counts: dict[int, int] = {}  # by least period
    for k in range(1, period + 1):
        matrix = [list(map(sum, zip(*matrix[low:high], strict=True))) for low, high in spans]
        if k < period:
            steps.append(f"The rows of $A^{{{k}}}$ are {format_math_list(map(format_tuple, matrix))}.")
        if period % k:
            continue
        diagonal = [row[index] for index, row in enumerate(matrix)]
        integer_count, side_count = _count_integer_returns(heights, k)
        terms = [sum(diagonal), integer_count, -side_count, *(-n for d, n in exact_counts.items() if k % d == 0)]
        exact_counts[k] = sum(terms)
        steps.append(
            f"The trace of $A^{{{k}}}$ is ${format_total(diagonal)}$, and $f^{{{k}}}$ fixes "
            f"{format_count(integer_count, 'integer')} and {format_count(side_count, 'side')}. Without the points of "
            f"smaller period, the number with least period {k} is ${format_total(terms)}$."
        )
    if not exact_counts[period]:
        return None
    statement = (
        f"{_format_graph(heights)} Write $f^k$ for $f$ applied $k$ times. {FIND} the number of real $x$ in $[0, "
        f"{width}]$ "
        rf"such that $f^{{{period}}}(x) = x$, but $f^k(x) \ne x$ for $1 \le k < {period}$."
    )
    return create_instance(statement, rng, exact_counts[period], steps, heights=heights, depth=period)


def _count_integer_returns(heights: list[int], depth: int) -> tuple[int, int]:
    """Return how many integers, and how many of their one-sided neighborhoods, `depth` iterations map to themselves."""
    integers, side_count = set(), 0
    for left in range(len(heights) - 1):
        for start in ((left, 1), (left + 1, -1)):
            x, side = start
            for _ in range(depth):
                x, side = heights[x], 1 if heights[x + side] > heights[x] else -1
            if x == start[0]:
                integers.add(x)
            side_count += (x, side) == start
    return len(integers), side_count


def _format_graph(heights: list[int]) -> str:
    return (
        f"The graph of a function $f$ on $[0, {len(heights) - 1}]$ [[consists of|is made of]] the segments that join "
        f"{format_math_list(map(format_tuple, enumerate(heights)))} in order."
    )


TASK = Task(
    name="iterated_preimages",
    subject=Subject.ALGEBRA,
    skills=("function_composition", "piecewise_functions"),
    levels=(0.6, 4.5),
    generate=generate_instance,
)
