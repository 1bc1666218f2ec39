"""Reversal of a problem: one given is hidden, with a proof that the result determines it uniquely."""

from contextlib import suppress
from enum import Enum, auto
from typing import Any, NamedTuple

from .graph import (
    Node,
    Path,
    compute_difficulty,
    get_questions,
    get_stated_numbers,
    recompute_with,
    walk_integer_arguments,
)
from .operators import DomainError, IntegerParameter
from .values import Polynomial, SquareRoot, divide

SEARCH_WIDTH = 5  # the maximum number of candidates in the range of a `SEARCH` proof
OTHER_SOLUTION_RADIUS = 12
REVERSAL_DIFFICULTY_FACTOR = 1.1


class UniquenessProof(Enum):
    LINEAR = auto()  # unique among all numbers
    QUADRATIC = auto()  # unique among the positive numbers
    INCREASING = auto()  # unique among the positive integers
    DECREASING = auto()  # unique among the positive integers
    SEARCH = auto()  # unique in a range that the statement gives, by exhaustive search


class HiddenGiven(NamedTuple):
    """The given that a reversed problem asks for, and the proof that `value` is the only solution."""

    path: Path
    value: int
    proof: UniquenessProof
    other_root: Any = None  # for QUADRATIC: the root that is not positive
    search_results: tuple[tuple[int, Any], ...] = ()  # for SEARCH: each candidate and its result


class Graph(NamedTuple):
    """A complete problem. If `hidden_given` is set, the problem states the result of `root` and asks for that given."""

    root: Node
    hidden_given: HiddenGiven | None = None

    @property
    def difficulty(self) -> float:
        return compute_difficulty(self.root) * (REVERSAL_DIFFICULTY_FACTOR if self.hidden_given else 1)


def find_hideable_givens(root: Node) -> dict[Path, tuple[IntegerParameter, int]]:
    """Return the givens that a variable may replace and whose magnitude occurs only once in the statement."""
    if len(get_questions(root)) > 1:  # a statement with both a link and an unknown is too hard to read
        return {}
    magnitudes = [abs(number) for number in get_stated_numbers(root)]
    return {
        path: (parameter, argument)
        for path, parameter, argument in walk_integer_arguments(root)
        if isinstance(argument, int) and not parameter.is_literal and magnitudes.count(abs(argument)) == 1
    }


def hide_given(root: Node, path: Path, parameter: IntegerParameter, value: int) -> HiddenGiven | None:
    """Return the hidden given, or None unless `value` is provably the only value at `path` that gives the result."""
    try:
        result = recompute_with(root, path, Polynomial("k")).value
    except TypeError, DomainError:
        result = None
    equation = result.square if isinstance(result, SquareRoot) else result
    coefficients = equation.coefficients if isinstance(equation, Polynomial) else ()
    if len(coefficients) == 2:
        return HiddenGiven(path, value, UniquenessProof.LINEAR)
    if len(coefficients) == 3:
        other_root = divide(-coefficients[1], coefficients[2]) - value
        return HiddenGiven(path, value, UniquenessProof.QUADRATIC, other_root) if other_root <= 0 < value else None
    if parameter.monotonicity and len(path) == 1:
        proof = UniquenessProof.INCREASING if parameter.monotonicity > 0 else UniquenessProof.DECREASING
        return HiddenGiven(path, value, proof)
    return _prove_by_search(root, path, parameter, value) if result is None else None


def _prove_by_search(root: Node, path: Path, parameter: IntegerParameter, value: int) -> HiddenGiven | None:
    if value < 0:
        return None
    # The sum varies the index of `value` in the range. `value` is never an endpoint, since the statement shows both.
    start = value - 1 - sum(get_stated_numbers(root)) % (SEARCH_WIDTH - 2)
    candidates = range(max(start, parameter.low), min(start + SEARCH_WIDTH - 1, parameter.high) + 1)
    if len(candidates) < 4 or value in (candidates[0], candidates[-1]):
        return None
    try:
        search_results = tuple((candidate, recompute_with(root, path, candidate).value) for candidate in candidates)
    except DomainError:
        return None
    is_unique = sum(result == root.value for _, result in search_results) == 1
    # Without another solution nearby, the range in the statement would be redundant.
    if is_unique and _has_other_solution(root, path, parameter, value):
        return HiddenGiven(path, value, UniquenessProof.SEARCH, search_results=search_results)
    return None


def _has_other_solution(root: Node, path: Path, parameter: IntegerParameter, value: int) -> bool:
    """Return whether another number within `OTHER_SOLUTION_RADIUS` of `value` gives the same result."""
    low = max(parameter.low, value - OTHER_SOLUTION_RADIUS)
    high = min(parameter.high, value + OTHER_SOLUTION_RADIUS)
    for candidate in range(low, high + 1):
        with suppress(DomainError):
            if candidate != value and recompute_with(root, path, candidate).value == root.value:
                return True
    return False
