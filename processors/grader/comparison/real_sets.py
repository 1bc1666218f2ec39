"""Comparison of sets of real numbers written as intervals, inequalities, unions, intersections or differences."""

from fractions import Fraction
from typing import NamedTuple

from ....schemas.outcomes import Verdict
from ..evaluation.equivalence import approximate_constant, check_equivalence
from ..evaluation.time_budget import TimeBudget
from ..parsing.answer_types import Answer, AnswerList, Bracketed, Equation, Inequality, Quantity, SetOperation
from ..parsing.expression import INFINITY, Expression, get_variables, negate_expression
from ..verdicts import CORRECT, UNKNOWN, WRONG, combine_all, combine_any, to_verdict

_NEGATIVE_INFINITY = negate_expression(INFINITY)


class _Interval(NamedTuple):
    low: Expression
    high: Expression
    brackets: str


class _CompoundSet(NamedTuple):
    """An operation on sets.

    `operator` is `∪`, `∩`, `∖` or a comma. A comma is an intersection, as in `x > 1, x < 5`, unless that is empty: then
    it is a union, as in `x < 1, x > 5`.
    """

    operator: str
    operands: "tuple[_CompoundSet | _Interval, ...]"


_RealSet = _CompoundSet | _Interval


class _NotARealSetError(Exception):
    """The answer does not describe a set of real numbers."""


def has_set_relation(answer: Answer) -> bool:
    """Return whether `answer` contains an inequality or a set operation."""
    if isinstance(answer, AnswerList):
        return any(map(has_set_relation, answer.items))
    return isinstance(answer, Inequality | SetOperation) or (
        isinstance(answer, Equation) and has_set_relation(answer.right)
    )


def compare_real_sets(reference: Answer, answer: Answer, budget: TimeBudget) -> Verdict | None:
    """Compare two sets of values of the same variable. Return None if either answer is not such a set."""
    variables: set[str] = set()
    try:
        expected, actual = _convert_to_set(reference, variables), _convert_to_set(answer, variables)
    except _NotARealSetError:
        return None
    if len(variables) > 1:
        return None
    expected_intervals, actual_intervals = _get_intervals(expected), _get_intervals(actual)
    intervals = expected_intervals + actual_intervals
    ranks = _rank_endpoints({endpoint for interval in intervals for endpoint in (interval.low, interval.high)}, budget)
    if ranks is not None:
        if any(ranks[interval.low] > ranks[interval.high] for interval in intervals):
            return WRONG
        return to_verdict(_discretize_set(expected, ranks) == _discretize_set(actual, ranks))
    # Symbolic endpoints have no order, so each interval must equal some interval of the other set.
    if not (_is_union(expected) and _is_union(actual) and len(expected_intervals) == len(actual_intervals)):
        return UNKNOWN
    return combine_all(
        combine_any(_compare_intervals(interval, candidate, budget) for candidate in candidates)
        for sources, candidates in ((expected_intervals, actual_intervals), (actual_intervals, expected_intervals))
        for interval in sources
    )


def _convert_to_set(answer: Answer, variables: set[str], allow_point: bool = False) -> _RealSet:
    """Convert `answer` to a set, and add the variables that it constrains to `variables`.

    If `allow_point` is true, a single value is converted to a set with one element.
    """
    match answer:
        case Bracketed("()" | "[]" | "(]" | "[)" as brackets, (Quantity(low), Quantity(high))):
            return _Interval(low, high, brackets)
        case Inequality():
            return _convert_inequality(answer, variables)
        case SetOperation(operator, operands):
            return _CompoundSet(operator, tuple(_convert_to_set(operand, variables) for operand in operands))
        case AnswerList(items, kind):
            operator = {"and": "∩", "comma": ","}.get(kind, "∪") if has_set_relation(answer) else "∪"
            return _CompoundSet(operator, tuple(_convert_to_set(item, variables, kind == "set") for item in items))
        case Equation(label, True, _, right):
            if label.islower() and len(label) == 1:
                variables.add(label)
            return _convert_to_set(right, variables, allow_point=True)
        case Quantity(value) if allow_point:
            return _Interval(value, value, "[]")
    raise _NotARealSetError


def _convert_inequality(inequality: Inequality, variables: set[str]) -> _RealSet:
    """Convert an inequality in which one term is a bare variable, preferably `x`, and the others are its bounds."""
    terms, signs = inequality.terms, inequality.signs
    candidate_indexes = [1] if len(terms) == 3 else [0, 1] if len(terms) == 2 else []
    for index in sorted(candidate_indexes, key=lambda index: terms[index] != "x"):
        variable, bounds = terms[index], terms[:index] + terms[index + 1 :]
        if not isinstance(variable, str) or any(variable in get_variables(bound) for bound in bounds):
            continue
        variables.add(variable)
        if signs == "≠":
            all_reals = _Interval(_NEGATIVE_INFINITY, INFINITY, "()")
            return _CompoundSet("∖", (all_reals, _Interval(bounds[0], bounds[0], "[]")))
        low, low_sign = (terms[index - 1], signs[index - 1]) if index else (_NEGATIVE_INFINITY, "<")
        high, high_sign = (terms[index + 1], signs[index]) if index < len(signs) else (INFINITY, "<")
        return _Interval(low, high, ("(" if low_sign == "<" else "[") + (")" if high_sign == "<" else "]"))
    raise _NotARealSetError


def _get_intervals(real_set: _RealSet) -> list[_Interval]:
    if isinstance(real_set, _Interval):
        return [real_set]
    return [interval for operand in real_set.operands for interval in _get_intervals(operand)]


def _is_union(real_set: _RealSet) -> bool:
    return isinstance(real_set, _Interval) or (real_set.operator == "∪" and all(map(_is_union, real_set.operands)))


def _compare_intervals(left: _Interval, right: _Interval, budget: TimeBudget) -> Verdict:
    if left.brackets != right.brackets:
        return WRONG
    endpoint_pairs = ((left.low, right.low), (left.high, right.high))
    return combine_all(check_equivalence(*pair, budget) for pair in endpoint_pairs)


def _rank_endpoints(endpoints: set[Expression], budget: TimeBudget) -> dict[Expression, int] | None:
    """Return the dense rank of each endpoint by value, or None if some endpoint is not a real constant."""
    values: dict[Expression, Fraction] = {}
    for endpoint in endpoints - {_NEGATIVE_INFINITY, INFINITY}:
        value = approximate_constant(endpoint, budget)
        if value is None:
            return None
        values[endpoint] = value
    ranks: dict[Expression, int] = {_NEGATIVE_INFINITY: 0}
    previous_endpoint: Expression = _NEGATIVE_INFINITY
    for endpoint in sorted(values, key=values.__getitem__):
        ranks[endpoint] = ranks[previous_endpoint] + (
            check_equivalence(previous_endpoint, endpoint, budget) is not CORRECT
        )
        previous_endpoint = endpoint
    return ranks | {INFINITY: ranks[previous_endpoint] + 1}


def _discretize_set(real_set: _RealSet, ranks: dict[Expression, int]) -> set[int]:
    """Return the cells that the set covers: 2r is the endpoint of rank r, and 2r + 1 the open interval after it."""
    if isinstance(real_set, _Interval):
        first_cell = 2 * ranks[real_set.low] + (real_set.brackets[0] == "(")
        return set(range(first_cell, 2 * ranks[real_set.high] + (real_set.brackets[1] == "]")))
    first_cells, *other_cells = [_discretize_set(operand, ranks) for operand in real_set.operands] or [set[int]()]
    if real_set.operator == "∖":
        return first_cells.difference(*other_cells)
    if real_set.operator == "∪":
        return first_cells.union(*other_cells)
    return first_cells.intersection(*other_cells) or (
        first_cells.union(*other_cells) if real_set.operator == "," else set()
    )
