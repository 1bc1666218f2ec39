"""Necklaces with given bead counts and forbidden neighbors, by Burnside's lemma."""

from collections import Counter
from itertools import combinations_with_replacement
from math import comb, gcd, prod
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_count,
    format_list,
    format_product,
    format_sum,
    format_tuple,
    resolve_choices,
)
from ...mathematics.arithmetic import compute_totient, list_divisors
from ...mathematics.state_tables import format_vector, is_near_budget, is_too_long
from ...protocol import Instance, Task
from ._enumeration import compute_binomial, compute_multinomial
from ._words import count_words

_COLORS = ("red", "blue", "green", "white", "yellow")
_INITIALS = "RBGWY"


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    if complexity >= 12:
        return _generate_with_pairs(complexity, rng)
    color_count = rng.randint(2, 3) + (complexity >= 3)
    multiplier = rng.choice((1, 1, 2) if complexity < 9 else (2, 3, 4, 6))
    counts = [multiplier * rng.randint(1, 2 + (3 + complexity // 2) // multiplier) for _ in range(color_count)]
    size = sum(counts)
    has_reflections, is_separated = complexity >= 4 or (complexity == 3 and size % 2 == 0), complexity >= 5
    min_size, max_size = (
        (3 + complexity, 7 + complexity) if complexity < 4 else (3 + complexity, max(10, 3 * complexity - 5))
    )
    if not min_size <= size <= max_size or (is_separated and not 2 <= counts[0] < size / 2):
        return None
    group_order = size * (1 + has_reflections)
    steps = [
        f"By Burnside's lemma, average over the {group_order} symmetries the number of arrangements that each fixes."
    ]
    if is_separated:
        steps.append(
            r"On a cycle of $p$ positions, $r$ nonadjacent ones can be chosen in $\frac{p}{p - r}\binom{p - r}{r}$ "
            "ways."
        )
    terms = _count_rotation_fixed_points(counts, is_separated, steps)
    if has_reflections:
        terms += _count_reflection_fixed_points(counts, is_separated, steps)
    return _create_instance(counts, has_reflections, [(0, 0)] * is_separated, terms, steps, rng)


def _generate_with_pairs(complexity: int, rng: Random) -> Instance | None:
    color_count = 4 + (complexity >= 45)
    # Even counts give the half turn and both kinds of reflection a chance to fix a design.
    counts = sorted(2 * rng.randint(1, 2 + complexity // 25) for _ in range(color_count))
    if not is_near_budget(prod(count + 1 for count in counts) * 3 // 4, complexity):
        return None
    pairs = sorted(rng.sample(list(combinations_with_replacement(range(color_count), 2)), color_count - 1))
    letters, size = _INITIALS[:color_count], sum(counts)
    forbidden = [letters[a] + letters[b] for pair in pairs for a, b in (pair, pair[::-1])]
    steps = [
        f"By Burnside's lemma, average over the {2 * size} symmetries the number of arrangements that each fixes.",
        "Each case counts strings with no forbidden neighbors. For each vector of the numbers of "
        f"{format_list(letters)} used, list the valid prefixes by their last color. An entry adds, over the allowed "
        "lengths of the last run, the entries before that run for the other colors that may precede it.",
    ]

    def count_strings(block: list[int], first_letters: str, last_letters: str) -> int:
        steps.append(f"Take the counts {format_vector(block)} and a first color in {{{', '.join(first_letters)}}}.")
        totals = count_words(dict(zip(letters, block, strict=True)), forbidden, first_letters, steps)
        total = sum(totals[letter] for letter in last_letters)
        steps.append(f"Of these, {total} have a last color in {{{', '.join(last_letters)}}}.")
        return total

    neighbors = {a: "".join(b for b in letters if a + b not in forbidden) for a in letters}
    terms = []
    for order in list_divisors(gcd(*counts)):
        block = [count // order for count in counts]
        steps.append(f"A rotation of order {order} fixes the repetitions of a cyclic block of length {sum(block)}.")
        fixed_count = count_strings(block, "R", neighbors["R"]) * sum(block) // block[0]
        steps.append(
            f"A share of {block[0]}/{sum(block)} of the cyclic blocks start with R, so there are {fixed_count}."
        )
        terms.append((compute_totient(order), fixed_count))
    half = [count // 2 for count in counts]
    repeatable = "".join(letter for letter in letters if letter in neighbors[letter])
    steps.append("A reflection through no bead is determined by one side, each of whose ends touches its own image.")
    terms.append((size // 2, count_strings(half, repeatable, repeatable)))
    for index, letter in enumerate(letters):
        steps.append(
            f"All counts are even, so an axis through beads has two of one color. Take {letter}, and fill one side."
        )
        side = [count - (other == index) for other, count in enumerate(half)]
        terms.append((size // 2, count_strings(side, neighbors[letter], neighbors[letter])))
    if terms[0][1] < 20 * size or is_too_long(steps):
        return None
    return _create_instance(counts, True, pairs, terms, steps, rng)


def _create_instance(
    counts: list[int],
    has_reflections: bool,
    pairs: list[tuple[int, int]],
    terms: list[tuple[int, int]],
    steps: list[str],
    rng: Random,
) -> Instance:
    """Return the problem whose forbidden color `pairs` give the Burnside `terms` (symmetry count, fixed count)."""
    group_order = sum(counts) * (1 + has_reflections)
    total = sum(map(prod, terms)) // group_order
    steps.append(f"The average is $({format_sum(map(format_product, terms))})/{group_order} = {total}$.")
    rules = "".join(
        f"No two {_COLORS[a]} beads may be adjacent. "
        if a == b
        else f"No {_COLORS[a]} bead may be adjacent to a {_COLORS[b]} one. "
        for a, b in pairs
    )
    beads = format_list(format_count(count, f"{color} bead") for count, color in zip(counts, _COLORS, strict=False))
    statement = (
        f"A [[necklace|bracelet|circular ornament]] [[is made of|consists of]] {beads}, evenly spaced on a circle. "
        f"Beads of one color are identical. {rules}Two designs are the "
        f"same exactly when one is a rotation {'or a reflection ' * has_reflections}of the other. "
        "[[How many different designs are there?|Find the number of different designs.]]"
    )
    parameters = {"counts": counts, "has_reflections": has_reflections, "pairs": pairs}
    return Instance(statement=resolve_choices(statement, rng), answer=total, steps=steps, parameters=parameters)


def _count_rotation_fixed_points(counts: list[int], is_separated: bool, steps: list[str]) -> list[tuple[int, int]]:
    """Return the number of rotations and of fixed arrangements for each order that divides all `counts`."""
    size, terms = sum(counts), []
    steps.append(
        f"A rotation of order $d$ fixes only $d$-fold repetitions of a block, so $d$ must divide {gcd(*counts)}, the "
        "gcd of the bead counts."
    )
    for order, rotation_count in sorted(Counter(size // gcd(size, shift) for shift in range(size)).items()):
        if gcd(*counts) % order == 0:
            red_count, *other_counts = block = [count // order for count in counts]
            period = sum(block)
            red_ways = (
                period * comb(period - red_count, red_count) // (period - red_count)
                if is_separated
                else comb(period, red_count)
            )
            factors = red_ways, compute_multinomial(other_counts)
            terms.append((rotation_count, prod(factors)))
            steps.append(
                f"Order {order} ({format_count(rotation_count, 'rotation')}): the block has the counts "
                f"${format_tuple(block)}$. Placing red and then the rest gives "
                f"${format_product(factors)} = {prod(factors)}$."
            )
    return terms


def _count_reflection_fixed_points(counts: list[int], is_separated: bool, steps: list[str]) -> list[tuple[int, int]]:
    """Return the number of reflections and of fixed arrangements for each kind of axis."""
    size, terms = sum(counts), []
    steps.append(
        "An arrangement fixed by a reflection is determined by the beads on the axis and one side, so every color has "
        "an even count off the axis."
        + " An end of the side cannot be red if it touches its own image or a red bead on the axis."
        * is_separated
    )
    for axis_size, axis_count in [(1, size)] if size % 2 else [(0, size // 2), (2, size // 2)]:
        cases, fixed_count = [], 0
        for axis in combinations_with_replacement(range(len(counts)), axis_size):
            remaining = [count - axis.count(color) for color, count in enumerate(counts)]
            if any(count % 2 or count < 0 for count in remaining):
                continue
            red_count, *other_counts = side = [count // 2 for count in remaining]
            position_count = sum(side) - is_separated * (2 - axis_size + axis.count(0) + red_count - 1)
            factors = (
                max(1, len(set(axis))),
                compute_binomial(position_count, red_count),
                compute_multinomial(other_counts),
            )
            fixed_count += prod(factors)
            colors = format_list(_COLORS[color] for color in axis) if axis else "nothing"
            cases.append(
                rf"${factors[0]} \cdot \binom{{{position_count}}}{{{red_count}}} \cdot {factors[2]}$ with {colors} on "
                "the axis"
            )
        detail = (
            f"the choices for the axis, for red and for the rest are {format_list(cases)}"
            if cases
            else "the parities do not fit"
        )
        steps.append(
            f"For each of the {axis_count} axes through {format_count(axis_size, 'bead')}, {detail}, which gives "
            f"{fixed_count}."
        )
        terms.append((axis_count, fixed_count))
    return terms


TASK = Task(
    name="necklace_colorings",
    subject=Subject.COUNTING_AND_PROBABILITY,
    skills=("burnside_lemma", "circular_arrangements"),
    levels=(0.9, 4.2),
    generate=generate_instance,
    related=("separated_letters",),
)
