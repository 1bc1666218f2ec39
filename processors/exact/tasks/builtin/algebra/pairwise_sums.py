"""Integers with a given list of pairwise sums: a construction."""

from collections import Counter
from itertools import combinations
from random import Random

from ......schemas.problem import Subject
from ...constructions import parse_integers
from ...formatting import format_list, format_tuple
from ...instances import create_instance
from ...protocol import Instance, Parameters, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    count = 3 + (complexity + 1) // 3 if complexity <= 20 else 10 + (complexity - 20) // 5
    numbers = sorted(rng.sample(range(1, 15 + 6 * count * (complexity > 0)), count))
    sums = _list_sums(numbers)
    steps = [
        rf"Call the numbers $a_1 \le a_2 \le \cdots$. The two smallest sums are $a_1 + a_2 = {sums[0]}$ and "
        rf"$a_1 + a_3 = {sums[1]}$."
    ]
    if count > 3:
        steps.append(
            "Given $a_2 + a_3$, these fix $a_1$, and the smallest unused sum is always $a_1$ plus the next number."
        )
    for candidate in dict.fromkeys(sums[2:count]):
        first, remainder = divmod(sums[0] + sums[1] - candidate, 2)
        if remainder:
            steps.append(f"If $a_2 + a_3 = {candidate}$, then $a_1$ is not an integer.")
            continue
        steps.append(
            rf"{'Try' if count > 3 else 'The last sum is'} $a_2 + a_3 = {candidate}$, so $a_1 = "
            rf"\frac{{{sums[0]} + {sums[1]} - {candidate}}}{{2}} = {first}$."
        )
        if solution := _extend_numbers(first, sums, steps):
            statement = (
                f"[[Adding|Summing]] {count} integers two at a time, in all {len(sums)} ways, "
                f"gives {format_list(sums)}. "
                f"[[Find|Give|List]] {count} integers with [[these|exactly these]] pairwise sums, separated by commas."
            )
            return create_instance(statement, rng, format_tuple(solution), steps, count=count, sums=sums)
    return None


def check_answer(parameters: Parameters, answer: str) -> bool:
    numbers = parse_integers(answer)
    return len(numbers) == parameters["count"] and _list_sums(numbers) == parameters["sums"]


def _list_sums(numbers: list[int]) -> list[int]:
    return sorted(map(sum, combinations(numbers, 2)))


def _extend_numbers(first: int, sums: list[int], steps: list[str]) -> list[int] | None:
    """Return the numbers whose smallest is `first`, or None if there are none. Append the reasoning to `steps`."""
    numbers, unused_sums = [first], Counter(sums)
    while unused_sums:
        number = min(unused_sums) - first
        required_sums = Counter(number + other for other in numbers)
        deduction = f"The smallest unused sum is {number + first}, so the next number is ${number}$"
        if missing_sums := required_sums - unused_sums:
            steps.append(
                f"{deduction}. That needs the sum ${min(missing_sums)}$, which is not available, so this case fails."
            )
            return None
        steps.append(f"{deduction}, which accounts for {format_list(required_sums.elements())}.")
        numbers.append(number)
        unused_sums -= required_sums
    return numbers


TASK = Task(
    name="pairwise_sums",
    subject=Subject.ALGEBRA,
    skills=("linear_systems", "extremal_principle"),
    levels=(0.5, 2.8),
    generate=generate_instance,
    check=check_answer,
)
