"""The remainder of a high-degree sum or product by a divisor whose roots are roots of unity."""

from math import isqrt, lcm
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_linear_combination,
    format_polynomial,
    format_power,
)
from ...instances import FIND, create_instance
from ...mathematics.arithmetic import format_total
from ...mathematics.polynomials import evaluate_polynomial, multiply_polynomials, reduce_polynomial
from ...protocol import Instance, Task

_CYCLOTOMIC_POLYNOMIALS = {
    2: [1, 1],
    1: [-1, 1],
    4: [1, 0, 1],
    3: [1, 1, 1],
    6: [1, -1, 1],
    8: [1, 0, 0, 0, 1],
    12: [1, 0, -1, 0, 1],
    5: [1, 1, 1, 1, 1],
    10: [1, -1, 1, -1, 1],
}


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    return (_generate_sum if complexity < 12 else _generate_product)(complexity, rng)


def _generate_sum(complexity: int, rng: Random) -> Instance | None:
    orders = rng.sample(list(_CYCLOTOMIC_POLYNOMIALS)[: 2 + complexity], 1 + isqrt(complexity // 3))
    factors = [_CYCLOTOMIC_POLYNOMIALS[order] for order in orders]
    divisor, period = multiply_polynomials(*factors), lcm(*orders)
    exponents = sorted(rng.sample(range(2, 10 + 300 * complexity), 2 + complexity // 6), reverse=True)
    terms = [(rng.choice((-1, 1)) * rng.randint(1, 9), exponent) for exponent in exponents]
    point = rng.choice((2, 3, -2))
    steps = []
    if len(factors) > 1:
        steps.append(f"The divisor factors as ${''.join(f'({format_polynomial(factor)})' for factor in factors)}$.")
    power = format_power("x", period)
    steps.append(rf"The divisor divides ${power} - 1$, so ${power} \equiv 1$ and exponents reduce modulo {period}.")
    remainder = [0] * (len(divisor) - 1)
    for coefficient, exponent in terms:
        residue = reduce_polynomial([*[0] * (exponent % period), 1], divisor)
        remainder = [total + coefficient * value for total, value in zip(remainder, residue, strict=True)]
        steps.append(
            rf"Dividing, $x^{{{exponent}}} \equiv x^{{{exponent % period}}} \equiv {format_polynomial(residue)}$."
        )
    answer = evaluate_polynomial(remainder, point)
    steps.append(f"Combining these with their coefficients, $R(x) = {format_polynomial(remainder)}$.")
    dividend = format_linear_combination((coefficient, f"x^{{{exponent}}}") for coefficient, exponent in terms)
    statement = (
        f"Let $R(x)$ be the remainder [[when|obtained when]] ${dividend}$ is divided by "
        f"${format_polynomial(divisor)}$. {FIND} $R({point})$."
    )
    if len(divisor) == 2:
        statement = f"{FIND} the remainder when ${dividend}$ is divided by ${format_polynomial(divisor)}$."
    else:
        steps.append(f"So $R({point}) = {answer}$.")
    return create_instance(statement, rng, answer, steps, terms=terms, divisor=divisor, point=point)


def _generate_product(complexity: int, rng: Random) -> Instance | None:
    """Divide a product of trinomials. With repeated roots, the quotient of each exponent matters too."""
    period, multiplicity = 3 + complexity // 5 + rng.randint(0, 3), 1 + (complexity >= 20)
    cycle = [-1, *[0] * (period - 1), 1]
    divisor = multiply_polynomials(*[cycle] * multiplicity)
    factors = [
        [
            *(
                (rng.choice((-1, 1)), exponent)
                for exponent in sorted(rng.sample(range(1, 5 * period), 2), reverse=True)
            ),
            (1, 0),
        ]
        for _ in range(3 + complexity // 6)
    ]
    rule = (
        rf"By the binomial theorem, $x^{{{period}q + r}} \equiv q x^{{{period} + r}} - (q - 1)x^r$"
        if multiplicity == 2
        else rf"Exponents reduce by $x^{{{period}}} \equiv 1$"
    )
    steps = [f"{rule} modulo the divisor. Reduce each factor, and reduce again after each multiplication."]
    remainder, labels = [1], []
    for factor in factors:
        coefficients = [0] * (factor[0][1] + 1)
        for coefficient, exponent in factor:
            coefficients[exponent] = coefficient
        residue = reduce_polynomial(coefficients, divisor)
        remainder = reduce_polynomial(multiply_polynomials(remainder, residue), divisor)
        labels.append(f"({format_polynomial(coefficients)})")
        steps.append(
            f"The factor ${labels[-1]}$ reduces to ${format_polynomial(residue)}$, and the product so far to "
            f"${format_polynomial(remainder)}$."
        )
    magnitudes = [abs(value) for value in reversed(remainder) if value]
    steps.append(f"The absolute values of the coefficients add up to ${format_total(magnitudes)}$.")
    statement = (
        f"Let $R(x)$ be the remainder [[when|obtained when]] ${''.join(labels)}$ is divided by "
        f"${format_polynomial(divisor)}$. {FIND} the sum of the absolute values of the coefficients of $R$."
    )
    return create_instance(statement, rng, sum(magnitudes), steps, factors=factors, divisor=divisor)


TASK = Task(
    name="periodic_remainder",
    subject=Subject.INTERMEDIATE_ALGEBRA,
    skills=("polynomial_division", "roots_of_unity"),
    levels=(0.5, 3.8),
    generate=generate_instance,
)
