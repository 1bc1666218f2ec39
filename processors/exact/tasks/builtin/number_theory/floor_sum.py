"""Sums of the floor of a linear function and their moments, by exchanging the axes as in Euclid's algorithm."""

from fractions import Fraction
from functools import cache
from itertools import product
from math import comb
from random import Random

from ......schemas.problem import Subject
from ...formatting import format_math_list, format_polynomial, format_power, format_tuple, resolve_choices
from ...mathematics.arithmetic import format_total
from ...protocol import Instance, Task

type Moments = dict[tuple[int, int], int]  # the sum of k^i * y^j for each (i, j)


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    a, m = 0, 1
    for _ in range(1 + min(complexity, 12) // 2 + complexity // 14):
        a, m = m, rng.randint(1, 4) * m + a
    b, n = rng.randrange(m), rng.randint(m // 2, m) + 8 * complexity
    if complexity == 0:
        a, b, m, n = rng.randint(2, 9), 0, rng.randint(2, 7), rng.randint(2, 4)
    if a % m == 0 or (complexity and a < complexity // 2):
        return None
    a += m * rng.randrange(3) if complexity else 0
    degree = 1 + (complexity >= 8) + (complexity + 18) // 30
    floor_power = rng.randint((degree + 1) // 2, degree)
    index_power = degree - floor_power
    if complexity == 0:
        terms = [a * k // m for k in range(n + 1)]
        answer, steps = sum(terms), [f"Rounding each fraction down gives ${format_total(terms)}$."]
    else:
        steps = [
            r"Let $y_k = \lfloor (ak + b)/m \rfloor$ and $T_{i,j} = \sum_{k=0}^n k^i y_k^j$. Two operations reduce "
            "$(a, b, m, n)$, and a prime marks a sum after an operation.",
            r"Removing the integer parts $q = \lfloor a/m \rfloor$ and $r = \lfloor b/m \rfloor$ subtracts $qk + r$ "
            + (
                r"from $y_k$, so $T_{0,1} = T'_{0,1} + \sum (qk + r)$."
                if degree == 1
                else "from $y_k$, so expanding $k^i (y'_k + qk + r)^j$ gives $T_{i,j}$ in terms of the sums $T'$."
            ),
            "Counting the lattice points under the line by rows instead of columns gives the parameters $(m, m - "
            "b - 1, a, M - 1)$, where $M = y_n$. Then "
            + (
                "$T_{0,1} = nM - T'_{0,1}$."
                if degree == 1
                else r"$T_{i,j} = M^j S_i(n) - \sum_{t<M} ((t + 1)^j - t^j) S_i(y'_t)$, where $S_i(z) = \sum_{k=0}^z "
                rf"k^i$ is a polynomial. Expanding it needs only the sums with $i + j \le {degree}$."
            ),
        ]
        answer = _compute_moments(a, b, m, n, degree, steps)[index_power, floor_power]
        steps.append(f"The required sum is $T_{{{index_power},{floor_power}}}$ for the original parameters.")
    floor = rf"\left\lfloor \frac{{{format_polynomial([b, a], 'k')}}}{{{m}}} \right\rfloor"
    summand = (f"{format_power('k', index_power)} " if index_power else "") + format_power(floor, floor_power)
    statement = resolve_choices(rf"[[Find|Compute|Evaluate]] [[the sum |]]$\sum_{{k=0}}^{{{n}}} {summand}$.", rng)
    parameters = {"a": a, "b": b, "m": m, "n": n, "index_power": index_power, "floor_power": floor_power}
    return Instance(statement=statement, answer=answer, steps=steps, parameters=parameters)


def _compute_moments(a: int, b: int, m: int, n: int, degree: int, steps: list[str]) -> Moments:
    """Return the moments with i + j up to `degree`, and append their derivation to `steps`."""
    (q, slope), (r, intercept) = divmod(a, m), divmod(b, m)
    height = (slope * n + intercept) // m
    label = f"${format_tuple((a, b, m, n))}$"
    steps.append(
        f"For {label}, $q = {q}$ and $r = {r}$. Without them $M = {height}$"
        + ("." if height else ", so the remaining sums are 0.")
    )
    keys = [(i, j) for i, j in product(range(degree + 1), repeat=2) if i + j <= degree]
    transposed = _compute_moments(m, m - intercept - 1, slope, height - 1, degree, steps) if height else None
    reduced: Moments = {}
    for i, j in keys:
        coefficients = list(enumerate(_compute_power_sum_polynomial(i)))
        total = height**j * sum(value * n**power for power, value in coefficients)
        if transposed:
            total -= sum(comb(j, t) * value * transposed[t, power] for t in range(j) for power, value in coefficients)
        reduced[i, j] = int(total)
    moments = {
        (i, j): sum(
            comb(j, s) * comb(j - s, t) * q**t * r ** (j - s - t) * reduced[i + t, s]
            for s in range(j + 1)
            for t in range(j - s + 1)
        )
        for i, j in keys
    }
    reduced_text = f"counting by rows gives {_format_moments(reduced)}, and " if height else ""
    steps.append(f"For {label}, {reduced_text}restoring the integer parts gives {_format_moments(moments)}.")
    return moments


@cache
def _compute_power_sum_polynomial(power: int) -> tuple[Fraction, ...]:
    """Return the coefficients of 0^`power` + ... + z^`power`, by telescoping (k + 1)^(`power` + 1)."""
    coefficients = [Fraction(comb(power + 1, degree)) for degree in range(power + 2)]
    for lower_power in range(power):
        for degree, value in enumerate(_compute_power_sum_polynomial(lower_power)):
            coefficients[degree] -= comb(power + 1, lower_power) * value
    return tuple(value / (power + 1) for value in coefficients)


def _format_moments(moments: Moments) -> str:
    return format_math_list(f"T_{{{i},{j}}} = {value}" for (i, j), value in moments.items() if j)


TASK = Task(
    name="floor_sum",
    subject=Subject.NUMBER_THEORY,
    skills=("floor_function", "lattice_points", "euclidean_algorithm"),
    levels=(0.5, 5.0),
    generate=generate_instance,
)
