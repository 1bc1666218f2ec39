"""The coefficients for which a polynomial has only integer roots, by factoring one of its values."""

from itertools import product
from math import isqrt, prod, sumprod
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_linear_combination,
    format_math_list,
    format_polynomial,
    format_set,
    format_sum,
    format_tuple,
)
from ...instances import FIND, create_instance
from ...mathematics.arithmetic import list_divisors
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    return (_generate_quadratic if complexity < 9 else _generate_higher_degree)(complexity, rng)


def _generate_quadratic(complexity: int, rng: Random) -> Instance | None:
    shift = rng.choice((-1, 1)) * rng.randint(1, 9) if complexity >= 2 else 0
    constant = prod(rng.choice((2, 2, 3, 3, 5, 7)) for _ in range(2 + isqrt(complexity * 2 // 3)))
    constant = rng.randint(2, 35) if complexity == 0 else constant * rng.choice((-1, 1))
    offset = constant - shift * shift
    last_term = format_linear_combination([(shift, "k"), (offset, "")])
    factors = [f"({format_polynomial([shift, 1], root)})" if shift else root for root in "rs"]
    steps = [f"Let the roots be $r$ and $s$. By Vieta's formulas, $r + s = -k$ and $rs = {last_term}$."]
    if shift:
        steps.append(
            f"Eliminating $k$ and adding {shift * shift} to both sides gives ${''.join(factors)} = {constant}$."
        )
    divisors = [d for d in range(1, isqrt(abs(constant)) + 1) if constant % d == 0]
    values: set[int] = set()
    for divisor in divisors:
        pair_sum = divisor + constant // divisor
        new_values = sorted({2 * shift - pair_sum, 2 * shift + pair_sum})
        values.update(new_values)
        steps.append(
            f"The factors ${divisor}$ and ${constant // divisor}$, or their negatives, make $k$ "
            f"{format_math_list(new_values, 'or')}."
        )
    answer = sum(map(abs, values))
    steps.append(f"The absolute values add up to ${format_sum(abs(value) for value in sorted(values))} = {answer}$.")
    equation = format_linear_combination([(1, "x^2"), (1, "kx"), (shift, "k"), (offset, "")])
    statement = (
        f"[[Consider|Take]] all integers $k$ [[for which|such that]] both roots of ${equation} = 0$ (in $x$, possibly "
        f"equal) are integers. {FIND} the sum of $|k|$ "
        "over these $k$."
    )
    return create_instance(statement, rng, answer, steps, shift=shift, offset=offset)


def _generate_higher_degree(complexity: int, rng: Random) -> Instance | None:
    """Fix one value of the polynomial. Different factorizations of it often give the same sum of roots."""
    degree, point = 3 + (complexity >= 20) + (complexity >= 60), rng.randint(-4, 4)
    magnitude = prod(rng.choices((2, 2, 2, 3, 3, 5, 7, 11), k=3 + isqrt(complexity // 3) + rng.randint(0, 1)))
    factorizations = _list_factorizations(magnitude, degree, list_divisors(magnitude))
    if not complexity**2 // 25 <= len(factorizations) <= 4 + complexity**2 // 11:
        return None
    sign = rng.choice((-1, 1))
    steps = [
        f"For each root $r$, let $u = {format_linear_combination([(point, ''), (-1, 'r')])}$. These {degree} integers "
        f"have the product ${sign * magnitude}$, and by Vieta's formulas $k = "
        rf"{format_linear_combination([(1, r'\sum u'), (-degree * point, '')])}$.",
        f"Take each factorization of {magnitude}, negate an {'even' if sign > 0 else 'odd'} number of its factors in "
        "every way, and keep the values of $k$ that are new.",
    ]
    patterns = [signs for signs in product((1, -1), repeat=degree) if prod(signs) == sign]
    values: set[int] = set()
    for factors in factorizations:
        new_values = sorted({int(sumprod(signs, factors)) - degree * point for signs in patterns} - values)
        values.update(new_values)
        steps.append(f"${format_tuple(factors)}$ adds {f'${format_set(new_values)}$' if new_values else 'nothing'}.")
    answer = sum(map(abs, values))
    steps.append(f"The absolute values of these {len(values)} numbers add up to {answer}.")
    statement = (
        f"[[A|Suppose that a]] monic polynomial $P$ of degree {degree} has $P({point}) = {sign * magnitude}$, and "
        "all its "
        f"complex roots are integers, not necessarily distinct. Let $k$ be its coefficient of $x^{{{degree - 1}}}$. "
        f"{FIND} the sum of $|k|$ over all distinct possible values of $k$."
    )
    return create_instance(statement, rng, answer, steps, degree=degree, point=point, value=sign * magnitude)


def _list_factorizations(value: int, factor_count: int, divisors: list[int]) -> list[tuple[int, ...]]:
    """Return the non-decreasing tuples of `factor_count` of the increasing `divisors` whose product is `value`."""
    if factor_count == 1:
        return [(value,)]
    return [
        (divisor, *rest)
        for index, divisor in enumerate(divisors)
        if value % divisor == 0 and divisor**factor_count <= value
        for rest in _list_factorizations(value // divisor, factor_count - 1, divisors[index:])
    ]


TASK = Task(
    name="polynomial_integer_roots",
    subject=Subject.ALGEBRA,
    skills=("vieta_formulas", "factoring"),
    levels=(0.6, 3.5),
    generate=generate_instance,
)
