"""Tasks on strings of digits, in a notation that a tiny transformer can learn. It imports only the standard library.

A statement is the task's letter, the digits and `=`, as in `R3141=`. No digit is 0, so every answer is an integer.
"""

from itertools import accumulate, groupby
from typing import NamedTuple

MIN_LENGTH = 4  # at complexity 0; each further complexity adds one digit
END = "."  # the last token of a completion

# By name: the task's letter, and the function from its digits to those of the answer.
TASKS = {
    "reverse": ("R", lambda digits: digits[::-1]),
    "sort": ("S", sorted),
    "increment": ("I", lambda digits: [digit % 9 + 1 for digit in digits]),
    "running_maximum": ("M", lambda digits: accumulate(digits, max)),
    "alternate": ("A", lambda digits: digits[::2]),
    "copy": ("C", list),
    "reverse_complement": ("K", lambda digits: [10 - digit for digit in reversed(digits)]),
    "deduplicate": ("D", lambda digits: [digit for digit, _ in groupby(digits)]),
}


class DigitProblem(NamedTuple):
    task: str
    complexity: int
    statement: str
    answer: str
    id: str | None = None  # set if the feed served it


def generate_problem(task, complexity, rng):
    """Return a random problem. A negative `complexity` gives fewer than `MIN_LENGTH` digits."""
    letter, transform_digits = TASKS[task]
    digits = rng.choices(range(1, 10), k=MIN_LENGTH + complexity)
    statement, answer = ("".join(map(str, values)) for values in (digits, transform_digits(digits)))
    return DigitProblem(task, complexity, f"{letter}{statement}=", answer)
