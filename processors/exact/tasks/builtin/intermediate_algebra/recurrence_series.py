"""An infinite sum of a linearly recurrent sequence, or of a product of such sequences."""

from fractions import Fraction
from itertools import product
from math import comb, isqrt, prod
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_linear_combination,
    format_math_list,
    format_number,
    format_polynomial,
    format_power,
)
from ...instances import FIND, create_instance
from ...mathematics.elimination import format_equation, solve_for_last_variable
from ...mathematics.polynomials import evaluate_polynomial, multiply_polynomials
from ...protocol import Instance, Task

# The orders of the recurrences in a product, by increasing complexity.
_ORDERS = ((2, 2), (2, 3), (3, 3), (2, 2, 3), (2, 3, 3), (2, 3, 4), (3, 3, 3))


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    return (_generate_weighted_sum if complexity < 12 else _generate_product_sum)(complexity, rng)


def _generate_weighted_sum(complexity: int, rng: Random) -> Instance | None:
    order, power = 1 + isqrt((complexity + 1) // 2), complexity // 6
    coefficients = [rng.choice((-2, -1, 1, 2, 3) if complexity else (2, 3, 4)) for _ in range(order)]
    initial_terms = [rng.randint(1, 9) for _ in range(order)]
    base = max(map(abs, coefficients)) + rng.randint(2, 4)  # exceeds the modulus of every characteristic root
    denominator = [1, *(-value for value in coefficients)]
    numerator = multiply_polynomials(denominator, initial_terms)[:order]
    steps = [
        r"Let $G(x) = \sum_{n \ge 0} a_n x^n$ and "
        f"$D(x) = {format_polynomial(denominator)}$. By the recurrence, all terms of $D(x)G(x)$ of degree {order} "
        f"or more cancel, so $D(x)G(x) = {format_polynomial(numerator)}$."
    ]
    x = Fraction(1, base)
    if power:
        steps.append(
            rf"The operator $T = x \frac{{d}}{{dx}}$ multiplies each $x^n$ by $n$. Write $g_k$ "
            rf"and $d_k$ for $T^k G$ and "
            rf"$T^k D$ at $x = {format_number(x)}$. By the product rule, $T^k(DG)$ there is $\sum_j "
            rf"\binom{{k}}{{j}} d_j g_{{k-j}}$."
        )
    moments: list[Fraction] = []
    derivatives = []
    for k in range(power + 1):
        right_side, derivative = (
            evaluate_polynomial([value * n**k for n, value in enumerate(polynomial)], x)
            for polynomial in (numerator, denominator)
        )
        derivatives.append(derivative)
        known_part = sum(comb(k, j) * derivatives[j] * moments[k - j] for j in range(1, k + 1))
        moments.append((right_side - known_part) / derivatives[0])
        name = f"g_{{{k}}}" if power else "G"
        equation = (
            f"{format_linear_combination([(derivatives[0], name), (known_part, '')])} = {format_number(right_side)}"
        )
        opening = (
            f"For $k = {k}$, $d_{{{k}}} = {format_number(derivative)}$ and"
            if power
            else f"At $x = {format_number(x)}$,"
        )
        steps.append(f"{opening} ${equation}$, so ${name} = {format_number(moments[-1])}$.")
    weight = f"{format_power('n', power)} " if power else ""
    statement = (
        f"{_format_sequence('a', coefficients, initial_terms)} {FIND} "
        rf"$\sum_{{n=0}}^{{\infty}} \frac{{{weight}a_n}}{{{base}^n}}$."
    )
    return create_instance(
        statement,
        rng,
        moments[-1],
        steps,
        recurrences=[coefficients],
        sequences=[initial_terms],
        base=base,
        power=power,
    )


def _generate_product_sum(complexity: int, rng: Random) -> Instance | None:
    """Multiply sequences term by term, which needs one unknown sum for each combination of their shifts."""
    orders = _ORDERS[(complexity - 6) // 14]
    recurrences = [[rng.choice((-1, 1)) for _ in range(order)] for order in orders]
    sequences = [[rng.randint(1, 5) for _ in range(order)] for order in orders]
    if len(set(map(tuple, recurrences))) < len(orders):
        return None
    base = 2 ** len(orders) + rng.randint(1, 2)  # every characteristic root has a modulus below 2
    shifts = list(product(*map(range, orders)))[::-1]
    variables = [f"S_{{{''.join(map(str, shift))}}}" for shift in shifts]
    equations = []
    for shift in shifts:
        successors = [
            {offset + 1: 1} if offset + 1 < len(recurrence) else dict(enumerate(reversed(recurrence)))
            for offset, recurrence in zip(shift, recurrences, strict=True)
        ]
        row = [
            base * (other == shift)
            - prod(weights.get(offset, 0) for weights, offset in zip(successors, other, strict=True))
            for other in shifts
        ]
        equations.append([*row, base * prod(terms[offset] for terms, offset in zip(sequences, shift, strict=True))])
    letters, offsets = "abc"[: len(orders)], "ijk"[: len(orders)]
    shifted_product = " ".join(f"{letter}_{{n+{offset}}}" for letter, offset in zip(letters, offsets, strict=True))
    steps = [
        rf"Let $S_{{{offsets}}} = \sum_{{n \ge 0}} {shifted_product}/{base}^n$. It equals its first term plus "
        f"$1/{base}$ times the sum with every shift increased by 1.",
        "A shift that reaches the order of its recurrence expands into smaller shifts. This gives "
        f"{format_math_list(format_equation(row, variables) for row in equations)}.",
    ]
    answer = solve_for_last_variable(equations, variables, steps)
    definitions = " ".join(map(_format_sequence, letters, recurrences, sequences, strict=True))
    summand = " ".join(f"{letter}_n" for letter in letters)
    statement = rf"{definitions} {FIND} $\sum_{{n=0}}^{{\infty}} \frac{{{summand}}}{{{base}^n}}$."
    return create_instance(statement, rng, answer, steps, recurrences=recurrences, sequences=sequences, base=base)


def _format_sequence(letter: str, coefficients: list[int], initial_terms: list[int]) -> str:
    recurrence = format_linear_combination(
        (value, f"{letter}_{{n-{lag}}}") for lag, value in enumerate(coefficients, 1)
    )
    values = format_math_list(f"{letter}_{{{n}}} = {value}" for n, value in enumerate(initial_terms))
    return (
        f"A sequence [[has|starts with]] {values}, and [[satisfies|obeys]] "
        rf"${letter}_n = {recurrence}$ for $n \ge {len(coefficients)}$."
    )


TASK = Task(
    name="recurrence_series",
    subject=Subject.INTERMEDIATE_ALGEBRA,
    skills=("generating_functions", "linear_recurrences"),
    levels=(0.7, 4.0),
    generate=generate_instance,
)
