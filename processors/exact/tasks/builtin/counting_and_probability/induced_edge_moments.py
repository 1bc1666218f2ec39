"""Moments of the number of edges within a random vertex subset, by indicator variables or a frontier table."""

from collections import Counter
from fractions import Fraction
from math import comb, factorial, perm, prod
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_linear_combination,
    format_list,
    format_math_list,
    format_number,
    format_power,
    format_product,
    format_sum,
    format_tuple,
    resolve_choices,
)
from ...mathematics.graphs import Edge, build_adjacency, format_edges, sample_connected_graph
from ...mathematics.state_tables import SERIES_NOTATION, format_series_table, format_vector, is_too_long
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    max_edge_count = 2 + complexity // 50 if complexity >= 12 else None  # the bound that the moment is conditioned on
    if max_edge_count:
        vertex_count = rng.randint(10, 11) + complexity // 7
        edges = sample_connected_graph(vertex_count, vertex_count * 3 // 4, rng, 3 + complexity // 20)
        exponent, sample_size = 2, vertex_count // 2 - rng.randint(0, 1)
    else:
        vertex_count = rng.randint(4, 6) + complexity * 2 // 3
        edges = sample_connected_graph(vertex_count, rng.randint(0, 2) + complexity * 3 // 2, rng, 4 + complexity // 3)
        exponent = 1 if complexity < 4 else 2 if complexity < 10 else 3
        sample_size = rng.randint(2 * exponent, vertex_count - 1) if complexity else 2
    steps: list[str] = []
    if max_edge_count:
        counts = _count_sparse_subsets(edges, sample_size, max_edge_count, steps)
        if len(counts) < 2 or is_too_long(steps):
            return None
        terms = [(value**exponent, count) for value, count in sorted(counts.items())]
        answer = Fraction(sum(map(prod, terms)), counts.total())
        steps.append(f"The conditional mean is $({format_sum(map(format_product, terms))})/{counts.total()}$.")
    else:
        answer = _compute_moment(edges, vertex_count, sample_size, exponent, steps)
    relation = rng.choice(("friends", "neighbors", "rivals"))
    condition = rf", given that $X \le {max_edge_count}$" if max_edge_count else ""
    statement = (
        f"Among {vertex_count} people, numbered from 1, the pairs of {relation} are exactly {format_edges(edges)}. A "
        f"[[committee|team|panel]] of {sample_size} different people is chosen uniformly at random. Let $X$ be the "
        "number of these pairs with both members chosen. [[Find|Compute]] the exact expected value of "
        f"${format_power('X', exponent)}${condition}."
    )
    parameters = {
        "vertex_count": vertex_count,
        "edges": edges,
        "sample_size": sample_size,
        "exponent": exponent,
        "max_edge_count": max_edge_count,
    }
    return Instance(statement=resolve_choices(statement, rng), answer=answer, steps=steps, parameters=parameters)


def _count_sparse_subsets(edges: list[Edge], sample_size: int, max_edge_count: int, steps: list[str]) -> Counter[int]:
    """Return the number of vertex subsets of `sample_size` that induce each edge count up to `max_edge_count`."""
    steps += [
        "The condition rules out linearity of expectation, so find the distribution of $X$. Decide on the people in "
        "order. What matters later is the chosen people who have a later partner, the pairs so far, and the number "
        "chosen.",
        "Write [4,6]/1 for the chosen people 4 and 6 and one pair so far, and count by the number chosen. Drop a case "
        f"with too many pairs, or one that cannot end with {sample_size} people. {SERIES_NOTATION}",
    ]
    adjacency = build_adjacency(edges)
    counts: Counter[tuple[tuple[tuple[int, ...], int], int]] = Counter({(((), 0), 0): 1})
    for vertex, neighbors in adjacency.items():
        previous, counts = counts, Counter()
        active = {other for other in adjacency if max(adjacency[other]) > vertex}
        for ((chosen, edge_count), size), count in previous.items():
            skipped = tuple(other for other in chosen if other in active)
            if size + len(adjacency) - vertex >= sample_size:
                counts[(skipped, edge_count), size] += count
            extended_count = edge_count + sum(other in neighbors for other in chosen)
            if size < sample_size and extended_count <= max_edge_count:
                counts[(skipped + (vertex,) * (vertex in active), extended_count), size + 1] += count
        table = format_series_table(counts, lambda state: f"{format_vector(state[0])}/{state[1]}")
        steps.append(f"After person {vertex}: {table}.")
    return Counter({edge_count: count for ((_, edge_count), _), count in counts.items()})


def _compute_moment(
    edges: list[Edge], vertex_count: int, sample_size: int, exponent: int, steps: list[str]
) -> Fraction:
    edge_count = len(edges)
    probabilities = {
        count: Fraction(perm(sample_size, count), perm(vertex_count, count)) for count in range(2, 2 * exponent + 1)
    }
    steps += [
        "The probability $p_j$ that $j$ particular people are all chosen is "
        rf"$\binom{{{sample_size}}}{{j}}/\binom{{{vertex_count}}}{{j}}$, so "
        f"{format_math_list(f'p_{j} = {format_number(p)}' for j, p in probabilities.items())}."
    ]
    # The number of ordered tuples of `exponent` edges, by the number of vertices that they cover.
    tuple_counts = Counter({2: edge_count})
    if exponent > 1:
        degrees = [len(neighbors) for neighbors in build_adjacency(edges).values()]
        adjacent_count = sum(comb(degree, 2) for degree in degrees)
        disjoint_count = comb(edge_count, 2) - adjacent_count
        identity = r"X^2 = X + 2\binom{X}{2}" if exponent == 2 else r"X^3 = X + 6\binom{X}{2} + 6\binom{X}{3}"
        steps += [
            rf"Use ${identity}$, where $\binom{{X}}{{r}}$ counts the sets of $r$ edges among the chosen people in the "
            "graph of the pairs. A set that involves $j$ people contributes $p_j$ to its expected value.",
            rf"The degrees are ${format_tuple(degrees)}$. So $\sum \binom{{d}}{{2}} = {adjacent_count}$ pairs of the "
            f"{edge_count} edges share a person, and the other {disjoint_count} involve 4 people.",
        ]
        tuple_counts.update({3: factorial(exponent) * adjacent_count, 4: factorial(exponent) * disjoint_count})
        if exponent == 3:
            tuple_counts.update(
                {j: 6 * count for j, count in _classify_edge_triples(edges, adjacent_count, steps).items()}
            )
    answer = sum((count * probabilities[j] for j, count in tuple_counts.items()), Fraction())
    moment = format_power("X", exponent)
    expression = format_linear_combination((count, f"p_{j}") for j, count in tuple_counts.items())
    steps.append(f"By linearity of expectation, $E[{moment}] = {expression} = {format_number(answer)}$.")
    return answer


def _classify_edge_triples(edges: list[Edge], adjacent_count: int, steps: list[str]) -> dict[int, int]:
    """Return the number of 3-edge subsets that cover 3, 4, 5 and 6 vertices."""
    adjacency = build_adjacency(edges)
    triangles = [(u, v, w) for u, v in edges for w in adjacency[v] if w > v and w in adjacency[u]]
    star_count = sum(comb(len(neighbors), 3) for neighbors in adjacency.values())
    walk_count = sum((len(adjacency[u]) - 1) * (len(adjacency[v]) - 1) for u, v in edges)
    path_count = walk_count - 3 * len(triangles)
    five_vertex_count = adjacent_count * (len(edges) - 2) - 3 * len(triangles) - 3 * star_count - 2 * path_count
    matching_count = comb(len(edges), 3) - len(triangles) - star_count - path_count - five_vertex_count
    listing = format_list("–".join(map(str, triangle)) for triangle in triangles) if triangles else "none"
    steps += [
        f"Three edges on 3 people form a triangle. The triangles are {listing}: {len(triangles)} in all.",
        rf"On 4 people they form a star or a path. There are $\sum \binom{{d}}{{3}} = {star_count}$ stars. Extending "
        rf"each edge $uv$ at both ends gives $\sum (d_u - 1)(d_v - 1) = {walk_count}$, which counts each triangle 3 "
        f"times, so there are {path_count} paths.",
        "Adding a third edge to an adjacent pair counts triangles and stars 3 times, paths twice, and sets on 5 "
        "people once. So the last number is "
        rf"${adjacent_count} \cdot {len(edges) - 2} - 3 \cdot {len(triangles) + star_count} - 2 \cdot {path_count} = "
        f"{five_vertex_count}$.",
        f"The remaining {matching_count} of the {comb(len(edges), 3)} sets of three edges involve 6 people.",
    ]
    return {3: len(triangles), 4: star_count + path_count, 5: five_vertex_count, 6: matching_count}


TASK = Task(
    name="induced_edge_moments",
    subject=Subject.COUNTING_AND_PROBABILITY,
    skills=("linearity_of_expectation", "double_counting"),
    levels=(0.8, 4.2),
    generate=generate_instance,
    related=("network_reliability",),
)
