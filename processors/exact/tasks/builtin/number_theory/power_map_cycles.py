"""The number of cycles of a power map on residues, by element orders and products of cycles."""

from collections import Counter
from itertools import product
from math import gcd, isqrt, lcm, prod
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    factorise,
    format_factorization,
    format_power,
    resolve_choices,
)
from ...mathematics.arithmetic import (
    PRIMES,
    compute_order,
    compute_totient,
    format_congruence,
    format_mapping,
    format_total,
    list_divisors,
)
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    primes = rng.sample(PRIMES[1 : 7 + 3 * complexity], 1 + isqrt(complexity // 2) + min(complexity // 25, 3))
    prime_powers = sorted(prime ** (rng.randint(1, 3) if complexity > 5 and prime < 14 else 1) for prime in primes)
    modulus, exponent = prod(prime_powers), rng.randint(2, 7 + complexity)
    parameters = {"modulus": modulus, "exponent": exponent, "fixed_only": complexity == 0}
    if complexity == 0:
        answer = 1 + gcd(exponent - 1, modulus - 1)
        statement = (
            rf"[[Find|Determine]] the number of integers $x$ with $0 \le x < {modulus}$ [[such that|for which]] "
            rf"${format_congruence(f'x^{{{exponent}}}', 'x', modulus)}$."
        )
        steps = [
            rf"One solution is 0. The nonzero residues form a cyclic group, in which the number of solutions of "
            rf"${format_power('x', exponent - 1)} \equiv 1$ is $\gcd({exponent - 1}, {modulus - 1}) = {answer - 1}$."
        ]
        return Instance(statement=resolve_choices(statement, rng), answer=answer, steps=steps, parameters=parameters)
    steps = [
        rf"Modulo an odd prime power, every non-unit eventually reaches the fixed point 0. The units form a cyclic "
        rf"group, with $\varphi(d)$ elements of each order $d$ that divides its size. Such an element lies on a "
        rf"cycle exactly when $d$ is coprime to {exponent}, and the cycle's length is then the order of {exponent} "
        rf"modulo $d$."
    ]
    point_counts = Counter([1])
    for index, prime_power in enumerate(prime_powers):
        group_size = compute_totient(prime_power)
        lengths = {
            order: compute_order(exponent, order) for order in list_divisors(group_size) if gcd(order, exponent) == 1
        }
        local_counts = Counter([1])
        for order, length in lengths.items():
            local_counts[length] += compute_totient(order)
        steps.append(
            f"Modulo {prime_power} the number of units is {group_size}. The cycle lengths by order $d$ are "
            f"{format_mapping(lengths)}. With 0, the numbers of points by cycle length are "
            f"{format_mapping(local_counts)}."
        )
        previous_counts, point_counts = point_counts, Counter[int]()
        for first, second in product(previous_counts, local_counts):
            point_counts[lcm(first, second)] += previous_counts[first] * local_counts[second]
        if len(point_counts) > 4 + 2 * complexity + min(complexity**2 // 16, 250):
            return None
        if index:
            steps.append(
                f"By the Chinese remainder theorem, points pair up and their cycle lengths combine by the least "
                f"common multiple. Modulo {prod(prime_powers[: index + 1])} the numbers of points by length are "
                f"{format_mapping(point_counts)}."
            )
    if len(point_counts) < min(complexity // 2, 16) + complexity**2 // 50:
        return None
    terms = [point_counts[length] // length for length in sorted(point_counts)]
    steps.append(f"Dividing each number of points by its cycle length gives ${format_total(terms)}$ cycles.")
    modulus_text = format_factorization(factorise(modulus))
    statement = resolve_choices(
        f"Let $m = {modulus_text}$. [[A directed graph has|Consider the directed graph with]] the vertices $0, 1, "
        f"\\ldots, m - 1$ and an edge from each $x$ to the remainder of $x^{{{exponent}}}$ modulo $m$. "
        "[[How many directed cycles does it have?|Find the number of its directed cycles.]] A loop counts as a "
        "cycle, and cycles with the same vertices are the same.",
        rng,
    )
    return Instance(statement=statement, answer=sum(terms), steps=steps, parameters=parameters)


TASK = Task(
    name="power_map_cycles",
    subject=Subject.NUMBER_THEORY,
    skills=("multiplicative_order", "cyclic_groups", "chinese_remainder_theorem"),
    levels=(0.8, 5.5),
    generate=generate_instance,
)
