"""The types and functions that define an operator, and the registry of all operators.

A *wording* is a text template for an operator in a problem statement. `templates.py` defines the syntax, and
`rendering.py` lists the forms.
"""

import inspect
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ....schemas.problem import Strategy, Subject
from .values import Number


class DomainError(Exception):
    """The arguments are outside the operator's domain, such as three side lengths that form no triangle."""


def require(*conditions: Any) -> None:
    """Raise `DomainError` if a condition is False. A `SymbolicComparison` counts as satisfied."""
    if any(condition is False for condition in conditions):
        raise DomainError


@dataclass(frozen=True)
class IntegerParameter:
    """An integer parameter whose magnitude is from `low` to `high`, inclusive."""

    low: int
    high: int
    is_signed: bool = False
    is_literal: bool = False  # must appear as digits, so neither a variable nor a link may replace it
    monotonicity: int = 0  # 1 if the result strictly increases with this parameter, -1 if it strictly decreases

    def accepts_value(self, value: object) -> bool:
        return type(value) is int and self.low <= (abs(value) if self.is_signed else value) <= self.high

    def compute_relative_size(self, value: int) -> float:
        """Return the magnitude of `value` on a logarithmic scale from 0 at `low` to 1 at `high`."""
        return math.log(abs(value) / self.low) / math.log(self.high / self.low)


# Only the first parameter of an operator may be an object, such as a triangle, which another operator builds.
type ParameterType = IntegerParameter | type


def positive(low: int, high: int) -> IntegerParameter:
    """Declare a positive integer parameter."""
    return IntegerParameter(low, high)


def signed(low: int, high: int) -> IntegerParameter:
    """Declare an integer parameter of either sign."""
    return IntegerParameter(low, high, is_signed=True)


def literal(low: int, high: int) -> IntegerParameter:
    """Declare a positive integer parameter that the wordings need as digits, so no variable may replace it."""
    return IntegerParameter(low, high, is_literal=True)


def increasing(low: int, high: int) -> IntegerParameter:
    """Declare a parameter with which the result strictly increases over all positive integers."""
    return IntegerParameter(low, high, monotonicity=1)


def decreasing(low: int, high: int) -> IntegerParameter:
    """Declare a parameter with which the result strictly decreases over all positive integers."""
    return IntegerParameter(low, high, monotonicity=-1)


class Step:
    """The result of an operator, with the template of its solution text and the template's intermediate values.

    Pass `is_suitable=False` for arguments that are in the domain but make a poor exercise, such as a trivial case.
    """

    def __init__(
        self, value: Any, solution_template: str, /, is_suitable: Any = True, **template_values: Number
    ) -> None:
        self.value = value
        self.solution_template = solution_template
        self.is_suitable = is_suitable is not False
        self.template_values = template_values


@dataclass(eq=False)
class Operator:
    """A typed function with its wordings. `easier` and `harder` arrange the operators in a hierarchy by cost."""

    name: str
    subject: Subject
    cost: float  # its contribution to the difficulty of a question
    compute: Callable[..., Step]
    parameter_names: tuple[str, ...]
    parameter_types: tuple[ParameterType, ...]
    wordings: tuple[str, ...]
    object_type: type | None  # the type of the object that it builds, or None if it returns a number
    unit: str  # a LaTeX factor of the result, such as pi, or ""
    examples: Sequence[tuple[int, ...]]  # argument tuples that are sampled instead of random arguments
    easier: Operator | None
    strategy: Strategy | None  # how it is harder than `easier`
    harder: list[Operator] = field(default_factory=list)

    @cached_property
    def question_wordings(self) -> list[str]:
        """The wordings that can ask for the result."""
        return [wording for wording in self.wordings if not is_result_clause(wording)]

    @cached_property
    def noun_phrases(self) -> list[str]:
        """The wordings that name the result without asking for it."""
        return [wording for wording in self.question_wordings if not is_sentence(wording)]

    @cached_property
    def reversed_wordings(self) -> list[str]:
        """The clauses that state the result or, if there are none, the noun phrases, to be followed by "is 7"."""
        return [wording for wording in self.wordings if is_result_clause(wording)] or self.noun_phrases

    @cached_property
    def link_phrases(self) -> list[str]:
        """The wordings that can replace a number in another question. LaTeX expressions are preferred."""
        standalone_phrases = [wording for wording in self.noun_phrases if " >> " not in wording]
        return list(filter(is_expression, standalone_phrases)) or standalone_phrases

    def walk_descendants(self) -> Iterator[Operator]:
        """Yield every operator that is reachable through `harder`, in preorder."""
        for harder_operator in self.harder:
            yield harder_operator
            yield from harder_operator.walk_descendants()


def is_expression(phrase: str) -> bool:
    """Return whether `phrase` is a single LaTeX formula with no surrounding text."""
    return phrase.startswith("$") and phrase.endswith("$") and phrase.count("$") == 2


def is_result_clause(wording: str) -> bool:
    """Return whether `wording` states the operator's result, as a reversed problem does."""
    return "@value" in wording


def is_sentence(wording: str) -> bool:
    return wording.rstrip("]").endswith((".", "?"))


OPERATORS: dict[str, Operator] = {}


@dataclass(frozen=True)
class OperatorRegistry:
    """A decorator factory that adds the operators of one subject to `OPERATORS`."""

    subject: Subject

    def __call__(
        self,
        cost: float,
        parameter_types: tuple[ParameterType, ...],
        *wordings: str,
        harder_than: tuple[Operator, Strategy] | None = None,
        object_type: type | None = None,
        unit: str = "",
        examples: Sequence[tuple[int, ...]] = (),
    ) -> Callable[[Callable[..., Step]], Operator]:
        """Return a decorator that registers a function as an operator. The function's name is stored in rows.

        `cost` is the operator's contribution to the difficulty. `harder_than` is its parent in the operator hierarchy,
        and the strategy that makes it harder than that parent. `object_type` is the type of the object that it builds.
        `examples` lists argument tuples to sample from, smallest first, for an operator whose random arguments are
        rarely valid.
        """

        def register_function(compute: Callable[..., Step]) -> Operator:
            easier, strategy = harder_than or (None, None)
            operator = OPERATORS[compute.__name__] = Operator(
                name=compute.__name__,
                subject=self.subject,
                cost=cost,
                compute=compute,
                parameter_names=tuple(inspect.signature(compute).parameters),
                parameter_types=parameter_types,
                wordings=wordings,
                object_type=object_type,
                unit=unit,
                examples=examples,
                easier=easier,
                strategy=strategy,
            )
            if easier:
                easier.harder.append(operator)
            return operator

        return register_function
