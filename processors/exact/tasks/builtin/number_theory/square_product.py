"""Numbers whose product is a perfect square: a construction by elimination on exponent parities."""

from math import isqrt, prod
from random import Random

from ......schemas.problem import Subject
from ...constructions import parse_integers
from ...formatting import factorise, format_list, format_math_list, format_product, format_set, resolve_choices
from ...mathematics.arithmetic import PRIMES
from ...protocol import Instance, Parameters, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    primes = PRIMES[: 3 + complexity + min(complexity // 2, 35)]
    factor_count = 1 + isqrt(complexity)
    numbers = sorted(
        {
            prod(rng.sample(primes, rng.randint(max(1, factor_count - 1), factor_count))) * rng.choice((1, 4, 9))
            for _ in range(len(primes) + 1)
        }
    )
    supports = [{prime for prime, exponent in factorise(number).items() if exponent % 2} for number in numbers]
    steps = [
        "A product is a square exactly when every prime has an even exponent. Record the primes with odd "
        "exponents in each number: "
        + format_math_list(
            f"{number}: {format_set(sorted(support))}" for number, support in zip(numbers, supports, strict=True)
        )
        + "."
    ]
    pivots: dict[int, tuple[set[int], set[int]]] = {}
    eliminations = []
    for number, support in zip(numbers, supports, strict=True):
        subset, used_primes = {number}, []
        while support and max(support) in pivots:
            used_primes.append(max(support))
            pivot_support, pivot_subset = pivots[max(support)]
            support, subset = support ^ pivot_support, subset ^ pivot_subset
        if used_primes:
            result = (
                f"the primes ${format_set(sorted(support))}$, so it becomes $P_{{{max(support)}}}$"
                if support
                else "no prime with an odd exponent"
            )
            eliminations.append(
                f"The product ${format_product([number, *(f'P_{{{prime}}}' for prime in used_primes)])}$ has {result}."
            )
        if support:
            pivots[max(support)] = support, subset
            continue
        if len(subset) < 2 + complexity // 3:
            return None
        steps.append(
            "Go through the numbers in order. Let $P_p$ be the first number or product whose largest recorded "
            "prime is $p$, and multiply by it to cancel $p$ in later ones."
        )
        steps += eliminations
        steps.append(
            f"Expand that product and drop the numbers that occur an even number of times. The remaining numbers "
            f"multiply to ${isqrt(prod(subset))}^2$."
        )
        statement = resolve_choices(
            f"[[Choose|Select]] one or more of the numbers {format_list(numbers)}, each at most once, [[so that "
            f"their product is|whose product is]] a perfect square. "
            "[[List|Give]] the chosen numbers, separated by commas.",
            rng,
        )
        return Instance(
            statement=statement,
            answer=", ".join(map(str, sorted(subset))),
            steps=steps,
            parameters={"numbers": numbers},
        )
    return None


def check_answer(parameters: Parameters, answer: str) -> bool:
    values = parse_integers(answer)
    is_subset = 0 < len(values) == len(set(values) & set(parameters["numbers"]))
    return is_subset and isqrt(prod(values)) ** 2 == prod(values)


TASK = Task(
    name="square_product",
    subject=Subject.NUMBER_THEORY,
    skills=("prime_factorization", "linear_algebra_mod_2"),
    levels=(0.5, 3.8),
    generate=generate_instance,
    check=check_answer,
)
