"""Permutations whose powers have given numbers of fixed points, by cycle lengths."""

from itertools import compress, product
from math import perm, prod
from operator import eq, ge
from random import Random

from ......schemas.problem import Subject
from ...formatting import format_count, format_list, format_power, format_product, format_tuple, resolve_choices
from ...mathematics.scaling import taper_complexity
from ...mathematics.state_tables import compute_state_budget, is_too_long
from ...protocol import Instance, Task
from ._enumeration import compute_multinomial


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    size = rng.randint(3, 7) + taper_complexity(complexity) * 4 // 5
    if complexity >= 7:
        exponents = sorted(rng.sample((2, 3, 4, 6, 8, 9, 10, 12, 15), 2 + (complexity >= 12) + (complexity >= 40)))
    else:
        exponents = [rng.randint(1, 1 + 2 * complexity)]
    is_minimum = complexity >= 11  # every count after the first is then a lower bound
    fixed_counts = [rng.randint(size // 3, size - 1) if complexity else size - rng.randint(2, 3) for _ in exponents]
    if len(exponents) > 2:
        fixed_counts = [rng.randint(size // 4, size * 2 // 3) for _ in exponents]
    # A class holds the cycle lengths that divide the same exponents.
    classes: dict[tuple[bool, ...], list[int]] = {key: [] for key in product((True, False), repeat=len(exponents))}
    for length in range(1, size + 1):
        classes[tuple(exponent % length == 0 for exponent in exponents)].append(length)
    classes = {key: lengths for key, lengths in classes.items() if lengths}
    tables = [_count_permutations(lengths, size) for lengths in classes.values()]
    cases = {}
    for split in _list_splits(tables, [key[0] for key in classes], fixed_counts[0], size - fixed_counts[0]):
        totals = [sum(compress(split, column)) for column in zip(*classes, strict=True)]
        if all(map(ge if is_minimum else eq, totals, fixed_counts, strict=True)):
            cases[split] = [compute_multinomial(split), *(table[n] for table, n in zip(tables, split, strict=True))]
    if len(cases) < 1 + is_minimum * compute_state_budget(complexity) // 14:
        return None
    steps = [
        "An element returns after $k$ applications exactly when the length of its cycle divides $k$. Group the cycle "
        "lengths accordingly.",
        "If $a_m$ permutations of $m$ elements use only lengths from one group, then choosing the cycle of the first "
        r"element gives $a_m = \sum_d \frac{(m - 1)!}{(m - d)!}a_{m - d}$ over the lengths $d \le m$ of the group, "
        "with $a_0 = 1$.",
    ]
    for number, (key, table) in enumerate(zip(classes, tables, strict=True), 1):
        description = " and ".join(
            f"{'divide' if divides else 'do not divide'} {exponent}"
            for divides, exponent in zip(key, exponents, strict=True)
        )
        steps.append(
            rf"Group {number} has the lengths that {description}. Its values from $a_0$ on are ${format_tuple(table)}$."
        )
    steps.append(
        "The conditions restrict how many elements lie in each group. Distribute the elements (a multinomial "
        "coefficient), then permute each group."
    )
    steps += [
        f"The group sizes ${format_tuple(split)}$ give "
        f"${format_product(factor for factor in factors if factor > 1)} = {prod(factors)}$."
        for split, factors in cases.items()
    ]
    if is_too_long(steps):
        return None
    total = sum(map(prod, cases.values()))
    if len(cases) > 1:
        steps.append(f"Every other distribution gives 0, so the total is {total}.")
    quantifiers = ("exactly", *["at least" if is_minimum else "exactly"] * len(exponents))
    conditions = format_list(
        f"${format_power('f', exponent)}(x) = x$ for {quantifier} {format_count(count, 'value')} of $x$"
        for exponent, count, quantifier in zip(exponents, fixed_counts, quantifiers, strict=False)
    )
    notation = " Here $f^{k}$ means $f$ applied $k$ times." * (exponents != [1])
    statement = (
        rf"[[Find|Determine|Compute]] the number of permutations $f$ of [[the set |]]$\{{1, \dots, {size}\}}$ "
        f"[[such that|for which]] {conditions}.{notation}"
    )
    return Instance(
        statement=resolve_choices(statement, rng),
        answer=total,
        steps=steps,
        parameters={"size": size, "exponents": exponents, "fixed_counts": fixed_counts, "is_minimum": is_minimum},
    )


def _count_permutations(cycle_lengths: list[int], max_size: int) -> list[int]:
    """Return the number of permutations that use only `cycle_lengths`, for each size up to `max_size`."""
    counts = [1]
    for size in range(1, max_size + 1):
        counts.append(
            sum(perm(size - 1, length - 1) * counts[size - length] for length in cycle_lengths if length <= size)
        )
    return counts


def _list_splits(
    tables: list[list[int]], are_fixed: list[bool], fixed_count: int, moved_count: int
) -> list[tuple[int, ...]]:
    """Return the tuples of class sizes whose entries in `tables` are nonzero.

    The sizes total `fixed_count` over the classes that `are_fixed`, and `moved_count` over the others.
    """
    sides = []
    for side, total in ((True, fixed_count), (False, moved_count)):
        sizes: list[tuple[int, ...]] = [()]
        for table, is_fixed in zip(tables, are_fixed, strict=True):
            if is_fixed == side:
                sizes = [(*start, n) for start in sizes for n in range(total - sum(start) + 1) if table[n]]
        sides.append([start for start in sizes if sum(start) == total])
    return [fixed + moved for fixed, moved in product(*sides)]  # the fixed classes come first


TASK = Task(
    name="permutation_powers",
    subject=Subject.COUNTING_AND_PROBABILITY,
    skills=("permutation_cycles", "recursive_counting"),
    levels=(0.8, 4.8),
    generate=generate_instance,
)
