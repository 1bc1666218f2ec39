"""Metrics of how far an expression is from being evaluated, reduced, expanded or factored. Lower is simpler."""

import math
from fractions import Fraction

from ..parsing.expression import IMAGINARY, Expression, Node, get_variables, walk_tree

_MAX_TRIAL_DIVISOR = 1000
_MAX_ROOT_INDEX = 12
_UNEVALUATED_OPERATIONS = {"sum", "prod", "integral", "gcd", "lcm"}

Factor = tuple[Expression, Fraction]  # a base and its exponent


def is_unevaluated(tree: Expression) -> bool:
    """Return whether `tree` is anything but a number or a quotient of integers that is not itself an integer."""
    factors = [factor for factor in _get_factors(tree) if factor[0] not in (1, -1)]
    match factors:
        case [] | [(Fraction(), 1 | -1)]:
            return False
        case [(Fraction() as numerator, 1), (Fraction() as denominator, -1)] if denominator:
            return numerator.denominator * denominator.denominator > 1 or numerator % denominator == 0
    return True


def has_pending_operation(tree: Expression) -> bool:
    """Return whether `tree` has like terms, like factors or an operation on numbers alone."""
    for node in _get_nodes(tree):
        if node.op in _UNEVALUATED_OPERATIONS:
            return True
        if node.op == "add":
            terms = [frozenset(_get_symbolic_factors(term)) for term in _get_terms(node)]
            if len(set(terms)) < len(terms):
                return True
        elif node.op in ("mul", "pow"):
            exponents = [exponent for _, exponent in _get_numeric_factors(node)]
            bases = [base for base, _ in _get_symbolic_factors(node)]
            if sorted(exponents) not in ([], [1], [-1], [-1, 1]) or len(set(bases)) < len(bases):
                return True
    return False


def is_reducible(tree: Expression) -> bool:
    """Return whether a fraction in `tree` can be cancelled, or a perfect power extracted from a root."""
    for node in _get_nodes(tree):
        factors = _get_factors(node)
        numerator, denominator = (
            math.prod(_get_integer_content(base) for base, exponent in factors if exponent == sign) for sign in (1, -1)
        )
        if math.gcd(numerator, denominator) > 1:
            return True
        for base, exponent in factors:
            if 1 < exponent.denominator <= _MAX_ROOT_INDEX and (radicand := _get_integer_content(base)) > 1:
                divisors = range(2, min(math.isqrt(radicand), _MAX_TRIAL_DIVISOR) + 1)
                if any(radicand % divisor**exponent.denominator == 0 for divisor in divisors):
                    return True
    return False


def has_unexpanded_product(tree: Expression) -> bool:
    """Return whether a term of `tree` multiplies a sum by anything, or raises it to a power."""
    for term in _get_terms(tree):
        numerator = [(base, exponent) for base, exponent in _get_factors(term) if exponent >= 1 and base != 1]
        if any(_is_sum(base) and (exponent > 1 or len(numerator) > 1) for base, exponent in numerator):
            return True
    return False


def has_unexpanded_term(tree: Expression) -> bool:
    """Return whether `tree` is a sum that is neither expanded nor factored, such as `2(x + 1) + x`."""
    return _is_sum(tree) and has_unexpanded_product(tree)


def has_irrational_denominator(tree: Expression) -> bool:
    divisors = (base for node in _get_nodes(tree) for base, exponent in _get_factors(node) if exponent < 0)
    return any(exponent < 0 and exponent.denominator > 1 for _, exponent in _get_factors(tree)) or any(
        base == IMAGINARY or exponent.denominator > 1
        for divisor in divisors
        for term in _get_terms(divisor)
        for base, exponent in _get_factors(term)
    )


def has_composite_factor(tree: Expression) -> bool:
    """Return whether `tree` is anything but a product of prime powers, by trial division."""
    return not all(
        isinstance(base, Fraction)
        and base.denominator == exponent.denominator == 1
        and all(base % divisor for divisor in range(2, min(math.isqrt(abs(base.numerator)), _MAX_TRIAL_DIVISOR) + 1))
        for base, exponent in _get_factors(tree)
    )


def score_incomplete_factoring(tree: Expression) -> Fraction:
    """Return a relative score, possibly negative, that is lower the further `tree` is factored.

    Each factor with a variable subtracts its exponent, and adds 1/2 if its coefficients have a common divisor.
    """
    factors = [(base, abs(exponent)) for base, exponent in _get_factors(tree) if get_variables(base)]
    return sum((Fraction(_get_integer_content(base) > 1, 2) - exponent for base, exponent in factors), Fraction(0))


def count_operands(tree: Expression) -> int:
    """Count the factors of all terms, except -1: 1 for `2^7` and `ln 6`, 2 for `2^3 * 2^4` and `ln 2 + ln 3`."""
    return sum(base != -1 for term in _get_terms(tree) for base, _ in _get_factors(term))


def count_variable_uses(tree: Expression) -> int:
    return sum(isinstance(subtree, str) for subtree in walk_tree(tree))


def get_denominator_degree(tree: Expression) -> Fraction:
    """Return the highest degree of a denominator, which decreases when a common factor is cancelled."""
    return max(_get_degree(node, sign=-1) for node in walk_tree(tree))


def _get_degree(tree: Expression, sign: int = 1) -> Fraction:
    """Return the degree of the numerator (`sign` 1) or denominator (-1). A function of a variable has degree 1."""
    degree = Fraction(0)
    for base, exponent in _get_factors(tree):
        if sign * exponent > 0 and get_variables(base):
            degree += abs(exponent) * (max(map(_get_degree, _get_terms(base))) if _is_sum(base) else 1)
    return degree


def _get_nodes(tree: Expression) -> list[Node]:
    return [subtree for subtree in walk_tree(tree) if isinstance(subtree, Node)]


def _is_sum(tree: Expression) -> bool:
    return isinstance(tree, Node) and tree.op == "add"


def _get_terms(tree: Expression) -> list[Expression]:
    if isinstance(tree, Node) and tree.op == "add":
        return [term for argument in tree.args for term in _get_terms(argument)]
    return [tree]


def _get_factors(tree: Expression) -> list[Factor]:
    """Flatten nested products and powers with a numeric exponent."""
    match tree:
        case Node("mul", arguments):
            return [factor for argument in arguments for factor in _get_factors(argument)]
        case Node("pow", (base, Fraction() as power)):
            return [(inner_base, exponent * power) for inner_base, exponent in _get_factors(base)]
        case Node("pow", (base, Node("pow", (Fraction() as index, -1)))) if index:
            return [(inner_base, exponent / index) for inner_base, exponent in _get_factors(base)]
    return [(tree, Fraction(1))]


def _get_numeric_factors(tree: Expression) -> list[tuple[Fraction, Fraction]]:
    return [
        (base, exponent)
        for base, exponent in _get_factors(tree)
        if isinstance(base, Fraction) and exponent.denominator == 1 and abs(base) != 1
    ]


def _get_symbolic_factors(tree: Expression) -> list[Factor]:
    return [factor for factor in _get_factors(tree) if not isinstance(factor[0], Fraction) or factor[1].denominator > 1]


def _get_integer_content(tree: Expression) -> int:
    """Return the greatest common divisor of the integer coefficients of the terms of `tree`."""
    coefficients = (
        math.prod(base for base, exponent in _get_numeric_factors(term) if exponent == 1) for term in _get_terms(tree)
    )
    return math.gcd(*(int(coefficient) if coefficient % 1 == 0 else 1 for coefficient in coefficients))
