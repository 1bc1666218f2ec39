"""The problems that the simulated teacher writes: a starting count, and arithmetic steps that change it."""

import re
from dataclasses import dataclass
from random import Random
from typing import Self

from ...schemas.problem import Domain, Problem

_OPERATORS_BY_VERB = {"adds": "+", "removes": "-", "multiplies it by": "*"}
_STEP = re.compile(rf"({'|'.join(_OPERATORS_BY_VERB)}) (\d+|an amount)")
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_TEST_INPUTS = (0, 1, 2, 7, -5, 40)


@dataclass(frozen=True)
class Ledger:
    """A parsed ledger problem. In each method, `error` is an offset that is added to the correct result."""

    start: str  # a number, or "x" in a code problem
    steps: tuple[tuple[str, int | None], ...]  # (operator, amount); None is an amount that the statement omits

    @classmethod
    def from_statement(cls, statement: str) -> Self:
        """Parse `statement`. Raise `ValueError` if it is not a ledger problem."""
        start = re.search(r"ledger starts at (\w+)", statement)
        if start is None:
            raise ValueError(f"not a ledger problem: {statement[:80]!r}")
        steps = tuple(
            (_OPERATORS_BY_VERB[verb], int(amount) if amount.isdigit() else None)
            for verb, amount in _STEP.findall(statement)
        )
        return cls(start[1], steps)

    @property
    def is_well_posed(self) -> bool:
        return all(amount is not None for _, amount in self.steps)

    def compute_count(self, x: int = 0) -> int:
        """Return the final count. An omitted amount counts as 1, which is the teacher's unstated assumption."""
        count = x if self.start == "x" else int(self.start)
        for operator, stated_amount in self.steps:
            amount = stated_amount or 1
            count = {"+": count + amount, "-": count - amount, "*": count * amount}[operator]
        return count

    def build_script(self, error: int) -> str:
        lines = [f"count = {self.start}", *(f"count {operator}= {amount or 1}" for operator, amount in self.steps)]
        lines += [f"count += {error}"] if error else []
        return "\n".join(lines)

    def build_function(self, error: int) -> str:
        return "def ledger(x):\n    " + self.build_script(error).replace("\n", "\n    ") + "\n    return count"

    def build_tests(self, error: int) -> str:
        return "\n".join(f"assert ledger({x}) == {self.compute_count(x) + error}" for x in _TEST_INPUTS)


def has_correct_label(problem: Problem) -> bool:
    """Return whether a ledger problem is well posed and its answer and tests follow from its statement."""
    ledger = Ledger.from_statement(problem.statement)
    if not ledger.is_well_posed:
        return False
    if problem.domain == Domain.CODE:
        return (problem.answer, problem.tests) == (ledger.build_function(0), ledger.build_tests(0))
    return problem.answer == str(ledger.compute_count())


def generate_statement(rng: Random, step_count: int, is_code: bool, is_ill_posed: bool) -> str:
    """Return a random statement. Its random names keep screening from rejecting it as a near duplicate."""

    def generate_name() -> str:
        return "".join(rng.choices(_SYLLABLES, k=3)).title()

    amounts = list(map(str, rng.sample(range(3, 60), step_count)))
    if is_ill_posed:
        amounts[rng.randrange(step_count)] = "an amount"
    verbs = rng.choices(list(_OPERATORS_BY_VERB), weights=(3, 2, 1), k=step_count)
    steps = [
        f"{generate_name()} of {generate_name()} {verb} {amount}." for verb, amount in zip(verbs, amounts, strict=True)
    ]
    location = f"{generate_name()} {generate_name()}"
    opening = f"In {location}, a ledger starts at {'x' if is_code else rng.randrange(100, 900)}."
    question = "Write `ledger(x)`, the final count." if is_code else "What is the final count?"
    return " ".join([opening, *steps, question])
