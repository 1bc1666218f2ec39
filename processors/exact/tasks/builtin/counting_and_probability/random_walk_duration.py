"""The expected duration of a random walk on a weighted graph, by first-step analysis."""

from random import Random

from ......schemas.problem import Subject
from ...formatting import resolve_choices
from ...mathematics.elimination import format_equation, solve_for_last_variable
from ...mathematics.graphs import build_adjacency, format_labeled_edges, sample_connected_graph
from ...mathematics.scaling import taper_complexity
from ...mathematics.state_tables import is_too_long
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    size = taper_complexity(complexity)
    can_reverse = complexity < 12
    vertex_count = 3 + size // 2 if can_reverse else 5 + complexity // 7
    cycle_rank = (size * 2 + 1) // 3 if can_reverse else 3 + complexity // 9
    edges = sample_connected_graph(vertex_count, cycle_rank, rng, 3 + size // 12)
    durations = [rng.randint(1, 9 if size < 6 else 4) for _ in edges]
    site, link = rng.choice((("room", "corridor"), ("town", "road"), ("island", "bridge"), ("cave", "tunnel")))
    adjacency = build_adjacency(edges)
    if not can_reverse and min(map(len, adjacency.values())) < 2:
        return None
    # A state is the vertex of arrival and the vertex that is then excluded, or 0. The start is eliminated last.
    states = [(vertex, 0) for vertex in range(vertex_count - 1, 0, -1)]
    if can_reverse:
        steps = [
            f"Let $E_v$ be the expected remaining time from {site} $v$, so $E_{{{vertex_count}}} = 0$. Condition on "
            f"the first move: if $v$ has $d$ {link}s, then $dE_v$ is the sum of their times plus the sum of $E_u$ "
            "over its neighbors $u$."
        ]
    else:
        states = [
            (vertex, previous) for vertex, _ in states for previous in adjacency[vertex] if previous < vertex_count
        ]
        states.append((1, 0))
        steps = [
            f"The next move depends on the last one. So let $E_{{u,v}}$ be the expected remaining time on arriving at "
            f"{site} $v$ from $u$, which is 0 for $v = {vertex_count}$, and let $E_{{1}}$ be the time from the start.",
            "Condition on the next move: with $d$ choices $w$, $dE_{u,v}$ is the sum of their times plus the sum of "
            "the $E_{v,w}$.",
        ]
    variables = [f"E_{{{previous},{vertex}}}" if previous else f"E_{{{vertex}}}" for vertex, previous in states]
    times = dict(zip(edges, durations, strict=True))
    equations = []
    for vertex, previous in states:
        targets = [other for other in adjacency[vertex] if other != previous]
        successors = [(other, 0 if can_reverse else vertex) for other in targets]
        coefficients = [len(targets) if state == (vertex, previous) else -(state in successors) for state in states]
        equations.append([*coefficients, sum(times[min(vertex, other), max(vertex, other)] for other in targets)])
        origin = f", entered from {previous}," if previous else ""
        steps.append(f"{site.title()} {vertex}{origin} gives ${format_equation(equations[-1], variables)}$.")
    answer = solve_for_last_variable(equations, variables, steps)
    if is_too_long(steps):
        return None
    statement = (
        f"{site.title()}s 1 to {vertex_count} are joined by the two-way {link}s "
        f"{format_labeled_edges(edges, durations)}, with travel times in minutes in parentheses. "
        f"[[A robot|An explorer|A traveler]] starts at {site} 1, and always leaves at once by a {link} chosen "
        f"uniformly at random among all those at the current {site}, "
        f"{'including' if can_reverse else 'except'} the one just used. [[Find|Compute]] "
        f"the exact expected number of minutes until the first arrival at {site} {vertex_count}."
    )
    parameters = {"vertex_count": vertex_count, "edges": edges, "durations": durations, "can_reverse": can_reverse}
    return Instance(statement=resolve_choices(statement, rng), answer=answer, steps=steps, parameters=parameters)


TASK = Task(
    name="random_walk_duration",
    subject=Subject.COUNTING_AND_PROBABILITY,
    skills=("markov_chains", "expected_value"),
    levels=(0.9, 4.0),
    generate=generate_instance,
)
