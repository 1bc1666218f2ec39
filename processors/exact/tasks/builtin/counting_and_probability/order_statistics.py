"""The expected k-th largest of unequal uniform variables, by tail probabilities."""

from collections import Counter
from fractions import Fraction
from functools import reduce
from math import prod
from random import Random

from ......schemas.problem import Subject
from ...formatting import format_list, format_number, format_ordinal, format_polynomial, format_sum, resolve_choices
from ...mathematics.polynomials import multiply_polynomials
from ...mathematics.scaling import taper_complexity
from ...mathematics.state_tables import format_table, format_vector, is_too_long, sum_by_state
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    size = taper_complexity(complexity)
    are_distinct = complexity >= 12
    range_count = 4 + complexity // 10 if are_distinct else 1 + (size * 2 + 4) // 5
    minimums = [rng.randint(1, max(4, range_count * are_distinct)) for _ in range(range_count)]
    ranges = sorted(
        (minimum, minimum + rng.randint(2 + complexity // 25, 6 + min(size, 32) // 4)) for minimum in minimums
    )
    rank = rng.randint(1 + size // 7, max(1 + size // 7, (len(ranges) + 1) // 2))
    outcome_count = prod(high - low + 1 for low, high in ranges)
    statistic_name = "largest result" if rank == 1 else f"{format_ordinal(rank)} largest result"
    if len(ranges) == 1:
        answer = Fraction(sum(ranges[0]), 2)
        statistic_name = "result"
        steps = [f"The values are symmetric about their midpoint, so the mean is $({format_sum(ranges[0])})/2$."]
    elif are_distinct:
        steps = []
        outcome_count, total = _sum_over_distinct_outcomes(ranges, rank, steps)
        if not outcome_count or is_too_long(steps):
            return None
        answer = Fraction(total, outcome_count)
        steps.append(f"The conditional mean is ${total}/{outcome_count}$.")
    else:
        baseline = sorted(minimums)[-rank]
        steps = [
            f"Call the {statistic_name} $X$. It is always at least {baseline}, so "
            rf"$E[X] = {baseline} + \sum_{{t > {baseline}}} P(X \ge t)$.",
            rf"$X \ge t$ fails when fewer than {rank} of the results reach $t$. Among the {outcome_count} equally "
            "likely outcomes, those where exactly $j$ do are counted by the coefficient of $x^j$ in the product of "
            "the factors $ax + b$, where a range has $a$ values that reach $t$ and $b$ that do not.",
        ]
        tail_counts = []
        for threshold in range(baseline + 1, sorted(high for _, high in ranges)[-rank] + 1):
            factors = [
                [
                    sum(value < threshold for value in range(low, high + 1)),
                    sum(value >= threshold for value in range(low, high + 1)),
                ]
                for low, high in ranges
            ]
            failures = reduce(multiply_polynomials, factors)[:rank]
            tail_counts.append(outcome_count - sum(failures))
            steps.append(
                f"For $t = {threshold}$, the lowest terms of "
                f"${''.join(f'({format_polynomial(factor)})' for factor in factors)}$ leave "
                f"${format_sum([outcome_count, *(-count for count in failures if count)])} = {tail_counts[-1]}$ "
                "outcomes."
            )
        answer = baseline + Fraction(sum(tail_counts), outcome_count)
        steps.append(
            f"Hence $E[X] = {baseline} + ({format_sum(tail_counts)})/{outcome_count} = {format_number(answer)}$."
        )
    device = rng.choice(("spinner", "wheel", "random number generator"))
    intervals = format_list(f"from {low} to {high}" for low, high in ranges)
    premise = (
        f"A {device} gives a uniformly random integer {intervals} inclusive"
        if len(ranges) == 1
        else (
            f"Each of {len(ranges)} independent {device}s gives one uniformly random integer. Their inclusive ranges "
            f"are {intervals}"
        )
    )
    ending = ". Equal results are counted separately: the 2nd largest of 5, 5, 3 is 5" * (rank > 1)
    if are_distinct:
        ending = ", given that all the results are different"
    statement = f"{premise}. [[Find|Compute]] the exact [[expected value|mean]] of the {statistic_name}{ending}."
    return Instance(
        statement=resolve_choices(statement, rng),
        answer=answer,
        steps=steps,
        parameters={"ranges": ranges, "rank": rank, "are_distinct": are_distinct},
    )


def _sum_over_distinct_outcomes(ranges: list[tuple[int, int]], rank: int, steps: list[str]) -> tuple[int, int]:
    """Return the number of outcomes without ties, and the sum of their `rank`-th largest results."""
    steps += [
        "Go through the values in increasing order, and give each to one range or to none. A state lists the upper "
        "ends of the ranges that have begun and still need a value; it is dropped when one of these ends has passed.",
        "For each state keep (the number of ways, the sum of the required result over those ways). That result is the "
        f"value that is given out when exactly {rank} of the ranges, begun or not, still need one.",
    ]
    counts: Counter[tuple[int, ...]] = Counter({(): 1})
    totals: Counter[tuple[int, ...]] = Counter()
    for value in range(ranges[0][0], max(high for _, high in ranges) + 1):
        opened, later_count = [high for low, high in ranges if low == value], sum(low > value for low, _ in ranges)
        transitions = []  # (state, successor, the required result if this transition fixes it)
        for state in counts:
            ends = tuple(sorted([*state, *opened]))
            result = value * (len(ends) + later_count == rank)
            transitions += [(state, ends[:index] + ends[index + 1 :], result) for index in range(len(ends))]
            transitions.append((state, ends, 0))
        transitions = [transition for transition in transitions if value not in transition[1]]
        totals = sum_by_state((after, totals[state] + result * counts[state]) for state, after, result in transitions)
        counts = sum_by_state((after, counts[state]) for state, after, _ in transitions)
        entries = {state: (count, totals[state]) for state, count in counts.items()}
        steps.append(f"After the value {value}: {format_table(entries, format_vector)}.")
        if is_too_long(steps):
            break
    return counts[()], totals[()]


TASK = Task(
    name="order_statistics",
    subject=Subject.COUNTING_AND_PROBABILITY,
    skills=("expected_value", "order_statistics"),
    levels=(0.3, 3.8),
    generate=generate_instance,
    related=("coupon_collection",),
)
