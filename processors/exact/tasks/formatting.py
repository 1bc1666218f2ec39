"""Text and LaTeX formatting for tasks. A function that returns LaTeX omits the `$` delimiters."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction

from ..operator_graphs.templates import fill_placeholders, resolve_choices
from ..operator_graphs.templates import format_list as _format_items
from ..operator_graphs.values import factorise, sqrt, to_latex

__all__ = [
    "factorise",
    "format_count",
    "format_factorization",
    "format_linear_combination",
    "format_list",
    "format_math_list",
    "format_matrix",
    "format_number",
    "format_operand",
    "format_ordinal",
    "format_polynomial",
    "format_power",
    "format_product",
    "format_set",
    "format_square_root",
    "format_sum",
    "format_tuple",
    "resolve_choices",
]

type Rational = int | Fraction
type Item = Rational | str  # a string is inserted verbatim


def format_number(value: Item) -> str:
    r"""Return `7` or `-\frac{3}{4}`."""
    return value if isinstance(value, str) else to_latex(value)


def format_operand(value: Item) -> str:
    """Return `value` as a factor or a subtrahend: in parentheses if it is negative."""
    text = format_number(value)
    return _parenthesize(text) if text.startswith("-") else text


def format_power(base: Item, exponent: int | str) -> str:
    """Return `x^{3}` or `(-2)^{5}`, or the base alone if `exponent` is 1."""
    if exponent == 1:
        return format_operand(base)
    text = format_number(base)
    needs_parentheses = not isinstance(base, str) and not text.isdecimal()
    return f"{_parenthesize(text) if needs_parentheses else text}^{{{exponent}}}"


def format_square_root(square: Rational) -> str:
    r"""Return the simplified square root of `square`, such as `\frac{2\sqrt{3}}{5}`, by trial division."""
    return to_latex(sqrt(square))


def format_sum(terms: Iterable[Item]) -> str:
    """Return `3 - 4 + 5`, or `0` if there are no terms."""
    return " + ".join(map(format_number, terms)).replace("+ -", "- ") or "0"


def format_product(factors: Iterable[Item]) -> str:
    r"""Return `3 \cdot (-4)`, or `1` if there are no factors."""
    return r" \cdot ".join(map(format_operand, factors)) or "1"


def format_linear_combination(terms: Iterable[tuple[Rational, str]]) -> str:
    """Return `2x - y + 5` for `[(2, "x"), (-1, "y"), (0, "z"), (5, "")]`."""
    return format_sum(to_latex(coefficient, symbol) for coefficient, symbol in terms if coefficient)


def format_polynomial(coefficients: Sequence[Rational], variable: str = "x") -> str:
    """Return the polynomial whose coefficient of degree i is `coefficients[i]`, with the highest degree first."""
    terms = [(value, format_power(variable, degree) if degree else "") for degree, value in enumerate(coefficients)]
    return format_linear_combination(reversed(terms))


def format_factorization(exponents: Mapping[int, int]) -> str:
    r"""Return `2^{3} \cdot 5` for `{2: 3, 5: 1}`."""
    return format_product(format_power(prime, exponents[prime]) for prime in sorted(exponents) if exponents[prime])


def format_tuple(items: Iterable[Item]) -> str:
    """Return `(1, -2, 3)`."""
    return _parenthesize(", ".join(map(format_number, items)))


def format_set(items: Iterable[Item]) -> str:
    r"""Return `\{1, 2, 3\}`, in the order of `items`."""
    return rf"\{{{', '.join(map(format_number, items))}\}}"


def format_matrix(rows: Iterable[Iterable[Item]]) -> str:
    """Return a `pmatrix` on one line."""
    body = r" \\ ".join(" & ".join(map(format_number, row)) for row in rows)
    return rf"\begin{{pmatrix}} {body} \end{{pmatrix}}"


def format_list(items: Iterable[object], conjunction: str = "and") -> str:
    """Return the prose `1, 2 and 3`. `items` must not be empty."""
    return _format_items(list(items), conjunction)


def format_math_list(items: Iterable[Item], conjunction: str = "and") -> str:
    """Return the prose `$a$, $b$ and $c$`. `items` must not be empty."""
    return format_list((f"${format_number(item)}$" for item in items), conjunction)


def format_count(count: int, singular: str, plural: str | None = None) -> str:
    """Return the prose `1 coin` or `3 coins`. `plural` defaults to `singular` with an s."""
    return f"{count} {singular if count == 1 else plural or f'{singular}s'}"


def format_ordinal(number: int) -> str:
    """Return the prose `1st`, `12th` or `23rd`."""
    return fill_placeholders("@n#", {"n": number})


def _parenthesize(text: str) -> str:
    return rf"\left({text}\right)" if r"\frac" in text else f"({text})"
