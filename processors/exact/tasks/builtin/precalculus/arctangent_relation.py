"""A rational relation among arctangents, by factoring Gaussian integers."""

from fractions import Fraction
from math import atan, atan2, pi
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    factorise,
    format_factorization,
    format_linear_combination,
    format_math_list,
    format_number,
    format_product,
    format_sum,
    resolve_choices,
)
from ...mathematics.elimination import compute_determinant, format_equation, solve_for_last_variable
from ...protocol import Instance, Task

# (a, b) with a > b > 0 and a^2 + b^2 prime, in order of increasing norm.
_GAUSSIAN_PRIMES = sorted(
    ((a, b) for a in range(2, 20) for b in range(1, a) if factorise(a * a + b * b) == {a * a + b * b: 1}),
    key=lambda pair: pair[0] ** 2 + pair[1] ** 2,
)


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    if complexity < 2:
        return _generate_tangent_sum(complexity, rng)
    term_count = 1 + (min(complexity, 20) + 1) // 3 + max(complexity - 20, 0) // 5
    primes = sorted(rng.sample(_GAUSSIAN_PRIMES[: term_count + 2], term_count), key=_GAUSSIAN_PRIMES.index)
    terms = [_sample_term(primes, index % term_count, 2 + (complexity >= 20), rng) for index in range(term_count + 1)]
    rng.shuffle(terms)
    tangents, vectors = zip(*terms, strict=True)
    if len(set(tangents)) <= term_count or not _is_independent([vector[:-1] for vector in vectors[:-1]]):
        return None
    symbols = [rf"\theta_{{{number}}}" for number in range(1, term_count + 1)]
    steps = [
        r"The angle $\arctan \frac{b}{a}$ is the argument of $a + bi$. Factor each norm $a^2 + b^2$, and divide by "
        r"the Gaussian primes above its factors. Units and $1 + i$ contribute multiples of $\frac{\pi}{4}$, which a "
        "numerical estimate fixes.",
        f"Let {format_math_list(symbols)} be the arguments of the primes "
        f"{format_math_list(format_linear_combination([(a, ''), (b, 'i')]) for a, b in primes)}. By unique "
        r"factorization, they and $\pi$ are linearly independent over the rationals.",
    ]
    for tangent, vector in terms:
        combination = format_linear_combination(
            [*zip(vector[:-1], symbols, strict=True), (Fraction(vector[-1], 4), r"\pi")]
        )
        norm = tangent.numerator**2 + tangent.denominator**2
        steps.append(
            f"For ${format_number(tangent)}$, the norm is ${format_factorization(factorise(norm))}$, and "
            f"${_format_arctangent(tangent)} = {combination}$."
        )
    variables = [*(f"c_{{{number}}}" for number in range(1, term_count + 1)), "r"]
    multiplier = rng.randint(2, 9)
    equations = [
        [*row[:-1], 4 * (index == term_count), multiplier * row[-1]]
        for index, row in enumerate(zip(*vectors, strict=True))
    ]
    steps.append(
        f"Comparing coefficients gives {format_math_list(format_equation(row, variables) for row in equations)}."
    )
    answer = solve_for_last_variable(equations, variables, steps)
    if not answer:
        return None
    combination = format_sum(
        f"{variable} {_format_arctangent(tangent)}"
        for variable, tangent in zip(variables[:-1], tangents[:-1], strict=True)
    )
    statement = (
        f"[[There are unique|Suppose that there are]] rational numbers {format_math_list(variables)} such that "
        rf"${multiplier} {_format_arctangent(tangents[-1])} = {combination} + r\pi$, where $\arctan$ takes its "
        "principal value in radians. [[Find|Compute|Determine]] $r$."
    )
    parameters = {"tangents": list(map(str, tangents[:-1])), "target": str(tangents[-1]), "multiplier": multiplier}
    return Instance(statement=resolve_choices(statement, rng), answer=answer, steps=steps, parameters=parameters)


def _sample_term(
    primes: list[tuple[int, int]], required_index: int, max_extra_count: int, rng: Random
) -> tuple[Fraction, list[int]]:
    """Return a positive tangent, and its angle's coefficients of the arguments of `primes` and of pi / 4."""
    signs = [rng.choice((-1, 1)) for _ in primes]
    exponents = [0] * len(primes)
    x, y = 1, rng.randint(0, 1)
    for index in (
        required_index,
        *rng.choices(range(len(primes)), k=rng.randint(max_extra_count - 1, max_extra_count)),
    ):
        a, b = primes[index][0], signs[index] * primes[index][1]
        x, y = x * a - y * b, x * b + y * a
        exponents[index] += signs[index]
    tangent = Fraction(y, x) if x * y > 0 else Fraction(-x, y)
    residual = atan(tangent) - sum(exponent * atan2(b, a) for exponent, (a, b) in zip(exponents, primes, strict=True))
    return tangent, [*exponents, round(4 * residual / pi)]


def _is_independent(vectors: list[list[int]]) -> bool:
    gram_matrix = [[sum(a * b for a, b in zip(u, v, strict=True)) for v in vectors] for u in vectors]
    try:
        return compute_determinant(gram_matrix, []) != 0
    except ZeroDivisionError:  # a leading minor is 0, so a prefix of the vectors is dependent
        return False


def _generate_tangent_sum(complexity: int, rng: Random) -> Instance:
    a, b = (Fraction(value) ** (-1 if complexity else 1) for value in rng.sample(range(2, 12), 2))
    answer = (a + b) / (1 - a * b)
    statement = rf"[[Find|Compute|Evaluate]] $\tan\left({_format_arctangent(a)} + {_format_arctangent(b)}\right)$."
    steps = [
        r"Use $\tan(u + v) = \frac{\tan u + \tan v}{1 - \tan u \tan v}$.",
        rf"The value is $\frac{{{format_sum((a, b))}}}{{1 - {format_product((a, b))}}} = {format_number(answer)}$.",
    ]
    return Instance(
        statement=resolve_choices(statement, rng), answer=answer, steps=steps, parameters={"tangents": [str(a), str(b)]}
    )


def _format_arctangent(tangent: Fraction) -> str:
    return rf"\arctan {format_number(tangent)}"


TASK = Task(
    name="arctangent_relation",
    subject=Subject.PRECALCULUS,
    skills=("complex_arguments", "gaussian_integers"),
    levels=(0.9, 6.0),
    generate=generate_instance,
)
