"""The expected time to collect unequally likely coupons with quotas, by Poissonization."""

from collections import Counter
from collections.abc import Iterable
from fractions import Fraction
from functools import cache
from itertools import combinations, product, zip_longest
from math import factorial
from random import Random
from string import ascii_uppercase

from ......schemas.problem import Subject
from ...formatting import (
    format_count,
    format_list,
    format_number,
    format_polynomial,
    format_sum,
    format_tuple,
    resolve_choices,
)
from ...mathematics.polynomials import multiply_polynomials
from ...mathematics.scaling import taper_complexity
from ...mathematics.state_tables import is_too_long
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    size = taper_complexity(complexity)
    letter_count = 1 + (size + 3) // 4 if complexity < 12 else 5 + complexity // 7
    weights = [rng.randint(1, 6 if size < 6 else 3) for _ in range(letter_count)]
    quotas = [2 if index < (size - 2) // 5 and complexity < 12 else 1 for index in range(letter_count)]
    # Completing any one goal, a set of letter indexes, ends the process.
    goals = [tuple(range(letter_count))]
    if complexity >= 12:
        goals = sorted(rng.sample(list(combinations(range(letter_count), 3 + complexity // 60)), letter_count - 2))
        if len(set().union(*goals)) < letter_count:
            return None
    blank_count = rng.randint(2, 9)
    total_weight = sum(weights) + blank_count
    if size == 0:
        answer = Fraction(total_weight, weights[0])
        steps = [
            f"Each draw succeeds with probability $p = {weights[0]}/{total_weight}$.",
            f"The expected wait is $1/p = {format_number(answer)}$.",
        ]
    else:
        steps = [
            f"Let the draws occur at the times of a Poisson process of rate {total_weight}. A letter on $w$ items "
            f"then arrives independently at rate $w$, and the expected number of draws is {total_weight} times the "
            "expected finishing time.",
            "Write $q = e^{-t}$. By time $t$, such a letter has appeared with probability $1 - q^w$"
            + (", and at least twice with probability $1 - (1 + wt)q^w$." if 2 in quotas else "."),
        ]
        if len(goals) == 1:
            duration = _integrate_survival(weights, quotas, steps)
        else:
            duration = _integrate_goal_survival(weights, goals, steps)
        if is_too_long(steps):
            return None
        answer = total_weight * duration
        steps.append(
            "The expected number of draws is "
            rf"${total_weight} \cdot {format_number(duration)} = {format_number(answer)}$."
        )
    item = rng.choice(("ticket", "sticker", "card"))
    letters = [chr(ord("A") + index) for index in range(len(weights))]
    contents = [
        f"{format_count(weight, item)} marked {letter}" for letter, weight in zip(letters, weights, strict=True)
    ]
    if len(goals) == 1:
        target = format_list(
            f"{letter} at least {'twice' if quota == 2 else 'once'}"
            for letter, quota in zip(letters, quotas, strict=True)
        )
    else:
        target = f"all the letters, in any order and at any times, of at least one of {_format_goals(goals)}"
    statement = (
        f"A [[box|drum]] holds {format_list([*contents, f'{blank_count} blank {item}s'])}. [[Mia|Omar|Lena]] draws "
        f"one at a time, at random and with replacement, and stops on having drawn {target}. "
        "[[Find|Compute]] the exact expected number of draws."
    )
    return Instance(
        statement=resolve_choices(statement, rng),
        answer=answer,
        steps=steps,
        parameters={"weights": weights, "quotas": quotas, "blank_count": blank_count, "goals": goals},
    )


def _integrate_survival(weights: list[int], quotas: list[int], steps: list[str]) -> Fraction:
    """Return the expected time until each Poisson process with a rate in `weights` reaches its quota."""
    polynomials: dict[int, Counter[int]] = {0: Counter({0: 1})}  # by the exponent of q, then by the exponent of t
    for weight, quota in zip(weights, quotas, strict=True):
        for rate in sorted(polynomials, reverse=True):
            shifted = polynomials.setdefault(rate + weight, Counter())
            for (degree, value), extra_degree in product(polynomials[rate].items(), range(quota)):
                shifted[degree + extra_degree] -= value * weight**extra_degree
    steps.append(
        r"The expected time is $\int_0^\infty (1 - F)\,dt$, where $F$ is the product of these probabilities over the "
        r"letters. Expand $1 - F$ in powers of $q$, and use $\int_0^\infty t^j q^r\,dt = j!/r^{j + 1}$."
    )
    duration = Fraction()
    for rate, polynomial in sorted(polynomials.items()):
        coefficients = [-polynomial[degree] for degree in range(max(polynomial) + 1)]
        if rate and any(coefficients):
            integral = sum(
                Fraction(value * factorial(degree), rate ** (degree + 1)) for degree, value in enumerate(coefficients)
            )
            duration += integral
            steps.append(
                f"The coefficient of $q^{{{rate}}}$ is ${format_polynomial(coefficients, 't')}$, which contributes "
                f"${format_number(integral)}$."
            )
    return duration


def _integrate_goal_survival(weights: list[int], goals: list[tuple[int, ...]], steps: list[str]) -> Fraction:
    """Return the expected time until all the Poisson processes of one of `goals` have had an arrival."""
    steps.append(
        "Let $S$ be the probability that none of a list of sets is complete, and split on its first letter. With "
        "probability $q^w$ the letter is missing, which drops the sets that contain it. Otherwise it is deleted from "
        "them, and a set that contains another can be dropped. So $S$ is a polynomial in $q$, and we list its "
        "coefficients from degree 0."
    )

    @cache
    def compute_survival(sets: tuple[tuple[int, ...], ...]) -> list[int]:
        if not sets or not sets[0]:
            return [int(not sets)]
        letter = sets[0][0]
        reduced = {goal[1:] if goal[0] == letter else goal for goal in sets}
        minimal = tuple(sorted(goal for goal in reduced if not any(set(other) < set(goal) for other in reduced)))
        present = multiply_polynomials(compute_survival(minimal), [1, *[0] * (weights[letter] - 1), -1])
        missing = [0] * weights[letter] + compute_survival(tuple(goal for goal in sets if goal[0] != letter))
        survival = [a + b for a, b in zip_longest(present, missing, fillvalue=0)]
        while not survival[-1]:
            survival.pop()
        steps.append(f"For {_format_goals(sets)}, $S = {format_tuple(survival)}$.")
        return survival

    terms = [Fraction(value, rate) for rate, value in enumerate(compute_survival(tuple(goals))) if value]
    duration = sum(terms, Fraction())
    steps.append(
        r"The expected time is $\int_0^\infty S\,dt$ for the last list, and $q^r$ integrates to $1/r$. This gives "
        f"${format_sum(terms)} = {format_number(duration)}$."
    )
    return duration


def _format_goals(goals: Iterable[tuple[int, ...]]) -> str:
    return format_list("".join(ascii_uppercase[index] for index in goal) for goal in goals)


TASK = Task(
    name="coupon_collection",
    subject=Subject.COUNTING_AND_PROBABILITY,
    skills=("expected_value", "inclusion_exclusion"),
    levels=(0.5, 4.8),
    generate=generate_instance,
)
