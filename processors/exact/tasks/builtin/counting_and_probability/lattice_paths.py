"""Lattice paths that avoid points and stay between diagonals, by reflection and first visits."""

from collections import Counter
from itertools import product
from math import comb
from random import Random

from ......schemas.problem import Subject
from ...formatting import format_list, format_math_list, format_sum, format_tuple, resolve_choices
from ...mathematics.scaling import taper_complexity
from ...mathematics.state_tables import SERIES_NOTATION, format_series_table, is_too_long, sum_by_state
from ...protocol import Instance, Task
from ._enumeration import compute_binomial

type Point = tuple[int, int]


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    size = taper_complexity(complexity)
    end = width, height = rng.randint(1, 6) + size * 2 // 3, rng.randint(1, 4) + size * 2 // 3
    upper = max(0, height - width) + rng.randint(1, 3) + complexity // 40 if size >= 5 else None
    lower = max(0, width - height) + rng.randint(2, 4) + complexity // 60 if size >= 11 else None
    points = [
        (x, y)
        for x, y in product(range(width + 1), range(height + 1))
        if -(lower or width) <= y - x <= (upper or height)
    ]
    candidates = [point for point in points if all(point) and point != end]
    if len(candidates) < (blocked_count := (size * 2 + 3) // 5):
        return None
    blocked = sorted(rng.sample(candidates, blocked_count))
    turn_count = rng.randint(min(width, height) * 3 // 4, min(width, height)) if complexity >= 12 else None
    steps: list[str] = []
    if turn_count:
        total = _count_paths_by_turns(end, set(points) - set(blocked), turn_count, steps)
    else:
        total = _count_paths(end, blocked, upper, lower, steps)
    if total < 2 or is_too_long(steps):
        return None
    rules = [f"change direction exactly {turn_count} times"] * bool(turn_count)
    rules += [f"never visit {format_math_list(map(format_tuple, blocked), 'or')}"] if blocked else []
    rules += [f"never go above the line $y = x + {upper}$"] * bool(upper)
    rules += [f"never go below the line $y = x - {lower}$"] * bool(lower)
    statement = (
        f"[[A robot|An ant|A token|A courier]] [[moves|travels]] from $(0, 0)$ to ${format_tuple(end)}$ by unit steps "
        f"right or up. {f'It must {format_list(rules)}. ' if rules else ''}"
        f"{'Touching a line is allowed. ' if upper else ''}"
        "[[How many paths can it take?|Find the number of possible paths.]]"
    )
    parameters = {"end": end, "blocked": blocked, "upper": upper, "lower": lower, "turn_count": turn_count}
    return Instance(statement=resolve_choices(statement, rng), answer=total, steps=steps, parameters=parameters)


def _count_paths_by_turns(end: Point, allowed: set[Point], turn_count: int, steps: list[str]) -> int:
    """Return the number of paths to `end` through `allowed` points that have `turn_count` turns."""
    steps.append(
        "Reflection does not preserve the number of turns, so extend the paths one step at a time. Count them by "
        "endpoint, last direction (R or U) and turns so far, and drop those that break a rule or have too few steps "
        f"left for the missing turns. {SERIES_NOTATION}"
    )
    counts = Counter({((1, 0, "R"), 0): 1, ((0, 1, "U"), 0): 1})
    for length in range(2, sum(end) + 1):
        moves = (
            ((x + (direction == "R"), y + (direction == "U"), direction), turns + (direction != previous), count)
            for ((x, y, previous), turns), count in counts.items()
            for direction in "RU"
        )
        counts = sum_by_state(
            ((state, turns), count)
            for state, turns, count in moves
            if state[:2] in allowed and 0 <= turn_count - turns <= sum(end) - length
        )
        steps.append(f"After step {length}: {format_series_table(counts, lambda state: f'{state[:2]}{state[2]}')}.")
    steps.append(f"The paths that arrive with {turn_count} turns number ${format_sum(counts.values())}$.")
    return counts.total()


def _count_paths(end: Point, blocked: list[Point], upper: int | None, lower: int | None, steps: list[str]) -> int:
    width, height = end
    steps.append(
        r"A path with $a$ steps right and $b$ steps up is a choice of $a$ among $a + b$ steps: $\binom{a + b}{a}$ ways."
    )
    if upper:
        steps.append(
            f"Reflect a path from $(p, q)$ in $y = x + {upper + 1}$ up to its first contact with that line. This "
            rf"shows that $\binom{{a + b}}{{a + d}}$ paths go too high, where $d = {upper + 1} + p - q$."
        )
    if upper and lower:
        steps.append(
            f"The forbidden lines $y = x + {upper + 1}$ and $y = x - {lower + 1}$ are $h = {upper + lower + 2}$ apart. "
            r"Reflecting in them alternately leaves $\sum_k \binom{a + b}{a + kh} - \sum_k \binom{a + b}{a + d + kh}$ "
            "paths between them, over all integers $k$."
        )
    if blocked:
        steps.append(
            "Let $f(P)$ count the permitted paths to $P$ that meet no earlier blocked point. From all paths to $P$, "
            "subtract for each earlier blocked point $Q$ those that meet it first: $f(Q)$ times the paths from $Q$ to "
            "$P$."
        )
    counts: dict[Point, int] = {}
    for point in (*blocked, end):
        direct = _list_reflection_terms((0, 0), point, upper, lower)
        segments = [(count, _list_reflection_terms(start, point, upper, lower)) for start, count in counts.items()]
        counts[point] = sum(direct) - sum(count * sum(terms) for count, terms in segments)
        corrections = "".join(rf" - {count} \cdot ({format_sum(terms)})" for count, terms in segments if terms)
        expression = format_sum(direct) + corrections
        if not blocked:
            expression = rf"\binom{{{width + height}}}{{{width}}}"
        equality = expression if expression.isdecimal() else f"{expression} = {counts[point]}"
        steps.append(f"For ${format_tuple(point)}$ the count is ${equality}$.")
    return counts[end]


def _list_reflection_terms(start: Point, end: Point, upper: int | None, lower: int | None) -> list[int]:
    """Return signed binomials whose sum counts the paths with -`lower` <= y - x <= `upper`."""
    width, height = end[0] - start[0], end[1] - start[1]
    if min(width, height) < 0:
        return []
    length = width + height
    if upper is None:
        return [comb(length, width)]
    period = upper + (lower or 0) + 2
    shifts = [k * period for k in range(-length // period - 1, length // period + 2)] if lower else [0]
    offsets = ((1, width), (-1, width + upper + 1 + start[0] - start[1]))
    return [
        sign * term
        for sign, offset in offsets
        for shift in shifts
        if (term := compute_binomial(length, offset + shift))
    ]


TASK = Task(
    name="lattice_paths",
    subject=Subject.COUNTING_AND_PROBABILITY,
    skills=("lattice_paths", "reflection_principle"),
    levels=(0.5, 4.0),
    generate=generate_instance,
    related=("skew_tableaux",),
)
