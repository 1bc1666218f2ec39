"""Binomial coefficients modulo primes and prime powers, by Lucas's theorem and the unit parts of factorials."""

from collections import Counter
from itertools import accumulate, product
from math import comb, isqrt, prod
from random import Random

from ......schemas.problem import Subject
from ...formatting import format_list, format_product, resolve_choices
from ...mathematics.arithmetic import PRIMES, combine_congruences, format_congruence, format_mapping, format_total
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    if complexity >= 12:
        return _generate_row_count(complexity, rng)
    primes = sorted(rng.sample(PRIMES[:6], 1 + isqrt(complexity // 2)))
    exponents = {
        prime: rng.randint(2, 4 if prime < 4 else 2) if complexity > 5 and prime < complexity else 1 for prime in primes
    }
    modulus = prod(prime**exponent for prime, exponent in exponents.items())
    n = rng.randint(4 + 10 * complexity, 10 + 40 * complexity + complexity**3)
    k = rng.randint(2, n - 2) if complexity else 2
    steps, congruences = [], []
    if complexity == 0:
        answer = comb(n, k) % modulus
        steps.append(
            rf"The coefficient is ${n} \cdot {n - 1}/2 = {comb(n, k)} = {modulus} \cdot {comb(n, k) // modulus} + "
            rf"{answer}$."
        )
    else:
        # A residue of 0 ends a case at once, so at most a third of the prime powers may give it.
        valuations = {
            prime: sum(
                n // prime**power - k // prime**power - (n - k) // prime**power for power in range(1, n.bit_length())
            )
            for prime in primes
        }
        if sum(valuations[prime] >= exponents[prime] for prime in primes) > len(primes) // 3:
            return None
        if max(exponents.values()) > 1:
            steps.append(
                r"For a prime $p$, let $W(t)$ be the product of the integers up to $t$ that are coprime to $p$. "
                r"Without its factors $p$, $t!$ equals $W(t) W(\lfloor t/p \rfloor) W(\lfloor t/p^2 \rfloor) "
                r"\cdots$. Modulo a power of $p$, each full period contributes the same factor to $W$."
            )
        for prime, exponent in exponents.items():
            if valuations[prime] >= exponent:
                residue = 0
                steps.append(
                    f"By Legendre's formula the exponent of {prime} in the coefficient is {valuations[prime]}, so "
                    f"the residue modulo {prime**exponent} is 0."
                )
            elif exponent == 1:
                residue = _apply_lucas(n, k, prime, steps)
            else:
                residue = _divide_unit_parts(n, k, prime, prime**exponent, valuations[prime], steps)
            congruences.append((residue, prime**exponent))
        answer = combine_congruences(rf"\binom{{{n}}}{{{k}}}", congruences, steps)
    statement = resolve_choices(
        rf"[[Find|Compute|Determine]] the remainder when [[the binomial coefficient |]]$\binom{{{n}}}{{{k}}}$ is "
        rf"divided by {modulus}.",
        rng,
    )
    return Instance(statement=statement, answer=answer, steps=steps, parameters={"n": n, "k": k, "modulus": modulus})


def _generate_row_count(complexity: int, rng: Random) -> Instance | None:
    """Ask how often a residue occurs in one row of Pascal's triangle."""
    prime = rng.choice([prime for prime in PRIMES if 5 + complexity // 2 <= prime <= 12 + 2 * complexity // 3])
    digits = rng.sample(range(prime // 3, prime - 2), 3 + complexity // 16)
    n = sum(digit * prime**power for power, digit in enumerate(reversed(digits)))
    residue = rng.randrange(1, prime)
    steps = [
        f"The base-{prime} digits of {n} are {format_list(digits)}. By Lucas's theorem, the coefficient is congruent "
        r"to the product of $\binom{d}{j}$ over the digits $d$ of $n$ and the matching digits $j$ of $k$. It is "
        r"nonzero only if every $j \le d$, so count these products by residue, one digit at a time."
    ]
    counts, terms = Counter([1]), []
    for index, digit in enumerate(digits, 1):
        row = [comb(digit, bottom) % prime for bottom in range(digit + 1)]
        steps.append(f"Modulo {prime}, row {digit} of Pascal's triangle is {format_list(row)}.")
        if index == len(digits):
            cofactors = [residue * pow(value, -1, prime) % prime for value in row]
            terms = [counts[cofactor] for cofactor in cofactors]
            steps.append(f"To reach {residue}, the earlier digits must give {format_list(cofactors)}, respectively.")
            break
        previous_counts, counts = counts, Counter[int]()
        for (value, frequency), multiplier in product(previous_counts.items(), row):
            counts[value * multiplier % prime] += frequency
        steps.append(f"The counts by residue become {format_mapping(counts)}.")
    steps.append(f"Their counts add up to ${format_total(terms)}$.")
    statement = resolve_choices(
        rf"Let $n = {n}$. [[Find|Compute|Determine]] the number of integers $k$ with $0 \le k \le n$ [[such that|for "
        rf"which]] $\binom{{n}}{{k}}$ leaves the remainder {residue} when divided by {prime}.",
        rng,
    )
    parameters = {"n": n, "modulus": prime, "residue": residue}
    return Instance(statement=statement, answer=sum(terms), steps=steps, parameters=parameters) if any(terms) else None


def _list_quotients(n: int, prime: int) -> list[int]:
    return [n // prime**power for power in range(n.bit_length()) if prime**power <= n]


def _apply_lucas(n: int, k: int, prime: int, steps: list[str]) -> int:
    digits = [(top % prime, k // prime**power % prime) for power, top in enumerate(_list_quotients(n, prime))][::-1]
    residue = prod(comb(top, bottom) for top, bottom in digits) % prime
    factors = format_product(rf"\binom{{{top}}}{{{bottom}}}" for top, bottom in digits)
    steps.append(
        f"By Lucas's theorem, pair the base-{prime} digits of {n} and {k}: "
        f"${format_congruence(factors, residue, prime)}$."
    )
    return residue


def _divide_unit_parts(n: int, k: int, prime: int, modulus: int, valuation: int, steps: list[str]) -> int:
    """Return the binomial coefficient modulo the power `modulus` of `prime`, and append its derivation to `steps`."""
    products = list(
        accumulate(
            range(1, modulus), lambda total, factor: total * factor % modulus if factor % prime else total, initial=1
        )
    )
    steps.append(
        f"Modulo {modulus}, a full period contributes ${1 if products[-1] == 1 else -1}$. By Legendre's formula "
        f"the exponent of {prime} in the coefficient is {valuation}."
    )
    units = []
    for value in (n, k, n - k):
        quotients = _list_quotients(value, prime)
        factors = [
            pow(products[-1], quotient // modulus, modulus) * products[quotient % modulus] % modulus
            for quotient in quotients
        ]
        units.append(prod(factors) % modulus)
        symbols = "".join(f"W({quotient})" for quotient in quotients)
        steps.append(rf"For ${value}!$, ${symbols} \equiv {format_product(factors)} \equiv {units[-1]}$.")
    residue = prime**valuation * units[0] * pow(units[1] * units[2], -1, modulus) % modulus
    calculation = rf"{prime}^{{{valuation}}} \cdot {units[0]} \cdot ({units[1]} \cdot {units[2]})^{{-1}}"
    steps.append(f"So the coefficient is ${format_congruence(calculation, residue, modulus)}$.")
    return residue


TASK = Task(
    name="binomial_remainder",
    subject=Subject.NUMBER_THEORY,
    skills=("lucas_theorem", "wilson_theorem", "legendre_formula", "chinese_remainder_theorem"),
    levels=(0.4, 5.0),
    generate=generate_instance,
)
