"""The number of points of a singular plane curve modulo a prime power, by Hensel lifting in two variables."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice, product
from math import comb, gcd, prod
from random import Random

from ...formatting import format_linear_combination, format_math_list, format_power, format_tuple, resolve_choices
from ...mathematics.arithmetic import compute_valuation, format_congruence, format_total
from ...protocol import Instance

type Polynomial = dict[tuple[int, int], int]  # the coefficient of x^i * y^j for each (i, j)


def generate_curve_instance(complexity: int, rng: Random) -> Instance | None:
    """Perturb a curve with a double component, so that the lifting branches along that component."""
    prime = rng.choice((2, 3))
    depth = next(depth for depth in range(1, 10) if 5 * prime**depth >= complexity)
    exponent = 2 * depth + 2 + complexity // 16
    conic = _sample_polynomial(2, rng)
    curve = Counter[tuple[int, int]]()
    for terms in product(conic.items(), conic.items(), _sample_polynomial(1, rng).items()):
        curve[sum(i for (i, _), _ in terms), sum(j for (_, j), _ in terms)] += prod(value for _, value in terms)
    curve.update({key: prime ** (2 * depth) * value for key, value in _sample_polynomial(3, rng).items()})
    if gcd(prime, *curve.values()) > 1:
        return None
    max_case_count = 2 * complexity
    cases = list(islice(_iterate_cases(curve, prime, exponent, exponent, 0, (0, 0)), max_case_count + 1))
    terms = [point_count for point_count, _ in cases if point_count]
    if not terms or not 2 * complexity // 3 <= len(cases) <= max_case_count:
        return None
    if sum(terms) // prime ** compute_valuation(sum(terms), prime) < complexity // 4:
        return None  # a small multiple of a prime power could be guessed
    steps = [
        f"Fix the base-{prime} digits of $x$ and $y$ from the right, and divide out the common power of {prime} after "
        f"each substitution. By Hensel's lemma, a root modulo {prime} with a nonzero gradient has {prime} lifts at "
        "each further level. A singular root needs another substitution.",
        *(step for _, step in cases),
        f"The total is ${format_total(terms)}$.",
    ]
    modulus = format_power(prime, exponent)
    statement = resolve_choices(
        rf"[[Find|Determine|Compute]] the number of ordered pairs $(x, y)$ of integers with $0 \le x, y < {modulus}$ "
        f"for which ${_format_polynomial(curve, 'xy')}$ is [[divisible by|a multiple of]] ${modulus}$.",
        rng,
    )
    parameters = {"terms": [(*key, value) for key, value in curve.items()], "prime_powers": [(prime, exponent)]}
    return Instance(statement=statement, answer=sum(terms), steps=steps, parameters=parameters)


def _sample_polynomial(degree: int, rng: Random) -> Polynomial:
    return {(i, j): rng.randint(-2, 2) for i in range(degree + 1) for j in range(degree + 1 - i)}


def _iterate_cases(
    curve: Polynomial, prime: int, exponent: int, precision: int, depth: int, origin: tuple[int, int]
) -> Iterator[tuple[int, str]]:
    """Yield the number of points that each case settles modulo `prime**exponent`, with its step.

    With (x, y) = `origin` + `prime**depth` * (u, v), `curve` in u and v must vanish modulo `prime**precision`.
    """
    scale = prime**depth
    context = f"For $(x, y) = {format_tuple(origin)} + {scale}(u, v)$" if depth else "At first"
    content = gcd(prime**precision, *curve.values())
    precision -= compute_valuation(content, prime)
    pair_count = prime ** (2 * (exponent - depth))
    if precision == 0:
        yield pair_count, f"{context}, the condition always holds, which contributes {pair_count}."
        return
    modulus = prime**precision
    curve = {key: residue for key, value in curve.items() if (residue := value // content % modulus)}
    terms = [(i, j, value) for (i, j), value in curve.items() if value % prime]
    roots = [
        (x, y)
        for x, y in product(range(prime), repeat=2)
        if sum(value * x**i * y**j for i, j, value in terms) % prime == 0
    ]
    singular_roots = [
        (x, y)
        for x, y in roots
        if sum(value * i * x ** (i - 1) * y**j for i, j, value in terms if i) % prime == 0
        and sum(value * j * x**i * y ** (j - 1) for i, j, value in terms if j) % prime == 0
    ]
    smooth_count, lift_count = len(roots) - len(singular_roots), pair_count // (prime * modulus)
    findings = [rf"The nonsingular roots contribute ${smooth_count} \cdot {lift_count}$."] if smooth_count else []
    if singular_roots:
        findings.append(f"It is singular at {format_math_list(map(format_tuple, singular_roots))}.")
    congruence = format_congruence(_format_polynomial(curve, "uv" if depth else "xy"), 0, modulus)
    yield smooth_count * lift_count, f"{context}, ${congruence}$. {' '.join(findings) or 'It has no root.'}"
    for x, y in singular_roots:
        next_origin = (origin[0] + scale * x, origin[1] + scale * y)
        yield from _iterate_cases(
            _substitute_digits(curve, x, y, prime), prime, exponent, precision, depth + 1, next_origin
        )


def _substitute_digits(curve: Polynomial, x: int, y: int, prime: int) -> Polynomial:
    """Return f(`x` + `prime` * u, `y` + `prime` * v)."""
    result = Counter[tuple[int, int]]()
    for (i, j), value in curve.items():
        for s, t in product(range(0 if x else i, i + 1), range(0 if y else j, j + 1)):
            result[s, t] += value * comb(i, s) * comb(j, t) * x ** (i - s) * y ** (j - t) * prime ** (s + t)
    return result


def _format_polynomial(curve: Polynomial, variables: str) -> str:
    return format_linear_combination(
        (curve[key], "".join(format_power(name, power) for name, power in zip(variables, key, strict=True) if power))
        for key in sorted(curve, key=lambda key: (sum(key), key), reverse=True)
    )
