"""Exact values and their LaTeX forms."""

import math
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from itertools import zip_longest
from typing import Any

# An int, a Fraction or a Polynomial. The same operator function runs on all three.
type Number = Any


class SymbolicComparison:
    """The result of a comparison with a `Polynomial`. It can be combined with `&`, but has no truth value."""

    def __bool__(self) -> bool:
        raise TypeError("cannot branch on a polynomial: the result would not be polynomial in the variable")

    def __and__(self, other: object) -> Any:
        return self

    __rand__ = __and__


class Polynomial:
    """A polynomial in one variable, with the constant term first in `coefficients`.

    Running an operator on a polynomial gives the equation of a reversed problem. Any operation other than polynomial
    arithmetic raises TypeError, so a resulting equation holds for every value of the variable.
    """

    def __init__(self, variable: str, coefficients: tuple[Number, ...] = (0, 1)) -> None:
        while len(coefficients) > 1 and coefficients[-1] == 0:
            coefficients = coefficients[:-1]
        self.variable = variable
        self.coefficients = coefficients

    @property
    def denominator(self) -> int:
        return math.lcm(*(coefficient.denominator for coefficient in self.coefficients))

    def __add__(self, other: Number) -> Polynomial:
        pairs = zip_longest(self.coefficients, _get_coefficients(other), fillvalue=0)
        return Polynomial(self.variable, tuple(a + b for a, b in pairs))

    def __mul__(self, other: Number) -> Polynomial:
        other_coefficients = _get_coefficients(other)
        product = [0] * (len(self.coefficients) + len(other_coefficients) - 1)
        for i, a in enumerate(self.coefficients):
            for j, b in enumerate(other_coefficients):
                product[i + j] += a * b
        return Polynomial(self.variable, tuple(product))

    def __pow__(self, exponent: int) -> Number:
        return math.prod([self] * exponent)

    def __neg__(self) -> Polynomial:
        return self * -1

    def __sub__(self, other: Number) -> Polynomial:
        return self + -other

    def __rsub__(self, other: Number) -> Polynomial:
        return -self + other

    def __bool__(self) -> bool:
        return bool(SymbolicComparison())

    def _compare_symbolically(self, other: object) -> Any:
        return SymbolicComparison()

    __radd__ = __add__
    __rmul__ = __mul__
    __lt__ = __le__ = __gt__ = __ge__ = __eq__ = __ne__ = _compare_symbolically  # pyright: ignore[reportAssignmentType]


def _get_coefficients(value: Number) -> tuple[Number, ...]:
    if isinstance(value, Polynomial):
        return value.coefficients
    if isinstance(value, int | Fraction):
        return (value,)
    raise TypeError(f"expected an int, a Fraction or a Polynomial, got {type(value).__name__}")


@dataclass(frozen=True)
class SquareRoot:
    """An irrational square root. It can be a final answer, but not an argument of another operator."""

    square: Number


def divide(numerator: Number, denominator: Number) -> Number:
    """Return the exact quotient, as an int if it is an integer."""
    if isinstance(numerator, Polynomial):
        return numerator * Fraction(1, denominator)
    return simplify_fraction(Fraction(numerator, denominator))


def simplify_fraction(value: Any) -> Any:
    """Convert a Fraction whose denominator is 1 to an int. Return any other `value` unchanged."""
    return value.numerator if type(value) is Fraction and value.denominator == 1 else value


def sqrt(square: Number) -> Number:
    """Return the exact square root, as a `SquareRoot` unless it is rational."""
    if isinstance(square, Polynomial):
        return SquareRoot(square)
    numerator, denominator = math.isqrt(square.numerator), math.isqrt(square.denominator)
    is_rational = numerator * numerator == square.numerator and denominator * denominator == square.denominator
    return divide(numerator, denominator) if is_rational else SquareRoot(square)


def is_integer(value: Number) -> bool:
    """Return whether `value` is an integer. A polynomial counts as one, since its value is unknown."""
    return isinstance(value, int | Polynomial)


def are_coprime(a: Number, b: Number) -> bool:
    """Return whether `a` and `b` are coprime. A polynomial counts as coprime, since its value is unknown."""
    return isinstance(a, Polynomial) or isinstance(b, Polynomial) or math.gcd(a, b) == 1


def factorise(n: int) -> Counter[int]:
    """Return the exponent of each prime factor of `n`, smallest prime first."""
    exponents: Counter[int] = Counter()
    prime = 2
    while prime * prime <= n:
        while n % prime == 0:
            exponents[prime] += 1
            n //= prime
        prime += 1
    if n > 1:
        exponents[n] += 1
    return exponents


def to_latex(value: Number, unit: str = "") -> str:
    """Return `value` in LaTeX, multiplied by `unit` unless that is empty."""
    if isinstance(value, SquareRoot):
        return _format_square_root(value.square)
    if isinstance(value, Polynomial):
        text = _format_polynomial(value)
        return f"({text}){unit}" if unit and " " in text else text + unit
    numerator = str(abs(value.numerator))
    numerator = unit if unit and numerator == "1" else numerator + unit
    sign = "-" if value < 0 else ""
    return sign + (numerator if value.denominator == 1 else rf"\frac{{{numerator}}}{{{value.denominator}}}")


def _format_square_root(square: Number) -> str:
    if isinstance(square, Polynomial):
        return rf"\sqrt{{{to_latex(square)}}}"
    radicand = square.numerator * square.denominator
    coefficient = math.prod(prime ** (exponent // 2) for prime, exponent in factorise(radicand).items())
    return to_latex(Fraction(coefficient, square.denominator), rf"\sqrt{{{radicand // coefficient**2}}}")


def _format_polynomial(polynomial: Polynomial) -> str:
    if (denominator := polynomial.denominator) > 1:
        sign = -1 if max(polynomial.coefficients) <= 0 else 1
        numerator = _format_polynomial(polynomial * (sign * denominator))
        return rf"{'-' * (sign < 0)}\frac{{{numerator}}}{{{denominator}}}"
    variable = polynomial.variable
    terms = [
        to_latex(coefficient, ("", variable)[power] if power < 2 else f"{variable}^{{{power}}}")
        for power, coefficient in enumerate(polynomial.coefficients)
        if coefficient != 0
    ]
    # The highest power comes first, except in a difference of two terms: 9 - k reads better than -k + 9.
    if len(terms) != 2 or not terms[1].startswith("-") or terms[0].startswith("-"):
        terms.reverse()
    return " + ".join(terms).replace("+ -", "- ") or "0"
