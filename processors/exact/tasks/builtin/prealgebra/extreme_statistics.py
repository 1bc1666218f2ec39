"""The largest entry, or the number of lists, that a mean, median and unique mode allow."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from itertools import count, islice
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_number,
    format_sum,
    resolve_choices,
)
from ...instances import FIND, create_instance
from ...mathematics.arithmetic import format_total
from ...mathematics.tables import State, advance_counts, format_state_counts
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    return (_generate_largest_entry if complexity < 10 else _generate_list_count)(complexity, rng)


def _generate_largest_entry(complexity: int, rng: Random) -> Instance | None:
    half = 1 + complexity if complexity else rng.randint(1, 3)
    size = 2 * half + 1
    median, mode = rng.sample(range(2, 9 + complexity), 2)
    mean = max(median, mode) + rng.randint(0, 6)
    steps = [
        rf"The entries add up to ${size} \cdot {mean} = {size * mean}$, so make all entries but the largest as "
        rf"small as possible."
    ]
    if complexity == 0:
        entries, conditions = [1] * (size - 1), f"a mean of {mean}"
        parameters = {"size": size, "mean": mean}
    else:
        conditions = f"a mean of {mean}, a median of {median} and a unique mode of {mode}"
        parameters = {"size": size, "mean": mean, "median": median, "mode": mode}
        steps.append(
            f"In increasing order, entry {half + 1} is {median}. If {mode} occurs $f$ times, every other value "
            f"occurs at most $f - 1$ times. For each $f$, fill the positions on both sides of the median with the "
            f"smallest values allowed."
        )
        cases = {
            frequency: entries
            for frequency in range(2, half + 1)
            if (entries := _fill_entries(half, median, mode, frequency))
        }
        if not cases:
            return None
        for frequency, entries in cases.items():
            terms = [
                rf"{repeats} \cdot {value}" if repeats > 1 else value
                for value, repeats in sorted(Counter(entries).items())
            ]
            steps.append(f"For $f = {frequency}$ the least sum is ${format_sum(terms)} = {sum(entries)}$.")
        steps.append(f"No other $f$ keeps the median at {median} with a largest entry above the mode.")
        entries = min(cases.values(), key=sum)
    answer = size * mean - sum(entries)
    if answer <= max(entries):
        return None
    steps.append(
        f"The other entries add up to at least {sum(entries)}, which leaves ${size * mean} - {sum(entries)} = "
        f"{answer}$."
    )
    statement = resolve_choices(
        f"A [[list|data set]] of {size} positive integers, not necessarily distinct, has {conditions}. "
        f"[[Find|Determine]] the [[greatest|largest]] possible value of an entry.",
        rng,
    )
    return Instance(statement=statement, answer=answer, steps=steps, parameters=parameters)


def _fill_entries(half: int, median: int, mode: int, frequency: int) -> list[int] | None:
    """Return the least entries, without the largest, in which `mode` occurs `frequency` times, or None if none fit."""
    lower_count, upper_count = (half - frequency, half) if mode < median else (half, half - frequency)

    def iterate_values(start: int) -> Iterator[int]:
        return (value for value in count(start) if value != mode for _ in range(frequency - 1))

    lower_entries = list(islice(iterate_values(1), lower_count))
    median_count = lower_entries.count(median)
    upper_entries = list(islice(iterate_values(median), median_count, median_count + upper_count))
    return lower_entries + upper_entries + [mode] * frequency if upper_entries[:1] == [median] else None


def _generate_list_count(complexity: int, rng: Random) -> Instance | None:
    half, max_value = 4 + (complexity - 10) // 18, 10 + complexity // 40
    size = 2 * half + 1
    median, mode = rng.sample(range(max_value // 2 - 1, max_value // 2 + 3), 2)
    total = size * median + rng.randint(-size, size)
    steps = [
        f"The entries add up to {total}, and entry {half + 1} is {median}. If {mode} occurs $f$ times, every other "
        r"value occurs at most $f - 1$ times.",
        "For each $f$, decide how often each value occurs, in increasing order. Count the partial lists by (length, "
        "sum), and discard those that can no longer reach the median or the total.",
    ]

    def list_extensions(state: State, value: int, frequency: int) -> Iterator[State]:
        for repeats in [frequency] if value == mode else range(frequency):
            length, partial_sum = state[0] + repeats, state[1] + repeats * value
            is_reachable = (size - length) * (value + 1) <= total - partial_sum <= (size - length) * max_value
            if (length > half) == (value >= median) and length <= size and is_reachable:
                yield length, partial_sum

    subtotals = []
    for frequency in range(2, half + 1):
        counts: Counter[State] = Counter({(0, 0): 1})
        for value in range(1, max_value + 1):
            if not (counts := advance_counts(counts, partial(list_extensions, value=value, frequency=frequency))):
                steps.append(f"For $f = {frequency}$, no list is left after the value {value}.")
                break
            steps.append(f"For $f = {frequency}$ and values up to {value}: {format_state_counts(counts)}.")
        subtotals.append(counts[size, total])
    if sum(subtotals) < complexity // 2 or sum(map(len, steps)) > 900 * complexity:
        return None
    steps.append(f"A larger $f$ would make {mode} the median, so the total is ${format_total(subtotals)}$.")
    statement = (
        f"{FIND} the number of non-decreasing [[lists|sequences]] of {size} integers from 1 to {max_value}, "
        "inclusive, that have a "
        f"mean of ${format_number(Fraction(total, size))}$, a median of {median} and a unique mode of {mode}."
    )
    return create_instance(
        statement,
        rng,
        sum(subtotals),
        steps,
        size=size,
        mean=str(Fraction(total, size)),
        median=median,
        mode=mode,
        max_value=max_value,
    )


TASK = Task(
    name="extreme_statistics",
    subject=Subject.PREALGEBRA,
    skills=("mean_median_mode", "optimization", "case_analysis"),
    levels=(0.4, 3.6),
    generate=generate_instance,
)
