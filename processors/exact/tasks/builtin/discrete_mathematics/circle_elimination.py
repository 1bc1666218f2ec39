"""The survivor of a counting-out game with alternating counts, by a backward recurrence."""

from random import Random

from ......schemas.problem import Subject
from ...formatting import format_list, format_tuple, resolve_choices
from ...mathematics.scaling import taper_complexity
from ...protocol import Instance, Parameters, Task


def generate_instance(complexity: int, rng: Random) -> Instance:
    size = taper_complexity(complexity)
    person_count = rng.randint(3 + size + size**3 // 8, 5 + 3 * size + size**3 // 4)
    growth = complexity - size  # longer counts and cycles leave more reductions, each with its own partial sums
    counts = [
        rng.randint(2 + size // 4 + growth, 4 + size // 2 + 2 * growth)
        for _ in range(1 + (size + 1) // 5 + growth // 6)
    ]
    start = rng.randint(1, person_count)
    offset, steps = _find_survivor_offset(person_count, counts)
    survivor = (start + offset - 1) % person_count + 1
    steps.append(f"Going {offset} clockwise from person {start} reaches person {survivor}.")
    question = f"The first count begins at person {start}. [[Find|Determine]] the number of the last person left."
    parameters = {"person_count": person_count, "counts": counts, "start": start}
    return Instance(
        statement=_format_statement(person_count, counts, question, rng),
        answer=survivor,
        steps=steps,
        parameters=parameters,
    )


def invert_instance(parameters: Parameters, rng: Random) -> Instance:
    person_count, counts, start = parameters["person_count"], parameters["counts"], parameters["start"]
    offset, steps = _find_survivor_offset(person_count, counts)
    survivor = (start + offset - 1) % person_count + 1
    steps.append(f"Going {offset} counterclockwise from person {survivor} reaches person {start}.")
    question = (
        f"Person {survivor} is the last one left. [[Find|Determine]] the number of the person at whom the first count "
        "began."
    )
    givens = {"person_count": person_count, "counts": counts, "survivor": survivor}
    return Instance(
        statement=_format_statement(person_count, counts, question, rng), answer=start, steps=steps, parameters=givens
    )


def _find_survivor_offset(person_count: int, counts: list[int]) -> tuple[int, list[str]]:
    """Return the clockwise distance from the first person counted to the survivor, and its derivation."""
    steps = [
        "With $m$ people left, let $J_m$ be how far clockwise the survivor is from the person who says 1, so "
        r"$J_1 = 0$. A count to $k$ moves that starting point on by $k$, so $J_m = (J_{m - 1} + k) \bmod m$."
    ]
    if len(counts) > 1:
        backward_counts = [counts[(person_count - size) % len(counts)] for size in range(2, 2 + len(counts))]
        steps.append(
            rf"For $m = 2, 3, \dots$ the counts $k$ repeat the cycle ${format_tuple(backward_counts)}$, which adds "
            f"{sum(counts)}."
        )
    steps.append("The value just accumulates the counts until it reaches $m$, so only those reductions need work.")
    offset = 0
    for size in range(2, person_count + 1):
        offset += counts[(person_count - size) % len(counts)]
        if offset >= size:
            steps.append(rf"$J_{{{size}}} = {offset} \bmod {size} = {offset % size}$.")
            offset %= size
        elif size == person_count:
            steps.append(f"No further reduction occurs, and $J_{{{size}}} = {offset}$.")
    return offset, steps


def _format_statement(person_count: int, counts: list[int], question: str, rng: Random) -> str:
    rule = (
        f"Every count goes up to {counts[0]}"
        if len(counts) == 1
        else f"Successive counts go up to {format_list(counts)}, repeating in that order"
    )
    statement = (
        f"People numbered 1 to {person_count} [[stand|sit]] clockwise in a [[circle|ring]]. They count off clockwise, "
        "saying 1, 2, and so on, and whoever says the last number of a count leaves. The next remaining person then "
        f"begins a new count by saying 1. {rule}. {question}"
    )
    return resolve_choices(statement, rng)


TASK = Task(
    name="circle_elimination",
    subject=Subject.DISCRETE_MATHEMATICS,
    skills=("josephus_problem", "recursion"),
    levels=(0.5, 3.8),
    generate=generate_instance,
    related=("shuffle_order",),
    invert=invert_instance,
)
