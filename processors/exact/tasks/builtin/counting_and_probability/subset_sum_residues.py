"""Subsets of a given size whose sum has a given remainder, by a roots of unity filter or a table."""

from collections import Counter, defaultdict
from functools import cache
from itertools import combinations
from math import comb, gcd, prod
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_count,
    format_linear_combination,
    format_list,
    format_math_list,
    format_product,
    format_set,
    format_sum,
    resolve_choices,
)
from ...mathematics.state_tables import SERIES_NOTATION, format_series_table, format_vector, is_too_long, sum_by_state
from ...protocol import Instance, Parameters, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    if complexity >= 12:
        return _generate_with_differences(complexity, rng)
    modulus = rng.randint(2, 5 + complexity // 2) if complexity < 10 else rng.choice((6, 8, 9, 10, 12, 18, 20))
    limit = modulus * rng.randint(2, 5 if complexity < 10 else 3)
    subset_size = 1 + complexity if complexity < 2 else rng.randint(3 + complexity // 4, 4 + complexity // 2)
    if subset_size > limit - 2:
        return None
    residue = rng.randrange(modulus)
    extras = sorted(rng.sample(range(limit + 1, limit + 3 * modulus), max(0, complexity - 2) // 3))
    if complexity < 2:
        subsets = [
            subset for subset in combinations(range(1, limit + 1), subset_size) if sum(subset) % modulus == residue
        ]
        total = len(subsets)
        if total < 2:
            return None
        steps = [
            f"In increasing order, the subsets are {format_math_list(map(format_set, subsets))}.",
            f"There are {total} of them.",
        ]
    else:
        steps = []
        total = _apply_filter(limit, extras, subset_size, modulus, residue, steps)
    parameters = {
        "limit": limit,
        "extras": extras,
        "subset_size": subset_size,
        "modulus": modulus,
        "residue": residue,
        "differences": [],
    }
    return Instance(statement=_format_statement(parameters, rng), answer=total, steps=steps, parameters=parameters)


def _generate_with_differences(complexity: int, rng: Random) -> Instance | None:
    limit, modulus = rng.randint(13, 15) + complexity // 5, rng.randint(4, 6) + complexity // 16
    max_difference = 3 + complexity // 40
    differences = [rng.randint(1, max_difference - 1), max_difference]
    subset_size, residue = limit // 4 + 1, rng.randrange(modulus)
    steps = [
        "The forbidden differences stop the generating function from factoring, so decide on the numbers in order. "
        f"What matters later is the chosen numbers among the last {max_difference}, the count chosen, and their sum "
        f"modulo {modulus}.",
        "Write [4,6]/3 for the recent choices 4 and 6 and three chosen in all, and count the subsets by the remainder "
        f"of their sum. Drop a case with too few numbers left. {SERIES_NOTATION}",
    ]

    @cache
    def count_addable(recent: tuple[int, ...], number: int) -> int:
        """Return the most numbers above `number` that can be added."""
        if number == limit:
            return 0
        return max(
            added + count_addable(after, number + 1) for after, added in _list_choices(recent, number + 1, differences)
        )

    counts: Counter[tuple[tuple[tuple[int, ...], int], int]] = Counter({(((), 0), 0): 1})
    for number in range(1, limit + 1):
        counts = sum_by_state(
            (((after, size + added), (remainder + added * number) % modulus), count)
            for ((recent, size), remainder), count in counts.items()
            for after, added in _list_choices(recent, number, differences)
            if 0 <= subset_size - size - added <= count_addable(after, number)
        )
        table = format_series_table(counts, lambda state: f"{format_vector(state[0])}/{state[1]}")
        steps.append(f"After {number}: {table}.")
    terms = [count for (_, remainder), count in counts.items() if remainder == residue]
    if sum(terms) < 10 or is_too_long(steps):
        return None
    steps.append(f"The last entries for the remainder {residue} add up to ${format_sum(terms)}$.")
    parameters = {
        "limit": limit,
        "extras": [],
        "subset_size": subset_size,
        "modulus": modulus,
        "residue": residue,
        "differences": differences,
    }
    return Instance(statement=_format_statement(parameters, rng), answer=sum(terms), steps=steps, parameters=parameters)


def _list_choices(recent: tuple[int, ...], number: int, differences: list[int]) -> list[tuple[tuple[int, ...], int]]:
    """Return the next window of chosen numbers and the count added, for each allowed decision on `number`."""
    window = tuple(other for other in recent if number - other < differences[-1])
    is_allowed = all(number - difference not in recent for difference in differences)
    return [(window, 0), ((*window, number), 1)][: 1 + is_allowed]


def _format_statement(parameters: Parameters, rng: Random) -> str:
    extras, modulus, residue, differences = (parameters[key] for key in ("extras", "modulus", "residue", "differences"))
    elements = rf"\{{1, 2, \dots, {parameters['limit']}\}}" + (rf" \cup {format_set(extras)}" if extras else "")
    condition = f"leaves remainder {residue} when divided by {modulus}" if residue else f"is divisible by {modulus}"
    if differences:
        condition += f", and in which no two elements differ by exactly {format_list(differences, 'or')}"
    statement = (
        f"[[Find|Determine|Compute]] the number of {parameters['subset_size']}-element subsets of [[the set |]]"
        f"${elements}$ [[whose sum|for which the sum of the elements]] {condition}."
    )
    return resolve_choices(statement, rng)


def _apply_filter(limit: int, extras: list[int], subset_size: int, modulus: int, residue: int, steps: list[str]) -> int:
    steps += [
        rf"The numbers 1 to {limit} cover the residues modulo {modulus} evenly. So if $\omega$ is a root of unity "
        f"whose order $d$ divides {modulus}, then "
        rf"$\prod_{{a = 1}}^{{{limit}}} (1 + t\omega^a) = (1 - (-t)^d)^{{{limit}/d}}$.",
        "By the roots of unity filter, "
        rf"$N(j, s) = \frac{{1}}{{{modulus}}}\sum_d (-1)^{{j + j/d}}\binom{{{limit}/d}}{{j/d}}c_d(s)$ of their "
        "$j$-element subsets have a sum congruent to $s$. Here $d$ runs over the common divisors of $j$ and "
        rf"{modulus}, and $c_d(s)$ is the sum of $\omega^s$ over the roots of order $d$. Summed over the divisors $e$ "
        "of $d$, $c_e(s)$ gives $d$ if $d$ divides $s$, and 0 otherwise.",
    ]
    cases = Counter({(subset_size, residue): 1})
    for extra in extras:
        cases += Counter({(j - 1, (s - extra) % modulus): count for (j, s), count in cases.items() if j})
    if extras:
        steps.append(
            f"Each choice among {format_list(extras)} fixes the size $j$ and the residue $s$ that remain. "
            rf"As $N(j, s)$ depends on $s$ only through $g = \gcd(j, s, {modulus})$, group the choices by $j$ and $g$."
        )
    groups: dict[tuple[int, int], dict[int, int]] = defaultdict(dict)
    for (j, s), count in sorted(cases.items()):
        groups[j, gcd(j, s, modulus)][s] = count
    products = []
    for (j, divisor), counts in groups.items():
        orders = [order for order in range(1, modulus + 1) if gcd(j, modulus) % order == 0]
        terms = [((-1) ** (j + j // d) * _compute_ramanujan_sum(d, divisor), limit // d, j // d) for d in orders]
        value = sum(factor * comb(n, k) for factor, n, k in terms) // modulus
        expression = format_linear_combination((factor, rf"\binom{{{n}}}{{{k}}}") for factor, n, k in terms)
        multiplicity = f" ({format_count(sum(counts.values()), 'choice')})" if extras else ""
        steps.append(
            f"For $j = {j}$ and $s = {', '.join(map(str, counts))}${multiplicity}, "
            rf"$N = \left({expression}\right)/{modulus} = {value}$."
        )
        products.append((sum(counts.values()), value))
    total = sum(map(prod, products))
    if extras:
        steps.append(f"The total is ${format_sum(map(format_product, products))} = {total}$.")
    return total


@cache
def _compute_ramanujan_sum(order: int, exponent: int) -> int:
    """Return the sum of the `exponent`-th powers of the primitive roots of unity of `order`."""
    lower_sums = sum(_compute_ramanujan_sum(divisor, exponent) for divisor in range(1, order) if order % divisor == 0)
    return order * (exponent % order == 0) - lower_sums


TASK = Task(
    name="subset_sum_residues",
    subject=Subject.COUNTING_AND_PROBABILITY,
    skills=("roots_of_unity_filter", "generating_functions"),
    levels=(0.3, 5.0),
    generate=generate_instance,
)
