"""All representations of a number as x^2 + y^2 or x^2 + 2y^2, by composing those of its primes."""

from itertools import product
from math import prod
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    factorise,
    format_factorization,
    format_linear_combination,
    format_math_list,
    format_tuple,
    resolve_choices,
)
from ...mathematics.arithmetic import format_total, is_prime
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    weight = rng.randint(1, 2)
    representations = {
        x * x + weight * y * y: (x, y)
        for x, y in product(range(1, 8 + complexity // 5), repeat=2)
        if is_prime(x * x + weight * y * y) and (weight == 2 or x < y) and x * x + weight * y * y < 100 + 5 * complexity
    }
    primes = sorted(
        rng.choices(sorted(representations), k=1 + complexity.bit_length() + (complexity > 17) + complexity // 45)
    )
    if len(set(primes)) < len(primes) - 1 - complexity // 50:
        return None
    scale = rng.choice((1, 3, 7) if weight == 1 else (1, 5, 7)) if complexity > 5 else 1
    n = prod(primes) * scale**2
    form = format_linear_combination([(1, "x^2"), (weight, "y^2")])
    steps = []
    if complexity:
        steps.append(
            rf"Factor ${n} = {format_factorization(factorise(n))}$. Factorization in "
            rf"$\mathbb{{Z}}[\sqrt{{-{weight}}}]$ is unique, so every representation arises from those of the "
            rf"primes, where "
            rf"$(x, y)$ and $(u, v)$ combine to $({format_linear_combination([(1, 'xu')])} \pm "
            rf"{format_linear_combination([(weight, 'yv')])}, xv \mp yu)$. Ignore "
            rf"signs{' and order' if weight == 1 else ''}."
        )
    if scale > 1:
        steps.append(
            f"The prime {scale} does not have the form ${form}$, so it divides both $x$ and $y$. Restore it at the end."
        )
    pairs = [(1, 0)]
    for index, prime in enumerate(primes):
        u, v = representations[prime]
        products = {
            (abs(x * u + sign * weight * y * v), abs(x * v - sign * y * u)) for x, y in pairs for sign in (1, -1)
        }
        pairs = sorted({(min(pair), max(pair)) for pair in products} if weight == 1 else products)
        steps.append(
            f"Combining with ${format_tuple((u, v))}$ for {prime} gives, for {prod(primes[: index + 1])}, "
            f"{format_math_list(map(format_tuple, pairs))}."
            if index
            else f"The prime {prime} has only the representation $(x, y) = {format_tuple((u, v))}$."
        )
    values = [scale * x for x, y in pairs if x and y]
    steps.append(f"The values of $x$ in the positive solutions add up to ${format_total(values)}$.")
    order = r" with $x \le y$" if weight == 1 else ""
    statement = resolve_choices(
        f"[[Consider|Take]] all pairs $(x, y)$ of positive integers{order} [[such that|that satisfy]] ${form} = "
        f"{n}$. [[Find|Compute]] the sum of $x$ over these pairs.",
        rng,
    )
    return Instance(statement=statement, answer=sum(values), steps=steps, parameters={"n": n, "weight": weight})


TASK = Task(
    name="square_representations",
    subject=Subject.NUMBER_THEORY,
    skills=("sums_of_squares", "gaussian_integers"),
    levels=(0.5, 4.6),
    generate=generate_instance,
)
