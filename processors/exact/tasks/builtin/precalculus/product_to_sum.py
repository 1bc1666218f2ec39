"""One coefficient in the expansion of a product of sines and cosines, by complex exponentials."""

from collections import Counter
from fractions import Fraction
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_linear_combination,
    format_number,
    format_polynomial,
    format_power,
    format_product,
    format_sum,
    resolve_choices,
)
from ...mathematics.scaling import taper_complexity
from ...protocol import Instance, Task

type Factor = tuple[str, int]  # the function and its frequency


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    size = taper_complexity(complexity)
    factor_count = 2 + 3 * size // 4
    frequencies = sorted(rng.sample(range(1, 9 + size), factor_count))
    sine_count = 2 * rng.randint(0, factor_count // 2 if complexity else 0)
    sine_frequencies = rng.sample(frequencies, sine_count)
    factors = [("sin" if frequency in sine_frequencies else "cos", frequency) for frequency in frequencies]
    scale = rng.randint(1, 12) * 2 ** min(factor_count - 1, 3)
    steps = [
        r"Let $z = e^{ix}$, so that $2\cos ax = z^a + z^{-a}$ and $2i\sin ax = z^a - z^{-a}$. Multiply these Laurent "
        "polynomials in two groups."
    ]
    if factor_count > 2:
        steps.append(
            "The coefficients of $z^j$ and $z^{-j}$ are equal after an even number of sines, and opposite otherwise, "
            r"so only exponents $j \ge 0$ are shown."
        )
    left, right = (_expand_factors(factors[index::2], name, steps) for index, name in enumerate(("first", "second")))
    target = abs(rng.choice(list(left)) + rng.choice(list(right)))
    pairs = [
        (value, right[target - exponent]) for exponent, value in sorted(left.items()) if target - exponent in right
    ]
    coefficient = sum(a * b for a, b in pairs)
    if not target or not coefficient:
        return None
    multiplier = Fraction(scale * (-1) ** (sine_count // 2), 2 ** (factor_count - 1))
    answer = multiplier * coefficient
    steps += [
        f"Pairing the exponents of the two groups that add up to {target} gives the coefficient "
        f"${format_sum(map(format_product, pairs))} = {coefficient}$.",
        rf"Since $z^{{{target}}} + z^{{-{target}}} = 2{_format_factor(('cos', target))}$, multiply by $\frac{{2 \cdot "
        f"{scale}}}{{2^{{{factor_count}}}{f' i^{{{sine_count}}}' * bool(sine_count)}}} = {format_number(multiplier)}$ "
        f"to get ${format_number(answer)}$.",
    ]
    statement = (
        f"The [[function|expression]] ${scale} {' '.join(map(_format_factor, factors))}$ [[can be written as|equals]] "
        rf"$\sum_{{k=0}}^{{{sum(frequencies)}}} a_k \cos(kx)$ for all real $x$, with constant coefficients $a_k$. "
        f"[[Find|Compute]] $a_{{{target}}}$."
    )
    parameters = {"scale": scale, "factors": factors, "target": target}
    return Instance(statement=resolve_choices(statement, rng), answer=answer, steps=steps, parameters=parameters)


def _expand_factors(factors: list[Factor], group_name: str, steps: list[str]) -> dict[int, int]:
    """Return the nonzero coefficients of the product of z^a + z^-a or z^a - z^-a by exponent, and extend `steps`."""
    coefficients = {0: 1}
    for index, (function, frequency) in enumerate(factors):
        sign = 1 if function == "cos" else -1
        expanded: Counter[int] = Counter()
        for exponent, value in coefficients.items():
            expanded[exponent + frequency] += value
            expanded[exponent - frequency] += sign * value
        coefficients = {exponent: value for exponent, value in sorted(expanded.items(), reverse=True) if value}
        if index == 0:
            binomial = format_linear_combination(
                (value, format_power("z", exponent)) for exponent, value in coefficients.items()
            )
            steps.append(f"The {group_name} group starts with ${binomial}$, from ${_format_factor(factors[0])}$.")
        else:
            polynomial = format_polynomial(
                [coefficients.get(exponent, 0) for exponent in range(max(coefficients) + 1)], "z"
            )
            steps.append(rf"Including ${_format_factor(factors[index])}$ gives ${polynomial} + \cdots$.")
    return coefficients


def _format_factor(factor: Factor) -> str:
    return rf"\{factor[0]}({format_linear_combination([(factor[1], 'x')])})"


TASK = Task(
    name="product_to_sum",
    subject=Subject.PRECALCULUS,
    skills=("product_to_sum_formulas", "euler_formula"),
    levels=(0.8, 4.5),
    generate=generate_instance,
)
