"""Strings with the same adjacent pairs as a given one, by the BEST theorem and inclusion-exclusion."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations, pairwise, permutations, product
from math import factorial, prod
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_list,
    format_matrix,
    format_product,
    format_sum,
    resolve_choices,
)
from ...mathematics.elimination import compute_determinant
from ...mathematics.scaling import taper_complexity
from ...mathematics.state_tables import is_too_long
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    size = taper_complexity(complexity)
    letters = "ABCDEFGHIJKLMNOP"[: 3 + size * 3 // 10]
    word = "".join(rng.choices(letters, k=rng.randint(4, 5) if size == 0 else rng.randint(5, 8) + size * 5 // 2))
    if len(set(word)) < len(letters) - (size == 0):
        return None
    pair_counts = Counter(pairwise(word))
    blocks = _sample_blocks(word, (complexity >= 12) + (complexity >= 30) + (complexity >= 70), rng)
    if blocks is None:
        return None
    listing = format_list(
        f"{a}{b}" + f" ({count} times)" * (count > 1) for (a, b), count in sorted(pair_counts.items())
    )
    steps = [
        f"The adjacent pairs are {listing}. Read each as an arrow: a valid string is a trail from {word[0]} that uses "
        f"every arrow, and it must end at {word[-1]}."
    ]
    if size == 0:
        candidates = sorted({word[0] + "".join(rest) for rest in permutations(word[1:])})
        words = [candidate for candidate in candidates if Counter(pairwise(candidate)) == pair_counts]
        total = len(words)
        steps.append(f"Following the arrows in every possible order gives {format_list(words)}.")
    else:
        steps.append(
            f"Label the arrows. In a trail, the last exits from the letters other than {word[-1]} form a tree "
            f"directed toward {word[-1]}, and any such tree with any order of the other exits gives a trail (the BEST "
            "theorem)."
        )
        if blocks:
            steps.append(
                "The first two letters of each forbidden block form an arrow that occurs once. A trail contains the "
                "block XYZ exactly when it follows XY by YZ, so merge those two into one new arrow from X to Z, "
                "distinct from any other. Then apply inclusion-exclusion over the sets of blocks."
            )
        terms = []
        for merged in (subset for count in range(len(blocks) + 1) for subset in combinations(blocks, count)):
            if blocks:
                steps.append(
                    f"Count the strings that contain {format_list(merged)}." if merged else "First ignore the blocks."
                )
            terms.append((-1) ** len(merged) * _count_trails(word, merged, steps))
        total = sum(terms)
        if blocks:
            steps.append(f"Inclusion-exclusion gives ${format_sum(terms)} = {total}$.")
    if total < 2 or is_too_long(steps):
        return None
    exclusion = (
        f" Count only the strings that do not contain {format_list(blocks, 'or')} as consecutive letters."
        if blocks
        else ""
    )
    statement = (
        f"[[Consider|Take]] the [[string|sequence of letters]] {word}. [[Find|Determine]] the number of strings, "
        "including this one, that have the same length and the same first letter, and in which every ordered pair of "
        "letters occurs in adjacent positions exactly as often as it does here. Overlapping occurrences count: AAA "
        f"contains AA twice.{exclusion}"
    )
    return Instance(
        statement=resolve_choices(statement, rng),
        answer=total,
        steps=steps,
        parameters={"word": word, "blocks": blocks},
    )


def _sample_blocks(word: str, block_count: int, rng: Random) -> list[str] | None:
    """Return 3-letter blocks that are absent from `word` and share no letter, or None if too few are found.

    No block uses a last exit of `word`, so merging its arrows keeps a spanning tree and the determinant positive.
    """
    pair_counts = Counter(pairwise(word))
    arrows = [pair for pair in pair_counts if pair not in dict(pairwise(word)).items()] if block_count else []
    candidates = [
        x + y + z
        for (x, y), (middle, z) in product(arrows, repeat=2)
        if y == middle != word[-1] and pair_counts[x, y] == 1 and len({x, y, z}) == 3 and x + y + z not in word
    ]
    blocks: list[str] = []
    for block in rng.sample(candidates, len(candidates)):
        if set(block).isdisjoint("".join(blocks)):
            blocks.append(block)
    return sorted(blocks[:block_count]) if len(blocks) >= block_count else None


def _count_trails(word: str, merged_blocks: Sequence[str], steps: list[str]) -> int:
    """Return the number of strings with the adjacent pairs of `word` that contain all `merged_blocks`."""
    plain_counts = Counter(pairwise(word)) - Counter(pair for block in merged_blocks for pair in pairwise(block))
    arrow_counts = plain_counts + Counter((block[0], block[2]) for block in merged_blocks)
    degrees = Counter(source for source, _ in arrow_counts.elements())
    others = sorted(set(word) - {word[-1]})
    laplacian = [[degrees[a] * (a == b) - arrow_counts[a, b] for b in others] for a in others]
    steps.append(
        "The trees are counted by the determinant of the out-degrees, on the diagonal, minus the arrow counts, "
        f"for {format_list(others)}: ${format_matrix(laplacian)}$."
    )
    tree_count = compute_determinant(laplacian, steps)
    exit_counts = [degrees[letter] - (letter in others) for letter in sorted(set(word))]
    multiplicities = sorted(count for count in plain_counts.values() if count > 1)
    total = tree_count * prod(map(factorial, exit_counts)) // prod(map(factorial, multiplicities))
    top, bottom = (format_product(f"{count}!" for count in counts) for counts in (exit_counts, multiplicities))
    steps.append(
        "Order the other exits, and divide by the orders of identical arrows: "
        rf"$\frac{{{tree_count} \cdot {top}}}{{{bottom}}} = {total}$."
    )
    return total


TASK = Task(
    name="euler_trails",
    subject=Subject.DISCRETE_MATHEMATICS,
    skills=("euler_circuits", "determinants"),
    levels=(0.8, 5.2),
    generate=generate_instance,
)
