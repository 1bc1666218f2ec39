r"""Arbitrary-precision evaluation of an expression tree with mpmath, for values that are not rational.

The precision grows with the largest and smallest intermediate value, so that a difference is detected in both
`10^{80} + \sqrt2` and `\sqrt2 + 10^{-80}`.
"""

import os
import threading
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import mpmath

from ..parsing.expression import Expression, Node, get_variables
from ..parsing.normalization import TRIGONOMETRIC_FUNCTIONS
from .rational import MAX_BITS, InexactError, UndefinedValueError, count_bits, evaluate_rational
from .time_budget import TimeBudget

_GUARD_BITS = 256
_MAX_PRECISION_BITS = 6000
_MAX_ARGUMENT_BITS = 128  # the magnitude of an exponent or an angle determines the cost of evaluation
_MPMATH_FUNCTIONS = {name: name for name in (*TRIGONOMETRIC_FUNCTIONS, "sinh", "cosh", "tanh", "ln")}
_MPMATH_FUNCTIONS |= {"arc" + name: "a" + name for name in TRIGONOMETRIC_FUNCTIONS}

_context: Any = mpmath.MPContext()
_lock = threading.Lock()  # all threads share the precision of the context and mpmath's caches of constants


def _reset_lock() -> None:
    global _lock
    _lock = threading.Lock()


os.register_at_fork(after_in_child=_reset_lock)


def are_numerically_equal(
    left: Expression, right: Expression, point: Mapping[str, Fraction], budget: TimeBudget
) -> bool:
    """Return whether the values are equal at `point`. Raise `InexactError` if that needs too high a precision."""
    with budget.acquire_lock(_lock):
        low_precision_evaluator = _Evaluator(point, budget, _GUARD_BITS)
        left_value, right_value = (
            low_precision_evaluator.evaluate_tree(left),
            low_precision_evaluator.evaluate_tree(right),
        )
        is_reliable = low_precision_evaluator.max_cancelled_bits < _GUARD_BITS // 4
        if is_reliable and abs(left_value - right_value) > (abs(left_value) + abs(right_value)) / 2**64:
            return False
        precision = 2 * _GUARD_BITS + 3 * low_precision_evaluator.max_magnitude_bits
        if precision > _MAX_PRECISION_BITS:
            raise InexactError
        high_precision_evaluator = _Evaluator(point, budget, precision)
        difference = abs(high_precision_evaluator.evaluate_tree(left) - high_precision_evaluator.evaluate_tree(right))
        return bool(difference < _context.ldexp(1, -_GUARD_BITS - 2 * low_precision_evaluator.max_magnitude_bits))


def approximate_real(tree: Expression, budget: TimeBudget) -> Fraction:
    """Return the value of a real constant, to about 70 significant digits."""
    with budget.acquire_lock(_lock):
        value = _Evaluator({}, budget, _GUARD_BITS).evaluate_tree(tree)
        if value.imag or (value and abs(_context.mag(value)) > MAX_BITS):
            raise InexactError
        mantissa, exponent = abs(value.real).man_exp
        return (-1 if value.real < 0 else 1) * int(mantissa) * Fraction(2) ** int(exponent)


class _Evaluator:
    """Evaluates trees at one precision, and records the statistics from which the required precision is derived."""

    def __init__(self, point: Mapping[str, Fraction], budget: TimeBudget, precision: int) -> None:
        _context.prec = precision
        self._point, self._budget = point, budget
        self.max_magnitude_bits = 0  # the greatest |log2| of an intermediate value
        self.max_cancelled_bits = 0  # the greatest number of bits that one operation may have lost to cancellation

    def evaluate_tree(self, tree: Expression) -> Any:
        try:
            rational = evaluate_rational(tree, self._point, self._budget)
        except InexactError:
            assert isinstance(tree, Node)
            return self._evaluate_node(tree)
        self.max_magnitude_bits = max(self.max_magnitude_bits, count_bits(rational))
        return _context.mpf(rational.numerator) / rational.denominator

    def _evaluate_node(self, node: Node) -> Any:
        values = [self.evaluate_tree(argument) for argument in node.args]
        self._budget.check_deadline()
        try:
            result = self._apply_operator(node, values)
        except (ZeroDivisionError, ValueError, TypeError) as error:
            raise UndefinedValueError from error
        if not _context.isfinite(result):
            raise UndefinedValueError
        if result.imag and not any(value.imag for value in values) and get_variables(node):
            raise UndefinedValueError  # the point is outside the real domain, such as x = -1 for sqrt(x)
        self._record_statistics(node.op, result, values)
        return result

    def _record_statistics(self, op: str, result: Any, values: list[Any]) -> None:
        magnitude = _context.mag(result) if result else -_context.prec
        cancelled_bits = 0
        if op == "add" or op in _MPMATH_FUNCTIONS:
            cancelled_bits = max([0, *(_context.mag(value) for value in values if value)]) - magnitude
            self.max_cancelled_bits = max(self.max_cancelled_bits, cancelled_bits)
        if result and cancelled_bits < _context.prec - 32:  # otherwise the result is zero plus rounding error
            self.max_magnitude_bits = max(self.max_magnitude_bits, abs(magnitude))

    def _apply_operator(self, node: Node, values: list[Any]) -> Any:
        match node.op:
            case "pi" | "e":
                return +getattr(_context, node.op)
            case "i":
                return _context.mpc(0, 1)
            case "add":
                return sum(values[1:], values[0])
            case "mul":
                return _context.fprod(values)
            case "pow":
                return self._compute_power(node, *values)
            case "abs":
                return abs(values[0])
            case "min" | "max":
                return min(values) if node.op == "min" else max(values)
            case "floor" | "ceil":
                return self._round_to_integer(node.op, values[0])
            # Low precision is enough to prove a difference, and high-precision gamma tables are slow to build.
            case "factorial" if _context.prec <= _GUARD_BITS:
                return _context.factorial(_check_magnitude(values[0]))
            case name if name in _MPMATH_FUNCTIONS:
                argument = values[0] if name == "ln" else _check_magnitude(values[0])
                if name in ("sinh", "cosh", "tanh"):
                    self.max_magnitude_bits = max(self.max_magnitude_bits, 2 * int(abs(argument)))
                return getattr(_context, _MPMATH_FUNCTIONS[name])(argument)
        raise InexactError

    def _compute_power(self, node: Node, base: Any, exponent: Any) -> Any:
        if base and abs(_context.mag(base)).bit_length() > _MAX_ARGUMENT_BITS:
            raise InexactError
        if not base.imag and base.real < 0 and not _context.isint(exponent):
            try:
                rational = evaluate_rational(node.args[1], self._point, self._budget)
            except InexactError:
                rational = None
            if rational is not None and rational.denominator % 2:  # take the real root: the cube root of -8 is -2
                return (-1) ** (rational.numerator % 2) * _context.power(-base, _check_magnitude(exponent))
        return _context.power(base, _check_magnitude(exponent))

    def _round_to_integer(self, op: str, value: Any) -> Any:
        nearest_integer = _context.nint(value)
        if value:
            self.max_cancelled_bits = max(self.max_cancelled_bits, _context.mag(value))
        # A value such as ln(8)/ln(2) is an integer plus rounding error, which must not affect its floor or ceiling.
        if abs(value - nearest_integer) < _context.ldexp(1, -_context.prec * 3 // 4):
            return nearest_integer
        return getattr(_context, op)(value)


def _check_magnitude(value: Any) -> Any:
    """Return `value`, or raise `InexactError` if it is too large or too small to be a function's argument."""
    if value and not -_MAX_PRECISION_BITS * 2 < _context.mag(value) < _MAX_ARGUMENT_BITS:
        raise InexactError
    return value
