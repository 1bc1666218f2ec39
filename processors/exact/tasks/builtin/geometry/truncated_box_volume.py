"""The volume of a box cut by oblique planes, by decomposition into pyramids."""

from fractions import Fraction
from itertools import combinations
from math import atan2, gcd
from random import Random

from ......schemas.problem import Subject
from ...formatting import format_math_list, format_number, format_sum, format_tuple, resolve_choices
from ...mathematics.elimination import format_equation
from ...mathematics.scaling import taper_complexity
from ...protocol import Instance, Task
from ._plane import Point, compute_area, compute_cross_product, format_label, format_points

type Plane = tuple[int, ...]  # (a, b, c, d) for ax + by + cz <= d
type Vertex = tuple[Fraction, ...]


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    sides = [rng.randint(2, 6) for _ in range(3)]
    if complexity == 0:
        return _generate_tetrahedron(sides, rng)
    cuts: list[Plane] = []
    while len(cuts) < 1 + taper_complexity(complexity) // 4 + complexity // 30:
        normal = [rng.choice((1, 1, 2, 3)) * (rng.choice((1, -1)) if cuts else 1) for _ in range(3)]
        center = sum(value * side for value, side in zip(normal, sides, strict=True)) // 2
        radius = sum(abs(value) * side for value, side in zip(normal, sides, strict=True)) // 2
        if gcd(*normal) == 1 and all(list(cut[:3]) != normal for cut in cuts):
            cuts.append((*normal, center + rng.randint(1, max(1, radius // 2))))
    planes = [
        (*(sign * (index == axis) for index in range(3)), bound)
        for axis in range(3)
        for sign, bound in ((-1, 0), (1, sides[axis]))
    ] + cuts
    allows_violation = complexity >= 8
    vertices = _find_vertices(planes, cuts if allows_violation else [])
    steps = [
        "A vertex of a convex solid is an intersection of three boundary planes that satisfies all its inequalities.",
        r"Sum the signed volumes of the pyramids from the origin to the faces. If the face for $ax + by + cz \le d$ "
        r"projects along the $z$-axis to an area $S$, its pyramid has volume $\frac{dS}{3\lvert c \rvert}$, and "
        "likewise for the other axes. A face whose plane contains the origin contributes 0.",
    ]
    if allows_violation:
        steps.append(
            "The solid splits into convex pieces: one where no inequality fails, and one for each inequality where it "
            "alone fails. Start with the first."
        )
    core = {vertex: incident for vertex, (incident, violated) in vertices.items() if violated is None}
    volumes = [_compute_volume(planes, core, None, steps)]
    for cut in cuts if allows_violation else []:
        piece = {
            vertex: incident
            for vertex, (incident, violated) in vertices.items()
            if violated == cut or (violated is None and cut in incident)
        }
        if all(cut in incident for incident in piece.values()):
            steps.append(f"The inequality ${_format_cut(cut)}$ never fails alone.")
        else:
            steps.append(f"Now reverse ${_format_cut(cut)}$.")
            volumes.append(_compute_volume(planes, piece, cut, steps))
    if allows_violation:
        if 2 * len(volumes) <= len(cuts) + 2:  # most inequalities must matter
            return None
        steps.append(f"The total is ${format_sum(volumes)} = {format_number(sum(volumes))}$.")
    bounds = format_math_list(rf"0 \le {name} \le {side}" for name, side in zip("xyz", sides, strict=True))
    inequalities = format_math_list(map(_format_cut, cuts))
    condition = f"that violate at most one of {inequalities}" if allows_violation else f"with {inequalities}"
    statement = (
        f"A [[block|box|solid]] occupies the region {bounds}. It is [[cut|trimmed]] so that only the points "
        f"{condition} remain. [[Find|Compute]] the exact volume of the remaining solid."
    )
    parameters = {"sides": sides, "cuts": cuts, "allows_violation": allows_violation}
    return Instance(statement=resolve_choices(statement, rng), answer=sum(volumes), steps=steps, parameters=parameters)


def _compute_volume(
    planes: list[Plane], incidences: dict[Vertex, set[Plane]], reversed_plane: Plane | None, steps: list[str]
) -> Fraction:
    """Return the volume of the convex solid with the vertices in `incidences`, and append its derivation to `steps`."""
    labels = {vertex: index for index, vertex in enumerate(sorted(incidences))}
    definitions = (f"{format_label(index)} = {format_tuple(vertex)}" for vertex, index in labels.items())
    steps.append(f"The vertices are {format_math_list(definitions)}.")
    volumes: list[Fraction] = []
    for plane in planes:
        face = [vertex for vertex in labels if plane in incidences[vertex]]
        if len(face) < 3 or not plane[3]:
            continue
        axis = max(index for index in range(3) if plane[index])
        projection = _project_face(face, axis)
        area = compute_area(list(projection.values()))
        volumes.append((-1 if plane == reversed_plane else 1) * plane[3] * area / (3 * abs(plane[axis])))
        steps.append(
            f"The face on ${format_equation(list(plane), list('xyz'))}$ is "
            f"${format_label(*map(labels.__getitem__, projection))}$. Its projection along the ${'xyz'[axis]}$-axis "
            f"has shoelace area ${format_number(area)}$, so it contributes ${format_number(volumes[-1])}$."
        )
    volume = sum(volumes, Fraction())
    steps.append(f"The volume is ${format_sum(volumes)} = {format_number(volume)}$.")
    return volume


def _format_cut(cut: Plane) -> str:
    return format_equation(list(cut), list("xyz")).replace("=", r"\le")


def _generate_tetrahedron(sides: list[int], rng: Random) -> Instance:
    a, b, c = sides
    volume = Fraction(a * b * c, 6)
    statement = (
        "[[Find|Compute]] the volume of the tetrahedron with vertices "
        f"{format_points([(0, 0, 0), (a, 0, 0), (0, b, 0), (0, 0, c)])}."
    )
    steps = [
        f"The base is a right triangle with legs {a} and {b}, and the height is {c}.",
        rf"The volume is $\frac{{1}}{{3}} \cdot \frac{{{a} \cdot {b}}}{{2}} \cdot {c} = {format_number(volume)}$.",
    ]
    parameters = {"sides": sides, "cuts": [(b * c, a * c, a * b, a * b * c)]}
    return Instance(statement=resolve_choices(statement, rng), answer=volume, steps=steps, parameters=parameters)


def _find_vertices(planes: list[Plane], cuts: list[Plane]) -> dict[Vertex, tuple[set[Plane], Plane | None]]:
    """Return, by Cramer's rule, each intersection that violates at most one of `cuts` and none of the other `planes`.

    It maps to the planes through it and the violated cut.
    """
    vertices: dict[Vertex, tuple[set[Plane], Plane | None]] = {}
    for triple in combinations(planes, 3):
        cofactors = [compute_cross_product(triple[index - 2][:3], triple[index - 1][:3]) for index in range(3)]
        determinant = sum(a * b for a, b in zip(triple[0][:3], cofactors[0], strict=True))
        x, y, z = (sum(plane[3] * row[axis] for plane, row in zip(triple, cofactors, strict=True)) for axis in range(3))
        violated = [
            (a, b, c, d) for a, b, c, d in planes if (a * x + b * y + c * z - d * determinant) * determinant > 0
        ]
        if determinant and (not violated or (len(violated) == 1 and violated[0] in cuts)):
            vertex = tuple(Fraction(value, determinant) for value in (x, y, z))
            vertices.setdefault(vertex, (set(), violated[0] if violated else None))[0].update(triple)
    return vertices


def _project_face(face: list[Vertex], axis: int) -> dict[Vertex, Point]:
    """Return the projection of each vertex along `axis`, in cyclic order around the face."""
    points: dict[Vertex, Point] = {vertex: (vertex[axis - 2], vertex[axis - 1]) for vertex in face}
    x, y = (sum(map(float, values)) / len(face) for values in zip(*points.values(), strict=True))
    return dict(sorted(points.items(), key=lambda item: atan2(item[1][1] - y, item[1][0] - x)))


TASK = Task(
    name="truncated_box_volume",
    subject=Subject.GEOMETRY,
    skills=("polyhedra", "pyramid_volume"),
    levels=(0.4, 6.0),
    generate=generate_instance,
)
