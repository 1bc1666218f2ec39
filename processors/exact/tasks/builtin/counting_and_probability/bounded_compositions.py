"""Integer solutions of a sum under bounds, divisibility and order, by generating functions."""

from collections import Counter
from math import comb, prod
from random import Random

from ......schemas.problem import Subject
from ...formatting import format_list, format_polynomial, format_power, format_sum, format_tuple, resolve_choices
from ...mathematics.polynomials import multiply_polynomials
from ...mathematics.scaling import taper_complexity
from ...mathematics.state_tables import SERIES_NOTATION, format_series_table, sum_by_state
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    size = taper_complexity(complexity)
    variables = []  # (minimum, maximum or None, divisor)
    for index in range(2 + (size + 1) // 4):
        divisor = rng.choice((2, 3)) if size >= 5 and index % 3 == 1 else 1
        minimum = divisor * rng.randint(0, 3 // divisor)
        maximum = minimum + divisor * rng.randint(2 + complexity // 25, 8) if index < (size + 1) // 2 else None
        variables.append((minimum, maximum, divisor))
    chain_length = size // 5 if size >= 10 else 0
    remainder = rng.randint(2 + size * 3 // 2, 9 + 2 * size)
    offset = sum(minimum for minimum, _, _ in variables) + comb(chain_length + 1, 2)
    names = [f"x_{{{index}}}" for index in range(1, len(variables) + 1)]
    chain = [f"y_{{{index}}}" for index in range(1, chain_length + 1)]
    conditions = [
        (rf"${name} \ge {minimum}$" if maximum is None else rf"${minimum} \le {name} \le {maximum}$")
        + (f" with ${name}$ divisible by {divisor}" if divisor > 1 else "")
        for name, (minimum, maximum, divisor) in zip(names, variables, strict=True)
    ]
    steps = [f"Subtract from each variable its least possible value. These total {offset}, so {remainder} remains."]
    if chain:
        conditions.append(f"$0 < {' < '.join(chain)}$")
        steps.append(
            f"Widening the gap just below $y_i$ by 1 raises $y_i$ and every later $y$. So the gaps act as independent "
            f"unbounded variables that contribute multiples of {format_list(range(chain_length, 0, -1))}."
        )
    min_gap = 0 if complexity < 12 else 1 if complexity < 20 else 2
    if min_gap:
        conditions.append(rf"$\lvert x_{{i + 1}} - x_i \rvert \ge {min_gap}$ for $1 \le i < {len(variables)}$")
        total = _count_with_gaps(variables, chain_length, min_gap, remainder, steps)
    else:
        divisors = [divisor for _, _, divisor in variables] + list(range(1, chain_length + 1))
        exponents = [maximum - minimum + divisor for minimum, maximum, divisor in variables if maximum is not None]
        total = _extract_coefficient(exponents, divisors, remainder, steps)
    if total < 2:
        return None
    statement = (
        f"[[Find|Determine|Compute]] the number of [[ordered tuples of integers that satisfy|integer solutions of]] "
        f"${' + '.join(names + chain)} = {offset + remainder}$, [[subject to|given]] {format_list(conditions)}."
    )
    parameters = {
        "variables": variables,
        "chain_length": chain_length,
        "target": offset + remainder,
        "min_gap": min_gap,
    }
    return Instance(statement=resolve_choices(statement, rng), answer=total, steps=steps, parameters=parameters)


def _extract_coefficient(exponents: list[int], divisors: list[int], degree: int, steps: list[str]) -> int:
    """Return the coefficient of t^`degree` in the product of 1 - t^exponent over the product of 1 - t^divisor."""
    bar_count = divisors.count(1) - 1
    series = [comb(index + bar_count, bar_count) for index in range(degree + 1)]
    if not exponents:
        steps.append(
            rf"By stars and bars, the count is $\binom{{{degree + bar_count}}}{{{bar_count}}} = {series[-1]}$."
        )
        return series[-1]
    numerator = [1]
    for exponent in exponents:
        numerator = multiply_polynomials(numerator, [1, *[0] * (exponent - 1), -1])[: degree + 1]
    top, bottom = ("".join(f"(1 - {format_power('t', k)})" for k in sorted(values)) for values in (exponents, divisors))
    steps += [
        "A variable that takes $m$ values spaced $d$ apart has the generating function $(1 - t^{md})/(1 - t^d)$, with "
        f"numerator 1 if it is unbounded. We need the coefficient of $t^{{{degree}}}$ in "
        rf"$\frac{{{top}}}{{{bottom}}}$.",
        f"Up to degree {degree}, the numerator is ${format_polynomial(numerator, 't')}$.",
        "The factors $1 - t$ of the denominator give the series with coefficients "
        rf"$a_n = \binom{{n + {bar_count}}}{{{bar_count}}}$.",
    ]
    for divisor in sorted(divisors)[bar_count + 1 :]:
        _divide_series(series, divisor, steps)
    terms = [(value, series[degree - index]) for index, value in enumerate(numerator) if value]
    total = sum(map(prod, terms))
    steps.append(
        f"Pairing each $t^k$ of the numerator with $a_{{{degree} - k}}$ gives "
        f"${format_sum(rf'{a} \cdot {b}' for a, b in terms)} = {total}$."
    )
    return total


def _count_with_gaps(
    variables: list[tuple[int, int, int]], chain_length: int, min_gap: int, remainder: int, steps: list[str]
) -> int:
    """Return the number of solutions in which consecutive bounded `variables` differ by at least `min_gap`."""
    steps.append(
        "The gap condition couples consecutive $x_i$. So count the choices of $x_1$ to $x_i$ by the original value of "
        f"$x_i$ and by their total excess over the least values. {SERIES_NOTATION}"
    )
    counts = Counter({(-min_gap, 0): 1})
    for number, (minimum, maximum, divisor) in enumerate(variables, 1):
        counts = sum_by_state(
            ((value, excess + value - minimum), count)
            for (previous, excess), count in counts.items()
            for value in range(minimum, min(maximum, minimum + remainder - excess) + 1, divisor)
            if abs(value - previous) >= min_gap
        )
        steps.append(f"By $x_{{{number}}}$: {format_series_table(counts)}.")
    totals = sum_by_state((excess, count) for (_, excess), count in counts.items())
    series = [totals[excess] for excess in range(remainder + 1)]
    steps.append(rf"Summing over the last value gives the counts $a_0, a_1, \dots = {format_tuple(series)}$ by excess.")
    for divisor in range(1, chain_length + 1):
        _divide_series(series, divisor, steps)
    steps.append(f"The number of solutions is $a_{{{remainder}}} = {series[-1]}$.")
    return series[-1]


def _divide_series(series: list[int], divisor: int, steps: list[str]) -> None:
    """Divide the power `series` by 1 - t^`divisor`, in place."""
    for index in range(divisor, len(series)):
        series[index] += series[index - divisor]
    steps.append(
        f"Allowing any multiple of {divisor} divides the series by $1 - {format_power('t', divisor)}$. This adds the "
        rf"new $a_{{n - {divisor}}}$ to each $a_n$, so that $a_0, a_1, \dots$ become ${format_tuple(series)}$."
    )


TASK = Task(
    name="bounded_compositions",
    subject=Subject.COUNTING_AND_PROBABILITY,
    skills=("generating_functions", "stars_and_bars"),
    levels=(0.4, 3.8),
    generate=generate_instance,
    related=("subset_sum_residues",),
)
