"""The shortest closed walk over every edge, by matching the vertices of odd degree or balancing flows."""

from collections import Counter
from functools import cache
from itertools import product
from random import Random

from ......schemas.problem import Subject
from ...formatting import format_list, format_math_list, format_sum, format_tuple, resolve_choices
from ...mathematics.graphs import Edge, build_adjacency, format_labeled_edges, sample_connected_graph
from ...mathematics.scaling import taper_complexity
from ...mathematics.state_tables import format_table, format_vector, is_too_long
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    if complexity >= 12:
        return _generate_with_directed_costs(complexity, rng)
    size = taper_complexity(complexity)
    vertex_count = 3 + (size * 4 + 4) // 5
    edges = sample_connected_graph(vertex_count, rng.randint(size * 3 // 4, size * 3 // 4 + 1), rng, 6)
    lengths = [rng.randint(1, 9 + size) for _ in edges]
    odd_vertices = tuple(vertex for vertex, neighbors in build_adjacency(edges).items() if len(neighbors) % 2)
    if size and len(odd_vertices) != 2 + 2 * (size // 5):
        return None
    steps = [f"The streets have a total length of ${format_sum(lengths)} = {sum(lengths)}$."]
    extra_length = 0
    if odd_vertices:
        steps.append(
            "A closed route leaves each junction as often as it enters, so the repeated streets must form paths that "
            f"pair up the junctions of odd degree: {format_list(odd_vertices)}. By Euler's theorem, any such pairing "
            "gives a route."
        )
        distances = _compute_distances(vertex_count, edges, lengths)
        for index, vertex in enumerate(odd_vertices[:-1], 1):
            entries = format_math_list(
                f"d({vertex},{other})={distances[vertex, other]}" for other in odd_vertices[index:]
            )
            steps.append(f"Shortest paths from junction {vertex} give {entries}.")
        extra_length = _match_vertices(odd_vertices, distances, steps)
        steps.append(
            f"The shortest route has length ${sum(lengths)} + {extra_length} = {sum(lengths) + extra_length}$."
        )
    else:
        steps.append("Every junction has even degree, so by Euler's theorem no street needs to be repeated.")
    statement = (
        f"Junctions 1 to {vertex_count} are joined by the two-way streets {format_labeled_edges(edges, lengths)}, "
        "with lengths in parentheses. [[A mail carrier|A snowplow|An inspector]] starts at junction 1, must travel "
        "the whole of every street at least once, and must return to junction 1. [[Find|Determine]] the "
        "[[least|minimum]] possible length of the route."
    )
    return Instance(
        statement=resolve_choices(statement, rng),
        answer=sum(lengths) + extra_length,
        steps=steps,
        parameters={"edges": edges, "lengths": lengths, "reverse_lengths": None},
    )


def _generate_with_directed_costs(complexity: int, rng: Random) -> Instance | None:
    vertex_count, bandwidth = 8 + complexity // 6, 3 + (complexity + 15) // 30
    edges = sample_connected_graph(vertex_count, 2 + complexity * 3 // 10, rng, bandwidth)
    lengths, reverse_lengths = ([rng.randint(1, 19) for _ in edges] for _ in range(2))
    steps = [
        "Each street is traveled upward (to the larger number), downward, or both ways. By Euler's theorem, the "
        "choices form a closed route exactly when every junction has as many arrivals as departures.",
        "Decide the streets from junction 1, then the remaining ones from junction 2, and so on, and require each "
        f"finished junction to balance. For each list of arrivals minus departures at the next {bandwidth} junctions, "
        "keep the least time. Drop a list if a junction has too few undecided streets to balance.",
    ]
    undecided_counts = Counter(vertex for edge in edges for vertex in edge)
    balanced: tuple[int, ...] = (0,) * (bandwidth + 1)
    times: dict[tuple[int, ...], int] = {balanced: 0}  # by the balances from the current vertex on
    for vertex in range(1, vertex_count):
        for (u, v), forward, backward in zip(edges, lengths, reverse_lengths, strict=True):
            if u == vertex:
                undecided_counts.subtract((u, v))
                options = {1: forward, -1: backward, 0: forward + backward}
                times = _choose_direction(times, v - u, options, (undecided_counts[u], undecided_counts[v]))
        steps.append(f"After junction {vertex}: {format_table(times, lambda balances: format_vector(balances[1:]))}.")
        times = {balances[1:] + balanced[:1]: time for balances, time in times.items()}
    if is_too_long(steps):
        return None
    labels = (f"{forward}, {backward}" for forward, backward in zip(lengths, reverse_lengths, strict=True))
    statement = (
        f"Junctions 1 to {vertex_count} are joined by the two-way streets {format_labeled_edges(edges, labels)}. The "
        "parentheses give the minutes from the smaller number to the larger, and then back. "
        "[[A mail carrier|A snowplow|An inspector]] starts and ends at junction 1, and must travel the whole of every "
        "street at least once, but at most once in each direction. [[Find|Determine]] the [[least|minimum]] possible "
        "total time in minutes."
    )
    return Instance(
        statement=resolve_choices(statement, rng),
        answer=times[balanced],
        steps=steps,
        parameters={"edges": edges, "lengths": lengths, "reverse_lengths": reverse_lengths},
    )


def _choose_direction(
    times: dict[tuple[int, ...], int], offset: int, options: dict[int, int], max_balances: tuple[int, int]
) -> dict[tuple[int, ...], int]:
    """Return the least times after one of `options` (time by net flow) on the edge from index 0 to `offset`."""
    successors: dict[tuple[int, ...], int] = {}
    for (balances, time), (flow, duration) in product(times.items(), options.items()):
        source, target = balances[0] - flow, balances[offset] + flow
        if abs(source) <= max_balances[0] and abs(target) <= max_balances[1]:
            key = (source, *balances[1:offset], target, *balances[offset + 1 :])
            successors[key] = min(time + duration, successors.get(key, time + duration))
    return successors


def _compute_distances(vertex_count: int, edges: list[Edge], lengths: list[int]) -> dict[Edge, int]:
    vertices = range(1, vertex_count + 1)
    distances = dict.fromkeys(product(vertices, vertices), sum(lengths))
    for (u, v), length in zip(edges, lengths, strict=True):
        distances[u, v] = distances[v, u] = length
    for via, u, v in product(vertices, repeat=3):
        distances[u, v] = min(distances[u, v], distances[u, via] + distances[via, v])
    return distances


def _match_vertices(vertices: tuple[int, ...], distances: dict[Edge, int], steps: list[str]) -> int:
    """Return the least total distance of a perfect matching on `vertices`."""
    if len(vertices) > 2:
        steps.append(
            "Let $M$ be the cheapest pairing of a set. Try each partner for its first junction, and add $M$ of the "
            "rest."
        )

    @cache
    def minimize_cost(subset: tuple[int, ...]) -> int:
        if len(subset) == 2:
            return distances[subset]
        options = [
            distances[subset[0], subset[index]] + minimize_cost(subset[1:index] + subset[index + 1 :])
            for index in range(1, len(subset))
        ]
        steps.append(rf"$M({','.join(map(str, subset))}) = \min{format_tuple(options)} = {min(options)}$.")
        return min(options)

    return minimize_cost(vertices)


TASK = Task(
    name="postman_route",
    subject=Subject.DISCRETE_MATHEMATICS,
    skills=("euler_circuits", "shortest_paths"),
    levels=(0.4, 4.0),
    generate=generate_instance,
    related=("euler_trails",),
)
