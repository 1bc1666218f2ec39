"""Arrangements of a multiset with forbidden runs and adjacent pairs, by signed blocks or a table of prefixes."""

from itertools import permutations
from math import prod
from random import Random

from ......schemas.problem import Subject
from ...formatting import format_list, format_polynomial, format_product, resolve_choices
from ...mathematics.polynomials import convolve_binomially, multiply_polynomials
from ...mathematics.state_tables import is_near_budget, is_too_long
from ...protocol import Instance, Task
from ._enumeration import compute_multinomial
from ._words import count_words

_LETTERS = "ABCDEFGHKLMNPRST"


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    if complexity >= 12:
        return _generate_with_pairs(complexity, rng)
    letter_count = rng.randint(2, 3) + (complexity + 2) // 5
    letters = sorted(rng.sample(_LETTERS, letter_count))
    restricted_count = min(letter_count, (complexity + 2) // 3)
    counts = [rng.randint(1 + (index < restricted_count), 3 + (complexity + 3) // 6) for index in range(letter_count)]
    # The shortest forbidden run of each restricted letter.
    run_lengths = [rng.randint(2, min(count, 2 + complexity // 6)) for count in counts[:restricted_count]]
    free_counts = counts[restricted_count:]
    weights = [0] * sum(free_counts) + [compute_multinomial(free_counts)]
    steps = []
    if free_counts:
        denominator = format_product(f"{count}!" for count in free_counts)
        steps.append(
            rf"The unrestricted letters have $\frac{{{sum(free_counts)}!}}{{{denominator}}} = {weights[-1]}$ orders."
        )
    if run_lengths:
        steps.append(
            "To forbid $r$ equal letters in a row, cut their runs into blocks, with weight $+1$ for a length that is "
            "$1$ modulo $r$ and $-1$ for a multiple of $r$; other lengths are not used. The cuts of a run then have "
            "total weight 1 if it is shorter than $r$, and 0 otherwise. So we can arrange blocks freely and add the "
            "weights."
        )
        steps.append(
            "Record weight $w$ on $j$ blocks as $wx^j$, with $x$ for an unrestricted letter too. Sequences of $i$ and "
            r"$j$ blocks interleave in $\binom{i + j}{i}$ ways, so they combine by "
            r"$x^i * x^j = \binom{i + j}{i}x^{i + j}$."
        )
    for letter, count, run_length in zip(letters, counts, run_lengths, strict=False):
        factor = _compute_block_weights(count, run_length)
        is_first_factor = len(weights) == 1
        weights = convolve_binomially(weights, factor)
        steps.append(f"Cutting {count} copies of {letter} with $r = {run_length}$ gives ${format_polynomial(factor)}$.")
        if not is_first_factor:
            steps.append(f"Combined with the letters so far, this is ${format_polynomial(weights)}$.")
    if (total := sum(weights)) < 2:
        return None
    if run_lengths:
        steps.append(f"The coefficients add up to {total}.")
    runs = [letter * length for letter, length in zip(letters, run_lengths, strict=False)]
    return _create_instance(dict(zip(letters, counts, strict=True)), runs, total, steps, rng)


def _generate_with_pairs(complexity: int, rng: Random) -> Instance | None:
    letters = "".join(sorted(rng.sample(_LETTERS, 4 + complexity // 40)))
    counts = {letter: rng.randint(2, 3 + min(complexity, 32) // 16) for letter in letters}
    if not is_near_budget(prod(count + 1 for count in counts.values()), complexity):
        return None
    forbidden = [letter * rng.randint(2, min(count, 3)) for letter, count in counts.items()]
    forbidden += sorted(map("".join, rng.sample(list(permutations(letters, 2)), len(letters) - 1 + complexity // 20)))
    steps = [
        "The forbidden pairs tie the letters together, so build the string one run of equal letters at a time. For "
        f"each vector of the numbers of {format_list(letters)} used, list the valid prefixes by their last letter.",
        "An entry for a letter adds, over the allowed lengths of its last run, the entries before that run for the "
        "other letters that may precede it. A first run counts 1.",
    ]
    totals = count_words(counts, forbidden, letters, steps)
    if totals.total() < 2 or is_too_long(steps):
        return None
    steps.append(f"The last entries add up to {totals.total()}.")
    return _create_instance(counts, forbidden, totals.total(), steps, rng)


def _create_instance(counts: dict[str, int], blocks: list[str], total: int, steps: list[str], rng: Random) -> Instance:
    word = "".join(letter * count for letter, count in counts.items())
    condition = f" that do not contain {format_list(blocks, 'or')} as a contiguous substring" if blocks else ""
    statement = (
        "[[Find|Determine|Compute]] the number of [[distinct|different]] [[arrangements|orderings]] of all the "
        f"letters of the [[string|code word]] {word}{condition}."
    )
    return Instance(
        statement=resolve_choices(statement, rng),
        answer=total,
        steps=steps,
        parameters={"word": word, "blocks": blocks},
    )


def _compute_block_weights(count: int, run_length: int) -> list[int]:
    """Return the signed number of compositions of `count` into j blocks, indexed by j."""
    signs = [0] + [(length % run_length == 1) - (length % run_length == 0) for length in range(1, count + 1)]
    power, weights = [1], [0]
    for _ in range(count):
        power = multiply_polynomials(power, signs)[: count + 1]
        weights.append(power[count])
    return weights


TASK = Task(
    name="separated_letters",
    subject=Subject.COUNTING_AND_PROBABILITY,
    skills=("inclusion_exclusion", "multiset_permutations"),
    levels=(0.5, 4.2),
    generate=generate_instance,
)
