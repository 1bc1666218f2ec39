"""The definition of a task, and of the problems that it generates."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction
from math import log
from numbers import Rational
from random import Random
from typing import Any

from ....schemas.problem import Subject

MAX_COMPLEXITY = 100

_MAX_DIFFICULTY = 10
_ANCHOR_COMPLEXITY = 10  # the complexity that `Task.levels[1]` rates

type Parameters = Mapping[str, Any]


class TaskSource(StrEnum):
    BUILTIN = "builtin"
    REASONING_GYM = "reasoning-gym"
    TEACHER = "teacher"
    PLUGIN = "plugin"


class UnparsableAnswerError(ValueError):
    """A checker cannot read the answer's notation, so the verdict is unknown."""


@dataclass(frozen=True, kw_only=True)
class Instance:
    """One generated problem."""

    statement: str
    answer: str | int | Fraction  # a string is LaTeX without `$`; for a construction, one valid example
    steps: Sequence[str]  # the worked solution, one line per step, without the closing sentence that boxes the answer
    parameters: Parameters = field(default_factory=dict)  # the statement's givens, as JSON values

    def __post_init__(self) -> None:
        if not isinstance(self.answer, str | Rational):
            raise TypeError(f"answer must be an int, a Fraction or a LaTeX string, not {type(self.answer).__name__}")
        if isinstance(self.steps, str):
            raise TypeError("steps must be a list of strings, not one string")


@dataclass(frozen=True, kw_only=True)
class Task:
    """A generator of problems whose difficulty rises with an integer complexity.

    `generate` and `invert` must take all randomness from their `Random` argument.
    """

    name: str
    subject: Subject
    # Takes a complexity from 0 to `max_complexity`. It returns None to reject its sample, and is then called again.
    generate: Callable[[int, Random], Instance | None]
    levels: tuple[float, float]  # the difficulty at complexity 0 and at complexity 10, on the scale of `level`
    skills: tuple[str, ...] = ()
    description: str = ""
    related: tuple[str, ...] = ()  # the tasks that `diversify` may move to
    # Takes the `parameters` of an instance, and returns a problem that states its result and asks for a given.
    # It returns None unless that problem has exactly one answer.
    invert: Callable[[Parameters, Random], Instance | None] | None = None
    # For a construction: takes the `parameters` and a response's final answer, and returns whether it is valid.
    check: Callable[[Parameters, str], bool] | None = None
    max_complexity: int = MAX_COMPLEXITY
    source: TaskSource = TaskSource.PLUGIN

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_]*", self.name) or self.name == "all":
            raise ValueError(f"invalid task name {self.name!r}: use a snake-case name other than 'all'")
        if self.subject not in list(Subject):
            raise ValueError(f"task {self.name} has subject {self.subject!r}: use one of {', '.join(Subject)}")
        if not 0 < self.levels[0] < self.levels[1] < _MAX_DIFFICULTY:
            raise ValueError(f"task {self.name} has levels {self.levels}: use two increasing numbers between 0 and 10")
        if not 0 <= self.max_complexity <= MAX_COMPLEXITY:
            raise ValueError(f"task {self.name} has max_complexity {self.max_complexity}: use 0 to {MAX_COMPLEXITY}")
        if self.invert and self.check:
            raise ValueError(f"task {self.name} sets both invert and check: a construction has no unique inverse")

    def compute_difficulty(self, complexity: int) -> float:
        """Return a difficulty that passes through `levels`, rises strictly with `complexity` and stays below 10.

        The odds d / (10 - d) of the difficulty d are a power of 1 + `complexity`.
        """
        initial_odds, anchor_odds = (level / (_MAX_DIFFICULTY - level) for level in self.levels)
        odds = initial_odds * (1 + complexity) ** log(anchor_odds / initial_odds, 1 + _ANCHOR_COMPLEXITY)
        return _MAX_DIFFICULTY * odds / (1 + odds)

    def find_complexity(self, difficulty: float) -> int:
        """Return the complexity whose difficulty is nearest to `difficulty`."""
        return min(range(self.max_complexity + 1), key=lambda value: abs(self.compute_difficulty(value) - difficulty))
