"""Proper colorings of a graph, by simplicial vertices and addition-contraction."""

from functools import cache
from itertools import combinations
from math import prod
from random import Random

from ......schemas.problem import Subject
from ...formatting import format_list, format_product, format_sum, resolve_choices
from ...mathematics.graphs import Edge, build_adjacency, format_edges, sample_connected_graph
from ...mathematics.scaling import taper_complexity
from ...mathematics.state_tables import compute_state_budget, is_too_long
from ...protocol import Instance, Task

type Graph = frozenset[Edge]


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    size = taper_complexity(complexity)
    vertex_count = rng.randint(3, 4) + size // 2
    cycle_rank = rng.randint(size * 2 // 3, size * 2 // 3 + 1) + max(0, complexity - 12) // 10
    edges = sample_connected_graph(
        vertex_count, cycle_rank, rng, min(3 + (complexity + 8) // 16, 5 + complexity // 45, 6)
    )
    # The limits on the number of graphs in the derivation.
    min_graph_count = max(size // 2, compute_state_budget(complexity) // 5 - 8)
    max_graph_count = 5 + 2 * size + complexity**2 // 18
    color_count = rng.randint(3 + size // 8, 6 + size // 16)
    steps = [
        "Call the graph of the pairs $G_{0}$. If the $d$ neighbors of a vertex are all adjacent to one another, it "
        f"has ${color_count} - d$ choices however the rest is colored, so remove it and keep that factor."
    ]
    indexes: dict[Graph, int] = {}
    derivations = []

    @cache
    def count_colorings(graph: Graph) -> int:
        index = indexes.setdefault(graph, len(indexes))
        factors, remainder, pair = _remove_simplicial_vertices(graph, color_count)
        actions = [f"remove {format_list(factors)}"] if factors else []
        terms = list(map(str, factors.values()))
        count = prod(factors.values())
        if pair and count and index < max_graph_count:
            u, v = pair
            joined = remainder | {pair}
            renamed = ([v if vertex == u else vertex for vertex in edge] for edge in remainder)
            merged = frozenset((min(edge), max(edge)) for edge in renamed)
            branch_counts = count_colorings(joined), count_colorings(merged)
            actions.append(f"join {u} and {v} ($G_{{{indexes[joined]}}}$) or merge them ($G_{{{indexes[merged]}}}$)")
            terms.append(f"({format_sum(branch_counts)})" if terms else format_sum(branch_counts))
            count *= sum(branch_counts)
        derivations.append(
            (
                index,
                f"In $G_{{{index}}}$, {', then '.join(actions)}.",
                f"$G_{{{index}}}$ has ${format_product(terms)} = {count}$ colorings.",
            )
        )
        return count

    total = count_colorings(frozenset(edges))
    if total == 0 or not min_graph_count <= len(indexes) <= max_graph_count:
        return None
    if len(indexes) > 1:
        steps.append(
            "Otherwise take two nonadjacent vertices. Either their colors differ (join them) or agree (merge them, "
            "keeping the larger number)."
        )
    steps += [reduction for _, reduction, _ in sorted(derivations)] + [evaluation for _, _, evaluation in derivations]
    if is_too_long(steps):
        return None
    item, value = rng.choice((("region", "color"), ("transmitter", "channel"), ("exam", "time slot")))
    statement = (
        f"Each of the {item}s 1 to {vertex_count} is [[given|assigned]] one of {color_count} different {value}s, not "
        f"all of which need be used. The two {item}s in each of the pairs {format_edges(edges)} must get different "
        f"{value}s. [[How many assignments are possible?|Find the number of possible assignments.]]"
    )
    return Instance(
        statement=resolve_choices(statement, rng),
        answer=total,
        steps=steps,
        parameters={"vertex_count": vertex_count, "edges": edges, "color_count": color_count},
    )


def _remove_simplicial_vertices(graph: Graph, color_count: int) -> tuple[dict[int, int], Graph, Edge | None]:
    """Return each removed vertex's factor, the remaining graph, and a nonadjacent pair in it unless it is empty."""
    adjacency = build_adjacency(sorted(graph))
    factors, pair = {}, None
    while adjacency and not pair:
        vertex = min(adjacency)
        pair = next((edge for edge in combinations(adjacency[vertex], 2) if edge not in graph), None)
        if not pair:
            factors[vertex] = color_count - len(adjacency[vertex])
            for neighbor in adjacency.pop(vertex):
                adjacency[neighbor].remove(vertex)
    return factors, frozenset(edge for edge in graph if edge[0] in adjacency), pair


TASK = Task(
    name="graph_colorings",
    subject=Subject.DISCRETE_MATHEMATICS,
    skills=("graph_coloring", "casework"),
    levels=(0.4, 4.2),
    generate=generate_instance,
)
