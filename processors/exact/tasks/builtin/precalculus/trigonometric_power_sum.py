"""Sums of powers or products of tangents and related functions at equally spaced angles."""

from fractions import Fraction
from math import comb
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_linear_combination,
    format_math_list,
    format_number,
    format_product,
    format_sum,
    format_tuple,
    resolve_choices,
)
from ...instances import FIND, create_instance
from ...protocol import Instance, Task
from ._mobius import list_mobius_terms

_BASE_FUNCTIONS = {"tan": "tan", "cot": "cot", "sec": "tan", "csc": "cot"}


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    return (_generate_power_sum if complexity < 12 else _generate_tangent_product)(complexity, rng)


def _generate_power_sum(complexity: int, rng: Random) -> Instance | None:
    if complexity == 0:
        return _generate_identity(rng)
    exponent, is_coprime = 1 + complexity // 3, complexity >= 7
    order = 2 * rng.randint(2, 24 + 2 * complexity) + 1
    terms = [term for term in list_mobius_terms(order) if term[0] > 1] if is_coprime else [(order, 1)]
    if is_coprime and len(terms) < 2:
        return None
    function = rng.choice(list(_BASE_FUNCTIONS))
    base = _BASE_FUNCTIONS[function]
    formula = r"\binom{n}{2j}" if base == "tan" else r"\frac{1}{n}\binom{n}{2j+1}"
    steps = [
        rf"For odd $n$, expand $\sin n\theta = 0$ by De Moivre's theorem. This gives a polynomial whose roots are "
        rf"$\{base}^2 \frac{{k\pi}}{{n}}$ for $1 \le k < n/2$, with elementary symmetric sums $e_j = {formula}$.",
        r"Newton's identities $p_j = e_1 p_{j-1} - e_2 p_{j-2} + \cdots + (-1)^{j-1} j e_j$ give the power sums $p_j$ "
        "of the roots.",
    ]
    if function != base:
        steps.append(
            rf"Since $\{function}^2 \theta = 1 + \{base}^2 \theta$, the binomial theorem combines these power sums, "
            "with $p_0 = (n - 1)/2$."
        )
    if is_coprime:
        steps.append(
            f"The terms with $k$ divisible by a factor $d$ of {order} form the full sum for $n = {order}/d$, so apply "
            "inclusion-exclusion over the prime factors."
        )
    sums = [sign * _compute_full_sum(function, divisor, exponent, steps) for divisor, sign in terms]
    total = sum(sums, Fraction())
    if is_coprime:
        steps.append(f"The result is ${format_sum(sums)} = {format_number(total)}$.")
    condition = f" that are relatively prime to {order}" * is_coprime
    statement = (
        rf"[[Find|Compute|Determine]] the [[exact value of the|exact]] sum of $\{function}^{{{2 * exponent}}} "
        rf"\frac{{k\pi}}{{{order}}}$ over all integers $k$ from 1 to {order // 2} inclusive{condition}."
    )
    parameters = {"function": function, "exponent": 2 * exponent, "order": order, "is_coprime": is_coprime}
    return Instance(statement=resolve_choices(statement, rng), answer=total, steps=steps, parameters=parameters)


def _compute_full_sum(function: str, order: int, exponent: int, steps: list[str]) -> Fraction:
    """Return the sum of `function`(k pi / `order`) ** (2 * `exponent`) for 0 < k < `order` / 2, and extend `steps`."""
    base = _BASE_FUNCTIONS[function]
    symmetric_sums = [
        Fraction(comb(order, 2 * index)) if base == "tan" else Fraction(comb(order, 2 * index + 1), order)
        for index in range(exponent + 1)
    ]
    power_sums = [Fraction(order // 2)]
    for degree in range(1, exponent + 1):
        factors = [*reversed(power_sums[1:]), degree]
        power_sums.append(
            sum(
                ((-1) ** index * symmetric_sums[index + 1] * factor for index, factor in enumerate(factors)), Fraction()
            )
        )
    for symbol, values in (("e", symmetric_sums), ("p", power_sums)):
        equations = (f"{symbol}_{{{index}}} = {format_number(values[index])}" for index in range(1, exponent + 1))
        steps.append(f"For $n = {order}$, {format_math_list(equations)}.")
    if function == base:
        return power_sums[-1]
    terms = [comb(exponent, index) * value for index, value in enumerate(power_sums)]
    total = sum(terms, Fraction())
    steps.append(f"The full sum for $n = {order}$ is ${format_sum(terms)} = {format_number(total)}$.")
    return total


def _generate_identity(rng: Random) -> Instance:
    function, value = rng.choice(("sec", "csc")), rng.randint(2, 20)
    base, total = _BASE_FUNCTIONS[function], 1 + value**2
    statement = rf"[[Given that|If]] $\{base} \theta = {value}$, [[find|compute]] $\{function}^2 \theta$."
    steps = [
        rf"Use the identity $\{function}^2 \theta = 1 + \{base}^2 \theta$.",
        f"The value is $1 + {value}^2 = {total}$.",
    ]
    parameters = {"function": function, "exponent": 2, "value": value}
    return Instance(statement=resolve_choices(statement, rng), answer=total, steps=steps, parameters=parameters)


def _generate_tangent_product(complexity: int, rng: Random) -> Instance | None:
    """Give each tangent its own multiple of the angle, so that the sum is no power sum of roots."""
    order = 2 * (complexity // 2 + rng.randint(0, 7)) + 1
    factor_count = 4 + 2 * ((complexity - 6) // 11)
    multipliers = sorted(rng.sample(range(1, order // 2 + 1), factor_count))
    steps = [
        rf"Let $z = e^{{2\pi i k/{order}}}$. Since $z^{{{order}}} = 1$, $i\tan\frac{{ak\pi}}{{{order}}} = "
        rf"\frac{{z^a - 1}}{{z^a + 1}} = z^a - z^{{2a}} + \cdots - z^{{{order - 1}a}}$.",
        f"Multiply these polynomials with exponents modulo {order}. The coefficients of $z^j$ and $z^{{-j}}$ are equal "
        f"after an even number of factors, and opposite otherwise, so list them for $j$ from 0 to {order // 2}.",
    ]
    coefficients = [1, *[0] * (order - 1)]
    for multiplier in multipliers:
        coefficients = [
            sum(
                (-1) ** (power + 1) * coefficients[(exponent - power * multiplier) % order] for power in range(1, order)
            )
            for exponent in range(order)
        ]
        steps.append(f"After $a = {multiplier}$, they are ${format_tuple(coefficients[: order // 2 + 1])}$.")
    sign = (-1) ** (factor_count // 2)
    answer = sign * order * coefficients[0]
    if not answer:
        return None
    steps.append(
        f"Include $k = 0$, whose term is 0. Then every nonconstant power of $z$ sums to 0. Dividing by "
        f"$i^{{{factor_count}}}$ "
        f"leaves ${format_product([sign, order, coefficients[0]])} = {answer}$."
    )
    factors = " ".join(rf"\tan\frac{{{format_linear_combination([(a, 'k')])}\pi}}{{{order}}}" for a in multipliers)
    statement = rf"{FIND} the [[exact value|value]] of $\sum_{{k=1}}^{{{order - 1}}} {factors}$."
    return create_instance(statement, rng, answer, steps, order=order, multipliers=multipliers)


TASK = Task(
    name="trigonometric_power_sum",
    subject=Subject.PRECALCULUS,
    skills=("de_moivre_theorem", "newton_identities"),
    levels=(0.5, 5.5),
    generate=generate_instance,
)
