"""An infinite sum of a rational function, by partial fractions."""

from fractions import Fraction
from itertools import accumulate
from math import prod
from random import Random

from ......schemas.problem import Subject
from ...formatting import format_number, format_polynomial, format_product, format_sum
from ...instances import FIND, create_instance
from ...mathematics.polynomials import evaluate_polynomial, multiply_polynomials
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    shifts = sorted(rng.sample(range(5 + complexity // 2), 2 + (complexity + 1) // 4))
    numerator = [rng.randint(1, 9) for _ in range(rng.randint(1, len(shifts) - 1))]
    steps = [
        r"Write the term as a sum of fractions $\frac{c_a}{n + a}$, one for each factor $n + a$ of the denominator."
    ]
    denominator = "".join(f"(n + {shift})" if shift else "n" for shift in shifts)
    if 3 <= complexity <= 12:
        expanded = format_polynomial(multiply_polynomials(*([shift, 1] for shift in shifts)), "n")
        steps.insert(0, f"The denominator factors as ${denominator}$.")
        denominator = expanded
    residues = []
    for shift in shifts:
        residues.append(
            evaluate_polynomial(numerator, -shift) / prod(other - shift for other in shifts if other != shift)
        )
        steps.append(
            f"Covering that factor and setting $n = {-shift}$ gives $c_{{{shift}}} = {format_number(residues[-1])}$."
        )
    steps.append(
        r"The coefficients add up to 0, so the tails cancel, and the sum is $-\sum c_a H_a$, where "
        r"$H_a = 1 + \frac{1}{2} + \cdots + \frac{1}{a}$ and $H_0 = 0$."
    )
    harmonic_numbers = list(accumulate((Fraction(1, k) for k in range(1, shifts[-1] + 1)), initial=Fraction()))
    terms = [(-residue, harmonic_numbers[shift]) for residue, shift in zip(residues, shifts, strict=True)]
    answer = sum((a * b for a, b in terms), Fraction())
    steps.append(f"This is ${format_sum(map(format_product, terms))} = {format_number(answer)}$.")
    statement = (
        rf"{FIND} the [[exact value|value|sum]] of the series $\sum_{{n=1}}^{{\infty}} "
        rf"\frac{{{format_polynomial(numerator, 'n')}}}{{{denominator}}}$[[ as a fraction in lowest terms|]]."
    )
    if answer.denominator == 1:
        statement = statement.partition("[[ as")[0] + "."
    return create_instance(statement, rng, answer, steps, numerator=numerator, shifts=shifts)


TASK = Task(
    name="telescoping_series",
    subject=Subject.INTERMEDIATE_ALGEBRA,
    skills=("partial_fractions", "telescoping"),
    levels=(1.0, 3.8),
    generate=generate_instance,
)
