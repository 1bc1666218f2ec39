"""A functional equation whose substitutions reach only finitely many arguments."""

from collections import Counter
from fractions import Fraction
from itertools import pairwise
from math import gcd
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_linear_combination,
    format_math_list,
    format_number,
    format_polynomial,
)
from ...instances import FIND, create_instance
from ...mathematics.elimination import format_equation, solve_for_last_variable
from ...mathematics.linear_systems import solve_linear_system
from ...mathematics.polynomials import evaluate_polynomial
from ...protocol import Instance, Task

# (a, b, c, d) is the map (ax + b) / (cx + d), of order 2, 3, 4 and 6.
_MAPS = ((-1, 0, 0, 1), (0, 1, -1, 1), (1, 1, -1, 1), (2, -1, 1, 1))


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    return (_generate_single_orbit if complexity < 12 else _generate_periodic)(complexity, rng)


def _generate_single_orbit(complexity: int, rng: Random) -> Instance | None:
    a, b, c, d = _MAPS[min(3, (complexity + 1) // 3)]
    b += rng.randint(0, 9) * (c == 0)
    weight = [rng.choice((-3, -2, 2, 3))] if complexity < 10 else [rng.randint(-3, 3), rng.choice((-1, 1))]
    right_side = [rng.randint(-9, 9), rng.randint(1, 6)]
    start = rng.randint(3, 9 + complexity // 4)
    orbit = [Fraction(start)]
    while (following := (a * orbit[-1] + b) / (c * orbit[-1] + d)) != start:
        orbit.append(following)
    steps = [f"Repeating the substitution from {start} visits {format_math_list(orbit)}, and then returns."]
    constant, factor = Fraction(), Fraction(1)  # f(start) = constant + factor * f(x)
    for x, following in pairwise([*orbit, orbit[0]]):
        constant += factor * evaluate_polynomial(right_side, x)
        factor *= -evaluate_polynomial(weight, x)
        expression = format_linear_combination([(constant, ""), (factor, f"f({format_number(following)})")])
        steps.append(f"Using the equation at $x = {format_number(x)}$ gives $f({start}) = {expression}$.")
    if factor in (0, 1):
        return None
    answer = constant / (1 - factor)
    steps.append(f"Solving this, $f({start}) = {format_number(answer)}$.")
    argument = format_polynomial([b, a])
    argument = rf"\frac{{{argument}}}{{{format_polynomial([d, c])}}}" if c else argument
    call = rf"f\left({argument}\right)"
    term = (weight[0], call) if len(weight) == 1 else (1, f"({format_polynomial(weight)}){call}")
    domain = (
        "every real $x$"
        if c == 0
        else r"every integer $x \ge 3$ and every number reached from one by repeating the substitution"
    )
    statement = (
        f"[[A|The]] function $f$ [[satisfies|obeys]] ${format_linear_combination([(1, 'f(x)'), term])} = "
        f"{format_polynomial(right_side)}$ for {domain}. {FIND} $f({start})$."
    )
    return create_instance(
        statement, rng, answer, steps, substitution=[a, b, c, d], weight=weight, right_side=right_side, start=start
    )


def _generate_periodic(complexity: int, rng: Random) -> Instance | None:
    """Use substitutions modulo a period that do not commute, so that the equations form no chain or cycle."""
    period = 2 + 2 * complexity // 5 + rng.randint(0, 1)
    arguments = [[0, 1], [1, 1], [rng.randint(1, 5), rng.choice([a for a in range(2, period) if gcd(a, period) == 1])]]
    if complexity >= 20:
        arguments.append([rng.randint(0, 5), rng.randint(0, 3), 1])
    weights = [rng.randint(1, 2), *(rng.choice((-1, 1)) for _ in arguments[1:])]
    right_side, point = [rng.randint(-9, 9), rng.randint(1, 3), rng.choice((-1, 1))], rng.randrange(period)
    residues = [*range(point + 1, period), *range(point + 1)]  # f(point) is eliminated last
    equations = []
    for x in range(period):
        row: Counter[int] = Counter()
        for weight, argument in zip(weights, arguments, strict=True):
            row[int(evaluate_polynomial(argument, x)) % period] += weight
        equations.append([*(row[residue] for residue in residues), int(evaluate_polynomial(right_side, x))])
    if solve_linear_system(equations) is None:
        return None
    variables = [f"f({residue})" for residue in residues]
    steps = [
        f"By periodicity, each argument reduces modulo {period}, so there are {period} unknown values.",
        f"Substituting 0 to {period - 1} for $x$ gives "
        f"{format_math_list(format_equation(row, variables) for row in equations)}.",
    ]
    answer = solve_for_last_variable(equations, variables, steps)
    if answer.denominator < period or sum(map(len, steps)) > 900 * complexity:
        return None
    left_side = format_linear_combination(
        (weight, f"f({format_polynomial(argument)})") for weight, argument in zip(weights, arguments, strict=True)
    )
    statement = (
        f"[[A|The]] function $f$ from the integers to the reals has $f(x + {period}) = f(x)$ for every $x$, and "
        f"[[satisfies|obeys]] ${left_side} = {format_polynomial(right_side)}$ for each integer $x$ from 0 to "
        f"{period - 1}. {FIND} $f({point})$."
    )
    terms = list(zip(weights, arguments, strict=True))
    return create_instance(
        statement, rng, answer, steps, terms=terms, period=period, right_side=right_side, start=point
    )


TASK = Task(
    name="cyclic_functional_equation",
    subject=Subject.INTERMEDIATE_ALGEBRA,
    skills=("functional_equations", "linear_systems"),
    levels=(0.9, 3.6),
    generate=generate_instance,
)
