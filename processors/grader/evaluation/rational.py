"""Exact rational evaluation of an expression tree, with a limit on the size of every intermediate result."""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction

from ..parsing.expression import Expression
from .time_budget import TimeBudget

MAX_BITS = 1 << 18
_MAX_INLINE_BITS = 1 << 13  # arithmetic on larger values is too slow to run on the event loop
_MAX_FACTORIAL = 10_000


class InexactError(Exception):
    """The evaluator cannot represent the value: it may be irrational, or it has too many digits."""


class UndefinedValueError(Exception):
    """The expression is undefined for the given variable values."""


def evaluate_rational(tree: Expression, point: Mapping[str, Fraction], budget: TimeBudget) -> Fraction:
    """Evaluate `tree` with the variable values in `point`, or raise `InexactError` or `UndefinedValueError`."""
    if isinstance(tree, Fraction):
        return tree
    if isinstance(tree, str):
        return point[tree]
    if tree.op not in _OPERATIONS and tree.op not in ("add", "mul"):
        raise InexactError
    values = [evaluate_rational(argument, point, budget) for argument in tree.args]
    if tree.op in _OPERATIONS:
        return _check_limits(Fraction(_OPERATIONS[tree.op](*values)), budget)
    total = values[0]
    for value in values[1:]:
        total = _check_limits(total + value if tree.op == "add" else total * value, budget)
    return total


def count_bits(value: Fraction) -> int:
    """Return the bit length of the numerator or the denominator, whichever is greater."""
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def _check_limits(value: Fraction, budget: TimeBudget) -> Fraction:
    budget.check_deadline()
    if count_bits(value) > MAX_BITS:
        raise InexactError
    if count_bits(value) > _MAX_INLINE_BITS:
        budget.check_blocking_allowed()
    return value


def _compute_power(base: Fraction, exponent: Fraction) -> Fraction:
    if base == 0 and exponent <= 0:
        raise UndefinedValueError
    if exponent.denominator == 2 and base >= 0:
        root = Fraction(math.isqrt(base.numerator), math.isqrt(base.denominator))
        if root * root == base:
            base, exponent = root, 2 * exponent
    if exponent.denominator != 1 or (count_bits(base) - 1) * abs(exponent) > MAX_BITS:
        raise InexactError
    return base**exponent.numerator


def _require_natural_number(value: Fraction, max_value: int) -> int:
    """Return `value` as an integer from 0 to `max_value`, or raise `InexactError` or `UndefinedValueError`."""
    if value.denominator != 1 or value > max_value:
        raise InexactError
    if value < 0:
        raise UndefinedValueError
    return value.numerator


def _compute_binomial(n: Fraction, k: Fraction) -> int:
    return math.comb(
        _require_natural_number(n, 10**18 if k < 100 else _MAX_FACTORIAL), _require_natural_number(k, _MAX_FACTORIAL)
    )


def _wrap_integer_operation(operation: Callable[..., int]) -> Callable[..., int]:
    return lambda *values: operation(*(_require_natural_number(abs(value), 10**100) for value in values))


def _create_opaque_function(salt: int) -> Callable[..., Fraction]:
    """Return a substitute for an undefined function such as `f`. It has no symmetry that could cause a false match."""
    return lambda *values: (
        1
        + sum((value**3 + salt * index) / (value**2 + value + salt) for index, value in enumerate(values, 1))
        / Fraction(7)
    )


_OPERATIONS: dict[str, Callable[..., Fraction | int]] = {
    "pow": _compute_power,
    "abs": Fraction.__abs__,
    "floor": math.floor,
    "ceil": math.ceil,
    "min": lambda *values: min(values),
    "max": lambda *values: max(values),
    "gcd": _wrap_integer_operation(math.gcd),
    "lcm": _wrap_integer_operation(math.lcm),
    "factorial": lambda value: math.factorial(_require_natural_number(value, _MAX_FACTORIAL)),
    "factorial2": lambda value: math.prod(range(_require_natural_number(value, _MAX_FACTORIAL), 0, -2)),
    "binomial": _compute_binomial,
    "f": _create_opaque_function(101),
    "g": _create_opaque_function(211),
}
