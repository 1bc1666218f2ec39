"""Solutions of a/x + b/y = c/n, by factoring and counting the divisors in a residue class."""

from collections import Counter
from itertools import product
from math import gcd, isqrt, prod
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    factorise,
    format_factorization,
    format_list,
    format_polynomial,
    format_product,
    resolve_choices,
)
from ...mathematics.arithmetic import PRIMES, compute_totient, format_congruence, format_mapping, format_total
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    primes = rng.sample(PRIMES[: 6 + complexity // 3], 1 + isqrt(complexity) + complexity // 40)
    n = prod(prime ** rng.randint(1, 2 if complexity < 6 else 3) for prime in primes)
    a, b = (1, 1) if complexity < 2 else (rng.randint(1, 6), rng.randint(1, 6))
    c = 1 if complexity < 4 else rng.randint(complexity, 2 * complexity)
    # The units modulo c are the states of the count, so their number must grow with the complexity.
    if gcd(c, a * b * n) > 1 or compute_totient(c) < complexity - 4:
        return None
    exponents = factorise(a * b * n * n)
    left, right = format_polynomial([-a * n, c]), format_polynomial([-b * n, c], "y")
    steps = [
        f"Clearing denominators and factoring gives $({left})({right}) = {format_factorization(exponents)}$. Both "
        "factors are positive, since each fraction on the left of the equation is less than their sum."
    ]
    if c == 1:
        answer = prod(exponent + 1 for exponent in exponents.values())
        steps.append(
            f"Each positive divisor gives one pair, so the count is "
            f"${format_product(f'({exponent} + 1)' for exponent in exponents.values())} = {answer}$."
        )
    else:
        target = -a * n % c
        steps.append(
            f"For $x$ to be an integer, the first factor must be a divisor ${format_congruence('d', target, c)}$. "
            f"Then $y$ is an "
            f"integer too, because $d$ is coprime to {c}. Count the divisors by residue, including one prime at a time."
        )
        *leading_factors, (last_prime, last_exponent) = exponents.items()
        counts = Counter([1])
        for prime, exponent in leading_factors:
            residues = [pow(prime, power, c) for power in range(exponent + 1)]
            previous_counts, counts = counts, Counter[int]()
            for (residue, frequency), multiplier in product(previous_counts.items(), residues):
                counts[residue * multiplier % c] += frequency
            steps.append(
                f"The powers of {prime} have the residues {format_list(residues)}. The counts by residue become "
                f"{format_mapping(counts)}."
            )
        cofactors = [target * pow(last_prime, -power, c) % c for power in range(last_exponent + 1)]
        terms = [counts[residue] for residue in cofactors]
        answer = sum(terms)
        steps.append(
            f"For the exponents 0 to {last_exponent} of {last_prime}, the rest of $d$ must have the residues "
            f"{format_list(cofactors)}. This gives ${format_total(terms)}$."
        )
    denominator = format_factorization(factorise(n)) if n > 10**4 else n
    statement = resolve_choices(
        "[[Find|Determine|Compute]] the number of ordered pairs $(x, y)$ of positive integers [[such that|that "
        "satisfy|for which]] "
        rf"$\frac{{{a}}}{{x}} + \frac{{{b}}}{{y}} = \frac{{{c}}}{{{denominator}}}$.",
        rng,
    )
    return (
        Instance(statement=statement, answer=answer, steps=steps, parameters={"a": a, "b": b, "c": c, "n": n})
        if answer
        else None
    )


TASK = Task(
    name="unit_fraction_pairs",
    subject=Subject.NUMBER_THEORY,
    skills=("factoring_diophantine_equations", "divisor_counting"),
    levels=(1.0, 4.6),
    generate=generate_instance,
)
