"""The least exponent that reaches a residue, by subgroups of prime order and baby-step giant-step search."""

from itertools import count
from math import isqrt, prod
from random import Random

from ......schemas.problem import Subject
from ...formatting import factorise, format_factorization, format_list, format_power, resolve_choices
from ...mathematics.arithmetic import PRIMES, combine_congruences, compute_order, format_congruence, is_prime
from ...protocol import Instance, Task

_MAX_LISTED_ORDER = 50  # a larger prime divides the order only once


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    factors = rng.choices(
        PRIMES[: 4 + isqrt(complexity) // 2], k=min(1 + complexity.bit_length(), 4) + complexity // 33
    )
    if complexity >= 8:  # a subgroup that is too large to list
        factors[:2] = [next(filter(is_prime, count(rng.randint(complexity**3 // 8, complexity**3 // 4))))]
    prime = 1 + 2 * prod(factors) if complexity else rng.choice(PRIMES[2:8])
    if not is_prime(prime):
        return None
    base = rng.randint(2, min(prime - 1, 30))
    order = compute_order(base, prime)
    if order < 3 or order * 4 < prime:
        return None
    exponent = rng.randint(2, order - 1 if complexity else min(order - 1, 5))
    residue = pow(base, exponent, prime)
    if complexity == 0:
        steps = [
            f"Multiplying by {base} repeatedly modulo {prime} gives "
            f"{format_list(pow(base, power, prime) for power in range(1, exponent + 1))}."
        ]
    else:
        steps = [
            f"The order of {base} divides ${prime - 1} = {format_factorization(factorise(prime - 1))}$ by Fermat's "
            f"little theorem, and testing the removal of each prime factor shows that it is {order}. Find $x$ "
            f"modulo each prime power in the order."
        ]
        congruences = [_derive_digits(base, exponent, prime, order, factor, steps) for factor in factorise(order)]
        combine_congruences("x", congruences, steps)
    statement = resolve_choices(
        f"[[Find|Determine]] the [[smallest|least]] positive integer $x$ such that "
        f"[[${format_congruence(f'{base}^x', residue, prime)}$|${base}^x$ leaves the remainder {residue} when "
        f"divided by the prime {prime}]].",
        rng,
    )
    return Instance(
        statement=statement, answer=exponent, steps=steps, parameters={"base": base, "residue": residue, "prime": prime}
    )


def _derive_digits(base: int, exponent: int, prime: int, order: int, factor: int, steps: list[str]) -> tuple[int, int]:
    """Return `exponent` modulo the full power of `factor` in `order`, and append the Pohlig-Hellman steps."""
    generator, residue = pow(base, order // factor, prime), pow(base, exponent, prime)
    if factor > _MAX_LISTED_ORDER:
        return _search_subgroup(base, exponent, prime, order, factor, steps), factor
    powers = format_list(pow(generator, digit, prime) for digit in range(factor))
    steps.append(
        rf"The element $h = {format_power(base, order // factor)}$ has order {factor}, and modulo {prime} its "
        rf"powers from $h^0$ on are {powers}."
    )
    modulus = 1
    while order % (modulus * factor) == 0:
        known_part, digit = exponent % modulus, exponent // modulus % factor
        modulus *= factor
        quotient = residue * pow(base, -known_part, prime) % prime
        removal = (
            rf"Remove the known part: ${residue} \cdot {base}^{{-{known_part}}} \equiv {quotient}$. "
            if known_part
            else ""
        )
        steps.append(
            rf"{removal}Raising to the power {order // modulus} isolates the next base-{factor} digit of $x$: "
            rf"${quotient}^{{{order // modulus}}} \equiv {pow(generator, digit, prime)} \equiv h^{{{digit}}}$, so "
            rf"${format_congruence('x', exponent % modulus, modulus)}$."
        )
    return exponent % modulus, modulus


def _search_subgroup(base: int, exponent: int, prime: int, order: int, factor: int, steps: list[str]) -> int:
    """Return `exponent` modulo `factor`, and append the baby-step giant-step search to `steps`."""
    generator = pow(base, order // factor, prime)
    target, stride = pow(generator, exponent, prime), isqrt(factor) + 1
    giant_count, baby_count = divmod(exponent % factor, stride)
    multiplier = pow(generator, -stride, prime)
    giant_steps = (target * pow(multiplier, index, prime) % prime for index in range(giant_count + 1))
    steps += [
        rf"Raising both sides to the power {order // factor} gives $h^x \equiv {target}$, where $h = {generator}$ has "
        rf"order {factor}. Write $x \equiv {stride}i + j$ with $0 \le j < {stride}$, and match $h^j$ with "
        rf"${target} \cdot h^{{-{stride}i}}$.",
        f"From $j = 0$ on, $h^j$ is {format_list(pow(generator, index, prime) for index in range(stride))}.",
        rf"Since $h^{{-{stride}}} \equiv {multiplier}$, the other side is {format_list(giant_steps)} from $i = 0$ on.",
        f"The match is at $i = {giant_count}$ and $j = {baby_count}$, so "
        f"${format_congruence('x', exponent % factor, factor)}$.",
    ]
    return exponent % factor


TASK = Task(
    name="discrete_logarithm",
    subject=Subject.NUMBER_THEORY,
    skills=("multiplicative_order", "discrete_logarithm", "chinese_remainder_theorem"),
    levels=(0.5, 5.0),
    generate=generate_instance,
)
