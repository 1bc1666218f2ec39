"""The next draw from an urn after observed, hidden and unreliable draws, by Bayes' theorem."""

from collections import Counter
from fractions import Fraction
from itertools import product
from math import gcd
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_list,
    format_ordinal,
    resolve_choices,
)
from ...mathematics.scaling import taper_complexity
from ...mathematics.state_tables import format_table, format_vector, is_too_long
from ...protocol import Instance, Task

_COLORS = ("red", "blue", "green")
_DESCRIPTIONS = {
    "remove": "is {color} and is kept out",
    "observe": "is {color} and is put back",
    "swap": "is replaced, unseen, by a ball of the {replacement} color",
    "duplicate": "is put back, unseen, with an extra ball of its color",
    "report": "is kept out unseen, and the witness calls it {color}",
}
_COUNT_CHANGES = {"remove": -1, "observe": 0, "swap": -1, "duplicate": 1, "report": -1}  # for the color drawn

type Contents = tuple[int, ...]  # the number of balls of each color


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    size = taper_complexity(complexity)
    colors = _COLORS[: 2 + (complexity >= 12)]
    initial_count = rng.randint(4, 9) + size // 4
    minimum = rng.randint(1, initial_count // 2)
    maximum = minimum if size < 3 else min(initial_count, minimum + 1 + size // 3)
    kinds = list(_DESCRIPTIONS)[: 1 if size == 0 else min(5, 3 + size // 4)]
    draw_count, green_counts = 1 + (size + 1) // 2, range(1)
    if len(colors) == 3:
        draw_count, green_counts = 4 + complexity // 8, range(1, 3 + complexity // 20)
        maximum = minimum + 2 + complexity // 20
        initial_count = maximum + green_counts[-1] + rng.randint(0, 2)
        kinds += kinds[2:]  # unseen draws spread the distribution
    draws = [(rng.choice(kinds), rng.choice(colors)) for _ in range(draw_count)]
    truth_odds = rng.randint(2, 4)
    weights = {
        (red, initial_count - red - green, green)[: len(colors)]: 1
        for red, green in product(range(minimum, maximum + 1), green_counts)
    }
    steps = [
        f"Give each possible list of the numbers of {format_list(colors)} balls a weight proportional to its "
        "probability given the evidence so far; the initial cases have weight 1. A draw multiplies a weight by the "
        "number of balls of the color drawn, and common factors can be canceled."
    ] * bool(size)
    for number, (kind, color) in enumerate(draws, 1):
        weights = _update_weights(weights, kind, colors.index(color), truth_odds)
        if not weights or sum(min(weights)) < 2:
            return None
        note = f" (a true report has the extra factor {truth_odds})" * (kind == "report")
        if len(weights) > 1:
            steps.append(f"After draw {number}{note}, the weights are {format_table(weights, format_vector)}.")
        else:
            steps.append(f"After draw {number}, there are {sum(min(weights))} balls, with {min(weights)[0]} red.")
    red_total = sum(contents[0] * weight for contents, weight in weights.items())
    ball_total = sum(min(weights)) * sum(weights.values())
    if red_total in (0, ball_total) or is_too_long(steps):
        return None
    if len(weights) > 1:
        steps.append(
            f"The weights add up to {sum(weights.values())}, and the products of weight and red count add up to "
            f"{red_total}."
        )
    steps.append(f"The next ball is red with probability ${red_total}/{ball_total}$.")
    parameters = {
        "ball_count": initial_count,
        "minimum": minimum,
        "maximum": maximum,
        "max_green_count": green_counts[-1],
        "draws": draws,
        "truth_odds": truth_odds,
    }
    return Instance(
        statement=resolve_choices(_format_statement(**parameters), rng),
        answer=Fraction(red_total, ball_total),
        steps=steps,
        parameters=parameters,
    )


def _format_statement(
    ball_count: int, minimum: int, maximum: int, max_green_count: int, draws: list[tuple[str, str]], truth_odds: int
) -> str:
    kinds, has_green = {kind for kind, _ in draws}, bool(max_green_count)
    prior = (
        f"is {minimum}"
        if minimum == maximum
        else f"is chosen uniformly from the integers {minimum} to {maximum} inclusive"
    )
    prior += f", the number of green ones independently and uniformly from 1 to {max_green_count}" * has_green
    witness = (
        f"A witness names a color correctly with probability ${truth_odds}/{truth_odds + 1 + has_green}$, "
        "independently each time, and otherwise names "
        f"{'either other color with equal probability' if has_green else 'the other color'}. "
    )
    cycle = "The next color after red is blue, then green, then red. " * (has_green and "swap" in kinds)
    history = " ".join(
        f"The {format_ordinal(number)} {_DESCRIPTIONS[kind]}.".format(
            color=color, replacement="next" if has_green else "other"
        )
        for number, (kind, color) in enumerate(draws, 1)
    )
    return (
        f"[[An urn|A bag|A jar]] holds {ball_count} balls. The number of red balls {prior}, and the rest are blue. "
        f"{witness * ('report' in kinds)}{cycle}Balls are drawn at random, one at a time. {history} Given all this, "
        "[[find|compute]] the probability that the next ball drawn is red, as a fraction in lowest terms."
    )


def _update_weights(weights: dict[Contents, int], kind: str, stated_index: int, truth_odds: int) -> dict[Contents, int]:
    """Return the coprime posterior weights after a draw of `kind` that is said to have the color at `stated_index`."""
    match_factor, mismatch_factor = {"remove": (1, 0), "observe": (1, 0), "report": (truth_odds, 1)}.get(kind, (1, 1))
    posterior: Counter[Contents] = Counter()
    for contents, weight in weights.items():
        for index, count in enumerate(contents):
            successor = list(contents)
            successor[index] += _COUNT_CHANGES[kind]
            successor[(index + 1) % len(contents)] += kind == "swap"
            posterior[tuple(successor)] += weight * count * (match_factor if index == stated_index else mismatch_factor)
    divisor = gcd(*posterior.values())
    return {contents: weight // divisor for contents, weight in posterior.items() if weight}


TASK = Task(
    name="urn_posterior",
    subject=Subject.COUNTING_AND_PROBABILITY,
    skills=("conditional_probability", "bayes_theorem"),
    levels=(0.3, 3.8),
    generate=generate_instance,
)
