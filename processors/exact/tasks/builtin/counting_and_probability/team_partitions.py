"""Partitions into teams of allowed sizes that separate rivals, by inclusion-exclusion or recursion."""

from collections import defaultdict
from functools import cache
from itertools import combinations
from math import comb, isqrt, prod
from random import Random

from ......schemas.problem import Subject
from ...formatting import format_list, format_product, format_sum, format_tuple, resolve_choices
from ...mathematics.scaling import taper_complexity
from ...mathematics.state_tables import format_table, format_vector, sum_by_state
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    if complexity >= 12:
        return _generate_with_families(complexity, rng)
    size = taper_complexity(complexity)
    person_count = rng.randint(3, 6) + size * 3 // 4 + (size > 1) * rng.randint(0, 3)
    team_sizes = sorted(
        rng.sample(range(1 + (size > 5), min(person_count, 7 + size // 10)), rng.randint(2, 2 + (size > 1)))
    )
    pair_count = (size + 1) // 4

    @cache
    def count_partitions(double_count: int, single_count: int) -> int:
        return sum(map(prod, list_terms(double_count, single_count))) if double_count or single_count else 1

    def list_terms(double_count: int, single_count: int) -> list[tuple[int, int]]:
        """Return the number of teams for the first unit, and of partitions of the rest, for each team composition."""
        terms = []
        for team_size in team_sizes:
            for doubles in range(min(1, double_count), min(double_count, team_size // 2) + 1):
                if (singles := team_size - 2 * doubles) <= single_count:
                    ways = (
                        comb(double_count - 1, doubles - 1) * comb(single_count, singles)
                        if doubles
                        else comb(single_count - 1, singles - 1)
                    )
                    terms.append((ways, count_partitions(double_count - doubles, single_count - singles)))
        return terms

    signed_terms = [
        ((-1) ** j * comb(pair_count, j), count_partitions(j, person_count - 2 * j)) for j in range(pair_count + 1)
    ]
    if (total := sum(map(prod, signed_terms))) < 2:
        return None
    steps = [
        "Let $T_0(n)$ count the splits of $n$ people with no rivalries. Choosing the teammates of the first person "
        f"gives $T_0(n) = {' + '.join(rf'\binom{{n - 1}}{{{k - 1}}}T_0(n - {k})' for k in team_sizes)}$, with "
        "$T_0(0) = 1$."
    ]
    for j in range(pair_count + 1):
        if j == 1:
            steps.append(
                "Let $T_j(n)$ count the splits of $j$ inseparable pairs and $n$ other people. If the first pair's "
                "team has $a$ more pairs and $b$ other people, where $2 + 2a + b$ is an allowed size, it contributes "
                r"$\binom{j - 1}{a}\binom{n}{b}T_{j - 1 - a}(n - b)$."
            )
        single_count = person_count - 2 * j
        if single_count > 0:
            values = format_tuple(count_partitions(j, count) for count in range(single_count))
            steps.append(f"For $n$ from 0 to {single_count - 1}, $T_{{{j}}}(n)$ is ${values}$.")
        expression = format_sum(format_product(term) for term in list_terms(j, single_count))
        steps.append(f"Then $T_{{{j}}}({single_count}) = {expression} = {count_partitions(j, single_count)}$.")
    rivalry = ""
    if pair_count:
        steps.append(
            "Inclusion-exclusion over the rival pairs that share a team gives "
            f"${format_sum(rf'{a} \cdot {b}' for a, b in signed_terms)} = {total}$."
        )
        pairs = "one pair" if pair_count == 1 else f"{pair_count} disjoint pairs"
        rivalry = f" They include {pairs} of rivals, and nobody may be on a team with their own rival."
    return _create_instance(person_count, team_sizes, [2] * pair_count, rivalry, (total, steps), rng)


def _generate_with_families(complexity: int, rng: Random) -> Instance | None:
    family_sizes = sorted(rng.randint(1, 3 + complexity // 25) for _ in range(6 + isqrt(complexity) // 2))
    team_sizes = sorted(rng.sample(range(2, 6), 2 + complexity // 40))
    steps = [
        "Only the numbers of unassigned members of the families matter, so list them in decreasing order. Choose the "
        "team of one fixed member of the smallest family: a set of other families, and one member of each.",
        "Multiply the number of such teams by the count for the list that remains, and add. The empty list counts 1, "
        "and a list that does not appear below counts 0.",
    ]

    @cache
    def count_splits(sizes: tuple[int, ...]) -> int:
        if not sizes:
            return 1
        others = sizes[:-1]
        teams = sum_by_state(
            (_remove_members(sizes, (*indexes, len(others))), prod(others[index] for index in indexes))
            for team_size in team_sizes
            for indexes in combinations(range(len(others)), team_size - 1)
        )
        total = sum(ways * count_splits(remainder) for remainder, ways in teams.items())
        if total:
            counts_by_size[sum(sizes)][sizes] = total
        return total

    counts_by_size: dict[int, dict[tuple[int, ...], int]] = defaultdict(dict)
    person_count = sum(family_sizes)
    if (
        not 0 <= person_count - isqrt(9 * complexity + 30) <= 2
        or (total := count_splits(tuple(family_sizes[::-1]))) < 2
    ):
        return None
    steps += [
        f"With {size} people: {format_table(table, format_vector)}." for size, table in sorted(counts_by_size.items())
    ]
    rule = (
        f" They come from families with {format_list(family_sizes)} of them, and no team may have two from one family."
    )
    return _create_instance(person_count, team_sizes, family_sizes, rule, (total, steps), rng)


def _remove_members(sizes: tuple[int, ...], indexes: tuple[int, ...]) -> tuple[int, ...]:
    """Return the nonzero `sizes` in decreasing order, after subtracting 1 at each of `indexes`."""
    remainder = list(sizes)
    for index in indexes:
        remainder[index] -= 1
    return tuple(sorted(filter(None, remainder), reverse=True))


def _create_instance(
    person_count: int,
    team_sizes: list[int],
    group_sizes: list[int],
    rule: str,
    solution: tuple[int, list[str]],
    rng: Random,
) -> Instance:
    """Return the problem in which `rule` separates the members of disjoint groups of `group_sizes`."""
    statement = (
        f"A [[class|club|camp]] has {person_count} [[students|children]].{rule} [[Find|Determine]] the number of "
        f"ways to [[split|divide]] them all into unlabeled teams, each of size {format_list(team_sizes, 'or')}. Each "
        "size may be used any number of times, or not at all."
    )
    parameters = {"person_count": person_count, "team_sizes": team_sizes, "group_sizes": group_sizes}
    return Instance(
        statement=resolve_choices(statement, rng), answer=solution[0], steps=solution[1], parameters=parameters
    )


TASK = Task(
    name="team_partitions",
    subject=Subject.COUNTING_AND_PROBABILITY,
    skills=("set_partitions", "inclusion_exclusion"),
    levels=(0.7, 4.4),
    generate=generate_instance,
    related=("permutation_powers",),
)
