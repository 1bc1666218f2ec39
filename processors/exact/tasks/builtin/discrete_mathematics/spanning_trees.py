"""Spanning trees with required edges and a quota of marked ones, by contraction and the matrix-tree theorem."""

from itertools import pairwise
from math import factorial
from random import Random

from ......schemas.problem import Subject
from ...formatting import format_matrix, format_polynomial, format_power, format_tuple, resolve_choices
from ...mathematics.elimination import compute_determinant
from ...mathematics.graphs import build_adjacency, format_edges, sample_connected_graph
from ...mathematics.polynomials import multiply_polynomials
from ...mathematics.scaling import taper_complexity
from ...mathematics.state_tables import is_too_long
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    size = taper_complexity(complexity)
    required_count = size // 7
    vertex_count = (rng.randint(4 + (size > 2), 6) + size // 3 if size else rng.randint(3, 7)) + required_count
    edges = sample_connected_graph(
        vertex_count, 1 + rng.randint((size + 1) // 2, size + min(size, 2)), rng, vertex_count
    )
    required = sorted(rng.sample(edges, required_count))
    representatives = {v: u for u, v in required}
    if len({vertex for edge in required for vertex in edge}) < 2 * required_count:
        return None
    node, link = rng.choice((("town", "road"), ("computer", "cable"), ("island", "bridge")))
    steps = [f"A connected choice of {vertex_count - 1} {link}s on {vertex_count} {node}s is a spanning tree."]
    if required:
        steps.append(
            f"Contract each required {link}, naming the merged {node} by the smaller number. Keep parallel {link}s."
        )
    optional = [edge for edge in edges if edge not in required]
    marked = sorted(rng.sample(optional, 2 + (complexity + 10) // 30)) if complexity >= 12 else []
    quota = (len(marked) + rng.randint(0, 1)) // 2 if marked else 0
    if marked:
        steps.append(
            f"Give each {link} with the quota the weight $x$, and the others the weight 1. The total over the trees "
            f"of the product of weights is a polynomial $T(x)$ of degree at most {len(marked)}, and we need its "
            f"coefficient of ${format_power('x', quota)}$. Find it from {len(marked) + 1} values: an integer weight "
            f"acts as that many parallel {link}s."
        )
    values = []
    for weight in range(1, len(marked) + 2):
        multigraph = optional + marked * (weight - 1)
        adjacency = build_adjacency((representatives.get(u, u), representatives.get(v, v)) for u, v in multigraph)
        vertices = list(adjacency)[:-1]
        laplacian = [[len(adjacency[u]) if u == v else -adjacency[u].count(v) for v in vertices] for u in vertices]
        values.append(compute_determinant(laplacian, determinant_steps := []))
        if size == 0:
            steps.append(
                f"Exactly one {link} is left out, and it must lie on the only cycle. "
                f"That cycle has {values[0]} {link}s."
            )
        else:
            steps.append(
                f"By the matrix-tree theorem, {f'$T({weight})$' if marked else 'the count'} is a determinant: put the "
                f"degrees on the diagonal and minus the number of joining {link}s elsewhere, and omit {node} "
                f"{max(adjacency)}. This gives ${format_matrix(laplacian)}$."
            )
            steps += determinant_steps
    total = _interpolate_polynomial(values, steps)[quota] if marked else values[0]
    if not total or is_too_long(steps):
        return None
    condition = f" Exactly {quota} of {format_edges(marked)} must be among them." if marked else ""
    statement = (
        f"{node.title()}s 1 to {vertex_count} [[can|may]] be joined by the two-way {link}s {format_edges(edges)}. "
        f"[[Find|Determine]] the number of ways to [[choose|select]] {vertex_count - 1} of these "
        f"{link}s{f', including {format_edges(required)},' if required else ''} so that every {node} is connected to "
        f"every other, directly or indirectly.{condition}"
    )
    return Instance(
        statement=resolve_choices(statement, rng),
        answer=total,
        steps=steps,
        parameters={
            "vertex_count": vertex_count,
            "edges": edges,
            "required": required,
            "marked": marked,
            "quota": quota,
        },
    )


def _interpolate_polynomial(values: list[int], steps: list[str]) -> list[int]:
    """Return the integer coefficients of the polynomial that has `values` at 1, 2 and so on."""
    newton_coefficients, differences = [], values
    for order in range(len(values)):
        newton_coefficients.append(differences[0] // factorial(order))
        differences = [b - a for a, b in pairwise(differences)]
    polynomial = [newton_coefficients[-1]]
    for node in range(len(values) - 1, 0, -1):
        polynomial = multiply_polynomials(polynomial, [-node, 1])
        polynomial[0] += newton_coefficients[node - 1]
    steps.append(
        f"The divided differences of these values are ${format_tuple(newton_coefficients)}$, so Newton's formula gives "
        f"$T(x) = {format_polynomial(polynomial)}$."
    )
    return polynomial


TASK = Task(
    name="spanning_trees",
    subject=Subject.DISCRETE_MATHEMATICS,
    skills=("spanning_trees", "determinants"),
    levels=(0.4, 4.2),
    generate=generate_instance,
    related=("euler_trails", "graph_colorings"),
)
