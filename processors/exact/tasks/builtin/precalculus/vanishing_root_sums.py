"""Sets of roots of unity with sum zero, by decomposition into regular polygons."""

from collections import Counter
from functools import partial
from itertools import product
from math import comb
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    factorise,
    format_list,
    format_math_list,
    format_polynomial,
    format_set,
    format_tuple,
    resolve_choices,
)
from ...instances import FIND, create_instance
from ...mathematics.tables import State, advance_counts, format_state_counts
from ...protocol import Instance, Task

# (n, p, q), where p and q are the only prime factors of n.
_ORDERS = [(order, *primes) for order in range(6, 100) if len(primes := list(factorise(order))) == 2 and primes[1] <= 7]


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    return (_generate_fixed_size if complexity < 7 else _generate_nonadjacent)(complexity, rng)


def _generate_fixed_size(complexity: int, rng: Random) -> Instance | None:
    max_order = 15 + 3 * min(complexity, 3)
    order, p, q = rng.choice([entry for entry in _ORDERS if max_order // 2 < entry[0] <= max_order])
    excluded = sorted(rng.sample(range(order), rng.randint(1, 2) + order // 12))
    subset_size = 2 if complexity == 0 else rng.randint(max(3, order // 5), order // 2)
    if complexity == 0:
        pairs = [(k, k + order // 2) for k in range(order // 2) if not {k, k + order // 2} & set(excluded)]
        total = len(pairs) if order % 2 == 0 else 0
        steps = [
            f"Two roots have sum 0 exactly when they are opposite, so their exponents differ by {order // 2}.",
            f"The allowed pairs are {format_math_list(map(format_tuple, pairs))}.",
        ]
    else:
        total, steps = _count_subsets(order, (p, q), set(excluded), subset_size)
    if total < 2:
        return None
    statement = _format_statement(order, excluded, f"exactly {subset_size} elements")
    parameters = {"order": order, "excluded": excluded, "subset_size": subset_size}
    return Instance(statement=resolve_choices(statement, rng), answer=total, steps=steps, parameters=parameters)


def _count_subsets(order: int, primes: tuple[int, int], excluded: set[int], subset_size: int) -> tuple[int, list[str]]:
    p, q = primes
    class_count = order // (p * q)
    steps = [
        f"By the Chinese remainder theorem, the roots of unity of order dividing {p * q} form a {p} by {q} grid, in "
        f"which the rows and columns are equally spaced sets of {p} or {q} roots. All rational relations come from "
        "these, so a subset with sum 0 is a union of rows or a union of columns.",
        f"If $a$ of the {p}-sets and $b$ of the {q}-sets avoid the excluded exponents, the generating function by "
        f"size is $(1 + x^{p})^a + (1 + x^{q})^b - 1$, minus $x^{{{p * q}}}$ if the whole grid is allowed.",
    ]
    if class_count > 1:
        steps.append(
            rf"The cyclotomic polynomial satisfies $\Phi_{{{order}}}(x) = \Phi_{{{p * q}}}(x^{{{class_count}}})$, so "
            f"the exponents in each residue class modulo {class_count} must have sum 0 separately. Each class is a "
            "rotated copy of the grid."
        )
    classes: dict[tuple[int, ...], list[int]] = {}
    for residue in range(class_count):
        polygon_counts = tuple(
            sum(
                excluded.isdisjoint(range(start, order, order // prime))
                for start in range(residue, order // prime, class_count)
            )
            for prime in primes
        )
        classes.setdefault(polygon_counts, []).append(residue)
    coefficients = [1] + [0] * subset_size
    for (a, b), residues in sorted(classes.items()):
        factor = [0] * (p * q + 1)
        for prime, polygon_count in ((p, a), (q, b)):
            for count in range(polygon_count + 1):
                factor[prime * count] += comb(polygon_count, count)
        factor[0], factor[-1] = 1, min(factor[-1], 1)
        for _ in residues:
            coefficients = [
                sum(value * coefficients[degree - shift] for shift, value in enumerate(factor[: degree + 1]))
                for degree in range(subset_size + 1)
            ]
        subject = f"For each residue in ${format_set(residues)}$" if class_count > 1 else "Here"
        steps.append(f"{subject}, $a = {a}$ and $b = {b}$, which gives ${format_polynomial(factor)}$.")
        if class_count > 1:
            steps.append(
                f"The product so far has coefficients ${format_tuple(coefficients)}$ in degrees 0 to {subset_size}."
            )
    steps.append(f"The coefficient of $x^{{{subset_size}}}$ is {coefficients[-1]}.")
    return coefficients[-1], steps


def _generate_nonadjacent(complexity: int, rng: Random) -> Instance | None:
    """Forbid adjacent roots, which couples the residue classes that would otherwise be independent."""
    max_order = 24 + 2 * complexity // 3
    # A larger grid has too many vanishing patterns to tabulate over several classes.
    candidates = [(n, p, q) for n, p, q in _ORDERS if p * q == 6 or n == 20]
    order, p, q = rng.choice([entry for entry in candidates if 3 * max_order // 5 < entry[0] <= max_order])
    grid_size, class_count = p * q, order // (p * q)
    excluded = sorted(rng.sample(range(order), rng.randint(1, 2) + order // 24))
    max_size = rng.randint(order // 4, order // 3 + 1)
    steps = [
        rf"Since $\Phi_{{{order}}}(x) = \Phi_{{{grid_size}}}(x^{{{class_count}}})$, the exponents in each residue "
        r"class "
        f"modulo {class_count} must have sum 0 separately. In a class, that takes a union of equally spaced {p}-sets, "
        f"or a union of equally spaced {q}-sets.",
        rf"Encode the chosen exponents $r + {class_count}j$ of class $r$ as the sum of $2^j$. Consecutive classes "
        "must share no $j$, and the last class must not have $j$ if class 0 has $j + 1$, cyclically.",
    ]
    patterns = _list_vanishing_patterns(p, q)
    counts: Counter[State] = Counter()
    for residue in range(class_count):
        excluded_mask = sum(1 << k // class_count for k in excluded if k % class_count == residue)
        allowed = [pattern for pattern in patterns if not pattern & excluded_mask]
        if residue:
            counts = advance_counts(counts, partial(_list_extensions, patterns=allowed, max_size=max_size))
        else:
            counts.update(
                (pattern, pattern, pattern.bit_count()) for pattern in allowed if pattern.bit_count() <= max_size
            )
        steps.append(
            f"Class {residue} allows the codes {format_list(allowed)}. By (first code, last code, size), the counts "
            "are "
            f"{format_state_counts(counts)}."
        )
        if sum(map(len, steps)) > 900 * complexity:
            return None
    total = sum(count for (first, last, _), count in counts.items() if not (first | first << grid_size) & last << 1)
    steps.append(f"The counts whose first and last codes are compatible add up to {total}.")
    condition = f"at most {max_size} elements (possibly none), of which no two differ by 1 or by {order - 1}"
    statement = _format_statement(order, excluded, condition)
    return create_instance(statement, rng, total, steps, order=order, excluded=excluded, max_size=max_size)


def _list_vanishing_patterns(p: int, q: int) -> list[int]:
    """Return the bit masks of the sets of roots of unity of order dividing `p` * `q` whose sum is 0."""
    patterns = set()
    for spacing in (p, q):
        polygons = [sum(1 << j for j in range(start, p * q, spacing)) for start in range(spacing)]
        patterns.update(map(sum, product(*((0, polygon) for polygon in polygons))))
    return sorted(patterns)


def _list_extensions(state: State, patterns: list[int], max_size: int) -> list[State]:
    first, last, size = state
    extensions = ((first, pattern, size + pattern.bit_count()) for pattern in patterns if not pattern & last)
    return [extension for extension in extensions if extension[-1] <= max_size]


def _format_statement(order: int, excluded: list[int], condition: str) -> str:
    return (
        rf"[[Let|Define]] $\omega = e^{{2\pi i/{order}}}$. {FIND} the number of subsets $S$ of "
        rf"$\{{0, 1, \ldots, {order - 1}\}}$ that [[are disjoint from|contain no element of]] "
        rf"${format_set(excluded)}$, "
        rf"satisfy $\sum_{{k \in S}} \omega^k = 0$, and have {condition}."
    )


TASK = Task(
    name="vanishing_root_sums",
    subject=Subject.PRECALCULUS,
    skills=("roots_of_unity", "generating_functions"),
    levels=(0.7, 5.0),
    generate=generate_instance,
)
