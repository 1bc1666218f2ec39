"""Equivalence of two expressions, decided by the cheapest method that can decide it.

The order is rational arithmetic, then arbitrary precision, then sympy. The first two evaluate variables at fixed sample
points. The last two are imported lazily, because most answers need neither.
"""

import random
from fractions import Fraction
from functools import lru_cache

from ....schemas.outcomes import Verdict
from ..parsing.expression import (
    IMPLICIT_LOG_BASE,
    INFINITY,
    E,
    Expression,
    Node,
    build_product,
    build_reciprocal,
    get_variables,
    negate_expression,
    replace_subtrees,
    walk_tree,
)
from ..verdicts import CORRECT, UNKNOWN, WRONG, combine_any, to_verdict
from .rational import MAX_BITS, InexactError, UndefinedValueError, evaluate_rational
from .time_budget import TimeBudget

_DISCRETE_OPERATORS = {"floor", "ceil", "factorial", "factorial2", "binomial", "gcd", "lcm"}
_PIECEWISE_OPERATORS = {"abs", "min", "max", "arcsin", "arccos", "arctan"}
_SYMBOLIC_OPERATORS = {"sum", "prod", "integral"}
_REAL_VARIABLES = "xyztθα"  # these take non-integer sample values even if the expression has a discrete operator
_SAMPLE_RANGES = [(1, 4), (0, 1), (-4, -1), (-9, 9), (20, 60), (-1, 0), (4, 12), (-60, -20), (-3, 3), (0, 3)]
_WIDE_SAMPLE_RANGES = [(100, 5000), (-5000, -100)]
_PIECEWISE_SAMPLE_COUNT = 36
_INFINITIES = (INFINITY, negate_expression(INFINITY))


def check_equivalence(
    left: Expression, right: Expression, budget: TimeBudget, assume_positive: bool = False
) -> Verdict:
    """Return `CORRECT` if the expressions are equal. With `assume_positive`, only positive values are sampled."""
    if left == right:
        return CORRECT
    if isinstance(left, Fraction) and isinstance(right, Fraction):
        return WRONG
    nodes = [subtree for tree in (left, right) for subtree in walk_tree(tree) if isinstance(subtree, Node)]
    if IMPLICIT_LOG_BASE in nodes:  # `log` without a base means base e in some sources and base 10 in others
        bases: list[dict[Expression, Expression]] = [{IMPLICIT_LOG_BASE: E}, {IMPLICIT_LOG_BASE: Fraction(10)}]
        return combine_any(
            check_equivalence(replace_subtrees(left, base), replace_subtrees(right, base), budget, assume_positive)
            for base in bases
        )
    if not any(node.op in _SYMBOLIC_OPERATORS for node in nodes):
        if INFINITY in nodes:
            return WRONG if left in _INFINITIES or right in _INFINITIES else UNKNOWN
        try:
            return _compare_at_samples(left, right, nodes, budget, assume_positive)
        except InexactError:
            if _is_huge_power(left, budget) != _is_huge_power(right, budget) and Fraction in (type(left), type(right)):
                return WRONG
            if roots := _take_common_root(left, right, budget):
                return check_equivalence(*roots, budget)
    budget.check_blocking_allowed()
    with budget.exclude_import_time("sympy_client"):
        from . import sympy_client

    return sympy_client.compare_with_sympy(left, right, budget)


def check_proportionality(
    left: Expression, right: Expression, budget: TimeBudget, require_same_sign: bool = False
) -> Verdict:
    """Return `CORRECT` if `left` is a constant multiple of `right`, so that `left = 0` is equivalent to `right = 0`."""
    variables = get_variables(left)
    if not variables or variables != get_variables(right):
        return WRONG
    for index in range(len(_SAMPLE_RANGES)):
        point: dict[Expression, Expression] = {
            name: _sample_value(name, index, is_integer=False, is_positive=True) for name in variables
        }
        left_constant, right_constant = replace_subtrees(left, point), replace_subtrees(right, point)
        left_value = approximate_constant(left_constant, budget)
        right_value = approximate_constant(right_constant, budget)
        if left_value and right_value and min(abs(left_value), abs(right_value)) > Fraction(1, 10**30):
            if require_same_sign and left_value * right_value < 0:
                return WRONG
            return check_equivalence(build_product(left, right_constant), build_product(right, left_constant), budget)
    return UNKNOWN


def approximate_constant(tree: Expression, budget: TimeBudget) -> Fraction | None:
    """Return the value of a real constant, which is exact if it is rational. Return None for any other expression."""
    if get_variables(tree):
        return None
    try:
        try:
            return evaluate_rational(tree, {}, budget)
        except InexactError:
            with budget.exclude_import_time("arbitrary_precision"):
                from . import arbitrary_precision

            return arbitrary_precision.approximate_real(tree, budget)
    except (InexactError, UndefinedValueError):
        return None


def _compare_at_samples(
    left: Expression, right: Expression, nodes: list[Node], budget: TimeBudget, assume_positive: bool
) -> Verdict:
    """Compare the values at the sample points. Raise `InexactError` if too few of them can be evaluated."""
    variables = get_variables(left) | get_variables(right)
    if not variables:
        try:
            return to_verdict(_are_equal_at(left, right, {}, budget))
        except UndefinedValueError:
            return WRONG
    is_discrete = any(node.op in _DISCRETE_OPERATORS or (node.op == "pow" and _is_alternating(node)) for node in nodes)
    is_piecewise = is_discrete or any(node.op in _PIECEWISE_OPERATORS for node in nodes)
    equal_count = undecided_count = 0
    for index in range(_PIECEWISE_SAMPLE_COUNT if is_piecewise else len(_SAMPLE_RANGES)):
        point = {
            name: _sample_value(name, index, is_discrete and name[0] not in _REAL_VARIABLES, assume_positive)
            for name in variables
        }
        try:
            if not _are_equal_at(left, right, point, budget):
                return WRONG
            equal_count += 1
        except UndefinedValueError:
            continue
        except InexactError:
            undecided_count += 1
    if equal_count < 2 or undecided_count > equal_count:
        raise InexactError
    return CORRECT


def _are_equal_at(left: Expression, right: Expression, point: dict[str, Fraction], budget: TimeBudget) -> bool:
    try:
        return evaluate_rational(left, point, budget) == evaluate_rational(right, point, budget)
    except InexactError:
        with budget.exclude_import_time("arbitrary_precision"):
            from . import arbitrary_precision

        return arbitrary_precision.are_numerically_equal(left, right, point, budget)


@lru_cache(maxsize=4096)
def _sample_value(name: str, index: int, is_integer: bool, is_positive: bool) -> Fraction:
    """Return the deterministic value of the variable `name` at sample point `index`."""
    rng = random.Random(f"{name} {index}")
    if is_integer:  # `n` takes consecutive values, to cover every residue class
        return Fraction(index + 2 if name == "n" else rng.randint(1, 2 * index + 4))
    ranges = _SAMPLE_RANGES + _WIDE_SAMPLE_RANGES
    low, high = ranges[index % len(ranges)]
    value = Fraction(rng.randrange(low * 1009 + 1, high * 1009), 1009)
    return abs(value) if is_positive else value


def _is_alternating(power: Node) -> bool:
    """Return whether `power` has a negative base and a variable exponent, like `(-1)^n`."""
    base, exponent = power.args
    return isinstance(base, Fraction) and base < 0 and bool(get_variables(exponent))


def _take_common_root(left: Expression, right: Expression, budget: TimeBudget) -> tuple[Expression, Expression] | None:
    """Reduce `a^m` and `b^n` with positive bases to `a^(m/n)` and `b`, which may be small enough to evaluate."""
    match left, right:
        case Node("pow", (Fraction() as a, m)), Node("pow", (Fraction() as b, n)) if min(a, b) > 0:
            left_exponent, right_exponent = approximate_constant(m, budget), approximate_constant(n, budget)
            if left_exponent and right_exponent and abs(right_exponent) > 1:
                return Node("pow", (a, build_product(m, build_reciprocal(n)))), b
    return None


def _is_huge_power(tree: Expression, budget: TimeBudget) -> bool:
    """Return whether `tree` is a power above `2^MAX_BITS`, which exceeds any number that an answer writes in digits."""
    if not (isinstance(tree, Node) and tree.op == "pow" and isinstance(tree.args[0], Fraction) and tree.args[0] >= 2):
        return False
    return _is_huge_power(tree.args[1], budget) or (approximate_constant(tree.args[1], budget) or 0) > MAX_BITS
