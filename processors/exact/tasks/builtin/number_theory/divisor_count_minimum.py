"""The smallest multiples of a number with a given number of divisors, by distributing factors among primes."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from math import isqrt, prod
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    factorise,
    format_factorization,
    format_list,
    format_math_list,
    format_ordinal,
    resolve_choices,
)
from ...mathematics.arithmetic import PRIMES, format_mapping, list_divisors
from ...protocol import Instance, Task

_MAX_OPTIMAL_FACTOR = 64  # a larger factor of the divisor count is better split between two primes
_MAX_BOUND_RATIO = 16  # keeps the enumeration within `PRIMES`

# A required prime, its least exponent, and the least product of the earlier stages for each divisor count.
type Stage = tuple[int, int, dict[int, int]]


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    factor_count = 1 + complexity.bit_length() + complexity // 35
    divisor_count = prod(rng.choices((2, 3, 5, 7), (5, 4, 2, 1), k=factor_count)) if complexity else rng.randint(2, 10)
    required = {
        prime: rng.randint(1, 1 + complexity.bit_length() // 2)
        for prime in rng.sample(PRIMES[: 6 + complexity // 8], 1 + min(isqrt(complexity // 2), 3))
    }
    multiple = prod(prime**exponent for prime, exponent in required.items())
    free_primes = [prime for prime in PRIMES if prime not in required]

    @cache
    def minimize_free_part(target: int, index: int) -> int:
        if target == 1:
            return 1
        return min(
            free_primes[index] ** (factor - 1) * minimize_free_part(target // factor, index + 1)
            for factor in list_divisors(target)[1:]
            if factor <= _MAX_OPTIMAL_FACTOR
        )

    # Each required prime uses a factor of at least 2, so only these quotients can occur.
    targets = [{divisor_count}]
    for exponent in reversed(required.values()):
        targets.insert(
            0, {target // factor for target in targets[0] for factor in list_divisors(target) if factor > exponent}
        )
    if not targets[0]:
        return None
    minima = {target: minimize_free_part(target, 0) for target in targets[0]}
    steps = [
        f"A prime with exponent $e$ multiplies the number of divisors by $e + 1$, so distribute the factors of "
        f"{divisor_count} among the primes. The number must be a multiple of ${format_factorization(required)}$.",
        f"Among the other primes, larger exponents belong on smaller primes. Comparing the factorizations of each "
        f"divisor count that can remain for them gives the least products {_format_minima(minima)}.",
    ]
    if divisor_count > _MAX_OPTIMAL_FACTOR:
        steps.append(
            f"Skip exponents of {_MAX_OPTIMAL_FACTOR} or more: moving part of such a factor to a new prime gives a "
            "smaller product."
        )
    candidates: dict[int, list[int]] = {}
    stages: list[Stage] = []
    for (prime, exponent), stage in zip(required.items(), targets[1:], strict=True):
        stages.append((prime, exponent, minima))
        candidates = {
            target: [
                prime ** (factor - 1) * minima[target // factor]
                for factor in list_divisors(target)
                if exponent < factor <= _MAX_OPTIMAL_FACTOR and target // factor in minima
            ]
            for target in stage
        }
        minima = {target: min(values) for target, values in candidates.items() if values}
        if divisor_count not in stage:
            steps.append(
                f"Include {prime} with each exponent of at least {exponent} that fits, and keep the least product "
                f"for each divisor count: {_format_minima(minima)}."
            )
        else:
            texts = [format_factorization(factorise(value)) for value in candidates[divisor_count]]
            steps.append(
                f"Including {prime} with each exponent of at least {exponent} that fits gives "
                f"{format_math_list(texts)}."
            )
    answer = minima[divisor_count]
    steps.append(f"The least possible value is ${format_factorization(factorise(answer))} = {answer}$.")
    rank = 1 if complexity < 8 else min(complexity**2 // 16, 3 * complexity) + rng.randint(-1, 1)
    if rank > 1:
        search = _BoundedSearch(stages, free_primes, minimize_free_part)
        answer = search.find_ranked_value(divisor_count, answer, rank, steps)
        if answer is None:
            return None
    ordinal = f"{format_ordinal(rank)} smallest" if rank > 1 else "[[smallest|least]]"
    statement = resolve_choices(
        f"[[Find|Determine]] the {ordinal} positive [[multiple of {multiple} that|integer that is "
        f"divisible by {multiple} and]] has exactly {divisor_count} positive divisors.",
        rng,
    )
    return Instance(
        statement=statement,
        answer=answer,
        steps=steps,
        parameters={"multiple": multiple, "divisor_count": divisor_count, "rank": rank},
    )


@dataclass(frozen=True)
class _BoundedSearch:
    """A branch-and-bound enumeration that uses the least products as lower bounds."""

    stages: list[Stage]
    free_primes: list[int]
    minimize_free_part: Callable[[int, int], int]

    def find_ranked_value(self, divisor_count: int, minimum: int, rank: int, steps: list[str]) -> int | None:
        """Return the `rank`-th smallest value, or None if it is far from `minimum`. Append the cases to `steps`."""
        bound, pairs = minimum, []
        while len(pairs) < rank:
            bound += bound // 4
            if bound > _MAX_BOUND_RATIO * minimum:
                return None
            pairs = list(self._iterate_values(divisor_count, bound, len(self.stages)))
        steps.append(
            f"List every value up to {bound}, by cases on the powers of the required primes. Drop a branch as soon "
            "as its least product exceeds this bound."
        )
        cases = defaultdict(list)
        for required_part, free_part in sorted(pairs):
            cases[required_part].append(format_factorization(factorise(free_part)))
        steps += [
            f"With ${format_factorization(factorise(part))}$, the other primes give {format_math_list(texts, 'or')}."
            for part, texts in cases.items()
        ]
        values = sorted(map(prod, pairs))
        steps.append(
            f"These are {len(values)} values. From the {format_ordinal(rank)} smallest on, they are "
            f"{format_list(values[rank - 1 :])}."
        )
        return values[rank - 1]

    def _iterate_values(self, target: int, bound: int, stage_count: int) -> Iterator[tuple[int, int]]:
        """Yield the required and the free part of each value up to `bound` that has `target` divisors."""
        if stage_count == 0:
            yield from ((1, part) for part in self._iterate_free_parts(target, bound, 0))
            return
        prime, exponent, minima = self.stages[stage_count - 1]
        for factor in list_divisors(target):
            if exponent < factor <= bound.bit_length() and target // factor in minima:
                power = prime ** (factor - 1)
                if power * minima[target // factor] <= bound:
                    for part, free_part in self._iterate_values(target // factor, bound // power, stage_count - 1):
                        yield power * part, free_part

    def _iterate_free_parts(self, target: int, bound: int, index: int) -> Iterator[int]:
        if target == 1:
            yield from [1] if bound else []
            return
        factors = [factor for factor in list_divisors(target)[1:] if factor <= bound.bit_length()]
        while self.minimize_free_part(target, index) <= bound:
            for factor in factors:
                power = self.free_primes[index] ** (factor - 1)
                parts = self._iterate_free_parts(target // factor, bound // power, index + 1)
                yield from (power * part for part in parts)
            index += 1


def _format_minima(minima: dict[int, int]) -> str:
    return format_mapping({target: format_factorization(factorise(value)) for target, value in minima.items()})


TASK = Task(
    name="divisor_count_minimum",
    subject=Subject.NUMBER_THEORY,
    skills=("divisor_counting", "prime_factorization", "optimization"),
    levels=(0.6, 4.6),
    generate=generate_instance,
)
