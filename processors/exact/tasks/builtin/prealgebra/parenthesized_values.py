"""The values that parentheses can give an arithmetic expression, by its last operation."""

from itertools import product
from math import isqrt
from operator import add, mul, sub
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_set,
)
from ...instances import FIND, create_instance
from ...protocol import Instance, Task

_OPERATIONS = {"+": add, "-": sub, r"\times": mul}


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    numbers = [rng.randint(2, 9 if complexity < 20 else 7) for _ in range(3 + isqrt(4 * complexity // 5))]
    symbols = rng.choices(list(_OPERATIONS), (1, 2, 2), k=len(numbers) - 1)

    def format_part(start: int, end: int) -> str:
        return " ".join([*(f"{numbers[index]} {symbols[index]}" for index in range(start, end)), str(numbers[end])])

    steps = ["The last operation combines a value of the part on its left with a value of the part on its right."]
    values = {(index, index): {number} for index, number in enumerate(numbers)}  # by first and last index
    for length in range(1, len(numbers)):
        for start in range(len(numbers) - length):
            end = start + length
            values[start, end] = {
                _OPERATIONS[symbols[split]](left, right)
                for split in range(start, end)
                for left, right in product(values[start, split], values[split + 1, end])
            }
            steps.append(f"The part ${format_part(start, end)}$ gives ${format_set(sorted(values[start, end]))}$.")
    results = values[0, len(numbers) - 1]
    if not 2 + complexity**2 // 20 <= len(results) <= 9 + complexity**2 // 3:
        return None
    answer = sum(results)
    steps.append(f"These {len(results)} values add up to ${answer}$.")
    statement = (
        f"Parentheses are [[inserted|placed]] in ${format_part(0, len(numbers) - 1)}$ to fix the order of all its "
        "operations, which may be any order. The numbers and symbols stay in place, and each symbol combines the two "
        f"values beside it. {FIND} the sum of all distinct values that can result."
    )
    return create_instance(statement, rng, answer, steps, numbers=numbers, symbols=symbols)


TASK = Task(
    name="parenthesized_values",
    subject=Subject.PREALGEBRA,
    skills=("order_of_operations", "case_analysis"),
    levels=(0.5, 3.0),
    generate=generate_instance,
)
