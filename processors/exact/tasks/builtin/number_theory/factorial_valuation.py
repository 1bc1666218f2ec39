"""The largest power of a number that divides a product of factorials and similar terms."""

from collections import Counter
from itertools import count
from math import prod
from random import Random

from ......schemas.problem import Subject
from ...formatting import factorise, format_factorization, format_product, format_sum, resolve_choices
from ...protocol import Instance, Parameters, Task

_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23)
# Each kind of factor needs another idea. Higher complexities unlock the later ones.
_FACTOR_TEMPLATES = {
    "factorial": "{n}!",
    "binomial": r"\binom{{{n}}}{{{a}}}",
    "odd_product": r"(1 \cdot 3 \cdot 5 \cdots {n})",
    "superfactorial": r"(1! \cdot 2! \cdots {n}!)",
    "power_differences": r"\prod_{{j=1}}^{{{n}}} ({a}^j - 1)",
    "power_sums": r"\prod_{{i=1}}^{{{n}}} \prod_{{j=1}}^{{{n}}} (i^2 + {a}j^3)",
}

type Factor = tuple[str, int, int]  # the kind, n and a


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    primes = rng.sample(_PRIMES[: 3 + complexity // 3], min(1 + (complexity + 2) // 4, 6))
    base = prod(prime ** rng.randint(1, 1 if complexity == 0 else 3) for prime in primes)
    n = rng.randint(6 + 12 * min(complexity, 5), 40 + 60 * min(complexity, 5))
    kinds = list(_FACTOR_TEMPLATES)[1 : complexity // 2]
    factors = [_sample_factor(kinds[-1 - index % len(kinds)], complexity, rng) for index in range(complexity // 4)]
    all_factors = [("factorial", n, 0), *factors]
    steps = [f"Since ${base} = {format_factorization(factorise(base))}$, consider each prime separately."]
    steps = steps if base not in _PRIMES else []
    bounds = []
    for prime, exponent in factorise(base).items():
        total = _sum_exponents(all_factors, prime, steps)
        bounds.append(total // exponent)
        if base not in _PRIMES:
            steps.append(rf"The prime {prime} requires $k \le \lfloor {total}/{exponent} \rfloor = {bounds[-1]}$.")
    if min(bounds) == 0:
        return None
    product = _format_factors(all_factors)
    statement = resolve_choices(
        f"[[Find|Determine|What is]] the [[largest|greatest]] integer $k$ [[such that|for which]] ${base}^k$ "
        f"[[divides|is a divisor of|is a factor of]] ${product}$",
        rng,
    )
    statement += "?" if statement.startswith("What") else "."
    parameters = {"base": base, "n": n, "factors": factors}
    return Instance(statement=statement, answer=min(bounds), steps=steps, parameters=parameters)


def invert_instance(parameters: Parameters, rng: Random) -> Instance | None:
    """Ask for the smallest n that reaches the same power. A minimum is unique."""
    base, n, factors = parameters["base"], parameters["n"], parameters["factors"]
    exponents = factorise(base)
    all_factors = [("factorial", n, 0), *factors]
    power = min(_sum_exponents(all_factors, prime, []) // exponent for prime, exponent in exponents.items())
    steps, bounds = [], []
    for prime, exponent in exponents.items():
        required = power * exponent - _sum_exponents(factors, prime, steps)
        if required <= 0:
            steps.append(f"The prime {prime} needs the exponent {power * exponent}, so it puts no bound on $n$.")
            continue
        bound = next(value for value in count(0, prime) if sum(_list_quotients(value, prime)) >= required)
        bounds.append(bound)
        steps.append(
            f"The prime {prime} must have an exponent of at least {required} in $n!$. By Legendre's formula that "
            f"exponent is {sum(_list_quotients(bound - 1, prime))} for $n = {bound - 1}$ and "
            rf"{sum(_list_quotients(bound, prime))} for $n = {bound}$, so $n \ge {bound}$."
        )
    product = format_product(["n!", *([_format_factors(factors)] if factors else [])])
    statement = f"[[Find|Determine]] the [[smallest|least]] positive integer $n$ such that ${base}^{{{power}}}$ "
    return Instance(
        statement=resolve_choices(f"{statement}[[divides|is a divisor of]] ${product}$.", rng),
        answer=max(bounds),
        steps=steps,
        parameters={"base": base, "power": power, "factors": factors},
    )


def _sample_factor(kind: str, complexity: int, rng: Random) -> Factor:
    if kind == "power_sums":
        return kind, rng.randint(complexity // 2, complexity), rng.randint(2, 30)
    n = 2 * rng.randint(8, 40) + 1
    return kind, n, rng.randint(3, n - 3) if kind == "binomial" else rng.choice((2, 6, 10, 12))


def _format_factors(factors: list[Factor]) -> str:
    # A product sign extends to the right, so those factors come last.
    ordered_factors = sorted(factors, key=lambda factor: factor[0].startswith("power_"))
    texts = [_FACTOR_TEMPLATES[kind].format(n=n, a=a) for kind, n, a in ordered_factors]
    return format_product(rf"\left({text}\right)" if text.startswith(r"\prod") else text for text in texts)


def _list_quotients(n: int, prime: int) -> list[int]:
    return [n // prime**power for power in range(1, n.bit_length()) if prime**power <= n]


def _sum_exponents(factors: list[Factor], prime: int, steps: list[str]) -> int:
    """Return the exponent of `prime` in the product of `factors`, and append its derivation to `steps`."""
    exponents = []
    for factor in factors:
        terms, method = _derive_exponent(factor, prime)
        exponents.append(sum(terms))
        calculation = f"{format_sum(terms)} = {sum(terms)}" if len(terms) > 1 else sum(terms)
        steps.append(f"{method} the exponent of {prime} in ${_format_factors([factor])}$ is ${calculation}$.")
    if len(factors) > 1:
        steps.append(f"Together these factors give {prime} the exponent ${format_sum(exponents)} = {sum(exponents)}$.")
    return sum(exponents)


def _derive_exponent(factor: Factor, prime: int) -> tuple[list[int], str]:
    """Return the terms of the exponent of `prime` in `factor`, and the start of the sentence that explains them."""
    kind, n, a = factor
    quotients = _list_quotients(n, prime)
    if kind == "factorial":
        return quotients, f"Counting the multiples of each power of {prime} up to {n} (Legendre's formula),"
    if kind == "binomial":
        terms = [sum(quotients), -sum(_list_quotients(a, prime)), -sum(_list_quotients(n - a, prime))]
        return terms, f"By Legendre's formula for ${n}!$, ${a}!$ and ${n - a}!$,"
    if kind == "odd_product":
        terms = [] if prime == 2 else [(quotient + 1) // 2 for quotient in quotients]
        return terms, f"Counting the odd multiples of each power of {prime} up to {n},"
    if kind == "superfactorial":
        terms = [sum(j // prime**power for j in range(n + 1)) for power in range(1, len(quotients) + 1)]
        return terms, rf"Summing $\lfloor j/q \rfloor$ over $j \le {n}$ for each power $q$ of {prime},"
    if kind == "power_sums":
        terms, modulus = [], prime
        while match_count := _count_power_sums(n, a, modulus):
            terms.append(match_count)
            modulus *= prime
        return terms, (
            f"Tabulating $i^2$ and $-{a}j^3$ modulo each power of {prime} and counting the pairs that agree, until "
            f"none do modulo {modulus},"
        )
    if a % prime == 0:
        return [], f"Since {prime} divides {a},"
    order = next(j for j in count(1) if pow(a, j, prime) == 1)
    exponent = next(j for j in count(1) if pow(a, order, prime ** (j + 1)) != 1)
    return [exponent * (n // order), sum(_list_quotients(n // order, prime))], (
        f"The order of {a} modulo {prime} is {order}, and $v_{{{prime}}}({a}^{{{order}}} - 1) = {exponent}$. Lifting "
        rf"the exponent gives ${exponent} + v_{{{prime}}}(i)$ for $j = {order} \cdot i$ with $i \le {n // order}$, so"
    )


def _count_power_sums(n: int, a: int, modulus: int) -> int:
    """Return the number of pairs (i, j) from 1 to `n` for which `modulus` divides i^2 + `a` * j^3."""
    square_counts = Counter(i * i % modulus for i in range(1, n + 1))
    return sum(square_counts[-a * j**3 % modulus] for j in range(1, n + 1))


TASK = Task(
    name="factorial_valuation",
    subject=Subject.NUMBER_THEORY,
    skills=("prime_factorization", "legendre_formula"),
    levels=(0.6, 3.8),
    generate=generate_instance,
    invert=invert_instance,
)
