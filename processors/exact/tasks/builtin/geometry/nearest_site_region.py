"""The area in which a given site is the k-th nearest, by clipping with perpendicular bisectors."""

from fractions import Fraction
from math import gcd
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_linear_combination,
    format_math_list,
    format_number,
    format_ordinal,
    format_sum,
    format_tuple,
    resolve_choices,
)
from ...mathematics.scaling import taper_complexity
from ...protocol import Instance, Task
from ._plane import (
    Point,
    compute_area,
    format_label,
    format_points,
    sample_point,
    split_polygon,
)


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    size = taper_complexity(complexity)
    site_count, rank = 2 + (size + 1) // 3 + complexity // 12, 1 + size // 6 + complexity // 30
    side = rng.randint(5, 9) + size // 4
    sites = [sample_point(side, rng) for _ in range(site_count)]
    if complexity == 0:
        sites[1] = (sites[1][0], sites[0][1])
    if len(set(sites)) < site_count:
        return None
    x, y = sites[0]
    square: list[Point] = [(0, 0), (side, 0), (side, side), (0, side)]
    cells: list[tuple[list[Point], list[int]]] = [(square, [])]  # a polygon, and the sites nearer than A in it
    steps = [
        "The perpendicular bisector of two points separates the points nearer to one from those nearer to the other."
    ]
    for index, (u, v) in enumerate(sites[1:], 1):
        coefficients = (2 * (u - x), 2 * (v - y), u * u + v * v - x * x - y * y)
        a, b, c = (value // gcd(*coefficients) for value in coefficients)
        steps.append(
            f"${format_label(index)}$ is nearer than $A$ where ${format_linear_combination([(a, 'x'), (b, 'y')])} > "
            f"{c}$."
        )
        cells = [
            (part, labels)
            for polygon, nearer in cells
            for part, labels in zip(split_polygon(polygon, a, b, c), (nearer, [*nearer, index]), strict=True)
            if part and rank - site_count + index <= len(labels) < rank
        ]
    if rank > 1:
        steps.append(
            f"Exactly {rank - 1} of these inequalities must hold. The bisectors cut the square into convex cells; "
            "keep those that qualify."
        )
    areas = [compute_area(polygon) for polygon, _ in cells]
    total = sum(areas, Fraction())
    if len(cells) <= complexity // 6:
        return None
    for (polygon, nearer), area in zip(cells, areas, strict=True):
        names = f"only {format_math_list(map(format_label, nearer))}" if nearer else "no other point"
        steps.append(
            f"The cell with {names} nearer than $A$ has vertices {format_points(polygon)}. By the shoelace formula, "
            f"its area is ${format_number(area)}$."
        )
    if len(areas) > 1:
        steps.append(f"The total area is ${format_sum(areas)} = {format_number(total)}$.")
    noun = rng.choice(("tower", "well", "station", "beacon"))
    locations = format_math_list(f"{format_label(index)} = {format_tuple(site)}" for index, site in enumerate(sites))
    condition = f"$A$ is the {format_ordinal(rank) + ' ' if rank > 1 else ''}nearest {noun}"
    statement = (
        rf"The square $0 \le x \le {side}$, $0 \le y \le {side}$ [[contains|has]] {noun}s at {locations}. "
        f"[[Find|Compute]] the exact area of the [[part|set of points]] of the square for which {condition}, by "
        "Euclidean distance."
    )
    return Instance(
        statement=resolve_choices(statement, rng),
        answer=total,
        steps=steps,
        parameters={"side": side, "sites": sites, "rank": rank},
    )


TASK = Task(
    name="nearest_site_region",
    subject=Subject.GEOMETRY,
    skills=("perpendicular_bisectors", "shoelace_formula"),
    levels=(0.7, 5.0),
    generate=generate_instance,
)
