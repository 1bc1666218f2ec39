"""The zeros of a factored trigonometric expression: their number, or the length on which it is positive."""

from collections import Counter
from fractions import Fraction
from itertools import batched, pairwise
from math import cos, gcd, lcm, pi, prod, sin
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_count,
    format_linear_combination,
    format_list,
    format_math_list,
    format_number,
    format_polynomial,
    format_sum,
    resolve_choices,
)
from ...instances import FIND, create_instance
from ...mathematics.arithmetic import format_total
from ...protocol import Instance, Task

type Factor = tuple[str, int, int, str, int]  # (f, a, sign, g, b) for f(ax) + sign * g(bx)
type Family = tuple[int, int]  # (m, r) for mx = r * pi / 2 modulo 2 * pi

_PHASES = {"cos": 0, "sin": 1}  # in quarter turns
# Frequencies with small prime factors make the families overlap often.
_FREQUENCIES = [value for value in range(1, 300) if 5040 % value == 0]


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    return (_generate_root_count if complexity < 12 else _generate_positive_length)(complexity, rng)


def _generate_root_count(complexity: int, rng: Random) -> Instance | None:
    factors = [_sample_factor(complexity, rng) for _ in range(1 + complexity // 3)]
    divisors = [_sample_factor(complexity // 2, rng) for _ in range(complexity // 8)]
    if len({*factors, *divisors}) < len(factors) + len(divisors):
        return None
    steps = [
        r"Write each factor as $\cos u - \cos v$, using $\sin t = \cos(t - \pi/2)$ and $-\cos t = \cos(t - \pi)$. It "
        r"is zero when $u - v$ or $u + v$ is a multiple of $2\pi$. This gives families of zeros, indexed by an "
        "integer $k$."
    ]
    families: list[Family] = []
    counts: list[int] = []
    for factor in divisors + factors:
        for frequency, phase in _list_families(factor):
            numerator = format_linear_combination([(4, "k"), (phase, "")])
            text = (
                f"Family {len(families) + 1}, from ${_format_factor(factor)}$, is $x = "
                rf"\frac{{({numerator})\pi}}{{{2 * frequency}}}$ for $0 \le k < {frequency}$."
            )
            if factor in divisors:
                steps.append(f"{text} These values make the denominator zero, and are excluded.")
            else:
                count, overlaps = _count_new_roots((frequency, phase), families)
                counts.append(count)
                repeats = f" Earlier families contain those with {format_list(overlaps, 'or')}." if overlaps else ""
                steps.append(f"{text}{repeats} It adds {format_count(count, 'solution')}.")
            families.append((frequency, phase))
    total = sum(counts)
    if total < 2:
        return None
    if len(counts) > 1:
        steps.append(f"The total is ${format_sum(counts)} = {total}$.")
    expression = (
        rf"\frac{{{_format_factors(factors)}}}{{{_format_factors(divisors)}}}" if divisors else _format_factors(factors)
    )
    statement = (
        r"[[Find|Compute|Determine]] the number of distinct [[real numbers|values of]] $x$ with $0 \le x < 2\pi$ for "
        f"which ${expression}$ {'is defined and ' * bool(divisors)}equals 0."
    )
    return Instance(
        statement=resolve_choices(statement, rng),
        answer=total,
        steps=steps,
        parameters={"factors": factors, "divisors": divisors},
    )


def _sample_factor(size: int, rng: Random) -> Factor:
    function, sign = rng.choice(list(_PHASES)), rng.choice((-1, 1))
    if size == 0:
        return function, rng.randint(2, 15), sign, "cos", 0
    while True:
        difference, total = sorted(rng.sample([value for value in _FREQUENCIES if value <= 12 + 7 * size], 2))
        if (total - difference) % 2 == 0:
            return function, (total + difference) // 2, sign, rng.choice(list(_PHASES)), (total - difference) // 2


def _list_families(factor: Factor) -> list[Family]:
    first, a, sign, second, b = factor
    first_phase, second_phase = _PHASES[first], _PHASES[second] + 1 + sign
    return sorted({(a - b, (first_phase - second_phase) % 4), (a + b, (first_phase + second_phase) % 4)})


def _count_new_roots(family: Family, earlier_families: list[Family]) -> tuple[int, list[str]]:
    """Return how many roots of `family` are in no earlier family, and the conditions on k that describe the others."""
    frequency, phase = family
    repeated: set[int] = set()
    overlaps: list[str] = []
    for number, (other_frequency, other_phase) in enumerate(earlier_families, 1):
        period = frequency // gcd(frequency, other_frequency)
        for residue in range(period):
            indices = range(residue, frequency, period)
            is_shared = (other_frequency * (4 * residue + phase) - other_phase * frequency) % (4 * frequency) == 0
            if is_shared and not repeated.issuperset(indices):
                repeated.update(indices)
                condition = rf"$k \equiv {residue} \pmod{{{period}}}$" if period > 1 else "any $k$"
                overlaps.append(f"{condition} (family {number})")
    return frequency - len(repeated), overlaps


def _format_factor(factor: Factor) -> str:
    first, a, sign, second, b = factor
    first_term, second_term = (
        rf"\{name} {format_linear_combination([(value, 'x')])}" if value else ""
        for name, value in ((first, a), (second, b))
    )
    return format_linear_combination([(1, first_term), (sign, second_term)])


def _format_factors(factors: list[Factor]) -> str:
    return (
        _format_factor(factors[0])
        if len(factors) == 1
        else "".join(f"({_format_factor(factor)})" for factor in factors)
    )


def _generate_positive_length(complexity: int, rng: Random) -> Instance | None:
    """Ask where the product is positive, which depends on the order and the multiplicity of all its zeros."""
    factors = [_sample_factor(complexity // 4, rng) for _ in range(2 + complexity // 10)]
    families = [family for factor in factors for family in _list_families(factor)]
    scale = lcm(*(frequency for frequency, _ in families))
    progressions = [
        range(phase * scale // frequency, 4 * scale, 4 * scale // frequency) for frequency, phase in families
    ]
    multiplicities = Counter(position for progression in progressions for position in progression)
    changes = sorted(position for position, multiplicity in multiplicities.items() if multiplicity % 2 and position)
    # Every zero is at an integer position, so position 1/2 has the sign of the first interval.
    x, functions = pi / (4 * scale), {"sin": sin, "cos": cos}
    is_positive = prod(functions[f](a * x) + sign * functions[g](b * x) for f, a, sign, g, b in factors) > 0
    lengths = [end - start for start, end in pairwise([0, *changes, 4 * scale])][not is_positive :: 2]
    answer = Fraction(sum(lengths), 2 * scale)
    if answer.denominator == 1 or len(set(factors)) < len(factors):
        return None
    steps = [
        r"Write each factor as $\cos u - \cos v$, a multiple of $\sin\frac{u - v}{2} \sin\frac{u + v}{2}$. Each of "
        r"these "
        rf"sines changes sign at equally spaced points. Measure $x$ in units of $\frac{{\pi}}{{{2 * scale}}}$, from "
        rf"0 to {4 * scale}."
    ]
    for factor, pair in zip(factors, batched(progressions, 2, strict=True), strict=True):
        forms = (format_polynomial([progression.start, progression.step], "k") for progression in pair)
        steps.append(f"The sines of ${_format_factor(factor)}$ are 0 at {format_math_list(forms)}, for integers $k$.")
    steps += [
        f"The product changes sign where an odd number of the sines is 0. In order, these points are "
        f"{format_list(changes)}.",
        f"It is {'positive' if is_positive else 'negative'} just after 0, so the intervals where it is positive have "
        f"the total length ${format_total(lengths)}$.",
        rf"So $r = \frac{{{sum(lengths)}}}{{{2 * scale}}} = {format_number(answer)}$.",
    ]
    statement = (
        rf"The set of $x$ with $0 \le x < 2\pi$ [[for which|such that]] ${_format_factors(factors)} > 0$ is a union of "
        rf"intervals with total length $r\pi$. {FIND} $r$."
    )
    return create_instance(statement, rng, answer, steps, factors=factors)


TASK = Task(
    name="trigonometric_root_count",
    subject=Subject.PRECALCULUS,
    skills=("trigonometric_equations", "congruences"),
    levels=(0.7, 5.0),
    generate=generate_instance,
)
