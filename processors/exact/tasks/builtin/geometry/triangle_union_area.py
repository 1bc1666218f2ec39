"""The area covered by overlapping triangles, by the shoelace formula on its boundary."""

from collections import Counter
from fractions import Fraction
from itertools import pairwise
from random import Random

from ......schemas.problem import Subject
from ...formatting import format_list, format_number, format_product, format_sum, resolve_choices
from ...mathematics.scaling import taper_complexity
from ...protocol import Instance, Task
from ._plane import (
    Point,
    compute_orientation,
    format_points,
    format_segments,
    list_edges,
    sample_point,
)


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    if complexity == 0:
        return _generate_right_triangle(rng)
    triangle_count = 1 + (taper_complexity(complexity) + 1) // 4 + complexity // 16
    # In a union, large triangles hide small ones. With an exact overlap count, edges in the interior matter too.
    overlap_count = None if complexity < 12 else 1 + triangle_count // 6
    triangles: list[list[Point]] = []
    while len(triangles) < triangle_count:
        triangle: list[Point] = [sample_point(5 + triangle_count, rng) for _ in range(2)]
        if not overlap_count:
            triangle.append(sample_point(5 + triangle_count, rng))
        elif _has_simple_slope(*triangle) and (apexes := _list_apexes(triangle, 5 + triangle_count)):
            triangle.append(rng.choice(apexes))
        else:
            continue
        # Collinear edges of two triangles could contribute the same boundary segment twice.
        has_collinear_edge = any(
            sum(compute_orientation(*edge, vertex) == 0 for vertex in triangle) > 1
            for other in triangles
            for edge in list_edges(other)
        )
        if compute_orientation(*triangle) >= 4 + 2 * triangle_count and not has_collinear_edge:
            triangles.append(triangle)
    steps = [
        "Traverse each triangle counterclockwise. By the shoelace formula, an edge from $(a, b)$ to $(c, d)$ "
        "contributes $ad - bc$ to twice the area."
    ]
    if overlap_count:
        steps.append(
            f"A part of an edge that lies in exactly {overlap_count - 1} of the other triangles has the region on its "
            f"left, and one in exactly {overlap_count} has it on its right. They contribute in proportion to their "
            "length, with the signs $+$ and $-$. Parametrize each edge by $t$ from 0 to 1, and count the other "
            "triangles that cover it."
        )
    elif triangle_count > 1:
        steps.append(
            "Only the parts of an edge outside the other triangles bound the union, and they contribute in proportion "
            "to their length. Parametrize each edge by $t$ from 0 to 1, and count the other triangles that cover it."
        )
    terms: list[Fraction] = []
    for triangle in triangles:
        for start, end in list_edges(triangle):
            pieces = _split_edge(start, end, [other for other in triangles if other is not triangle])
            signs = {overlap_count - 1: 1, overlap_count: -1} if overlap_count else {0: 1}
            weight = sum((signs.get(depth, 0) * (upper - lower) for lower, upper, depth in pieces), Fraction())
            factors = (weight, compute_orientation((0, 0), start, end))
            terms.append(factors[0] * factors[1])
            ranges = [
                f"{depth} for ${format_number(lower)} < t < {format_number(upper)}$"
                for lower, upper, depth in pieces
                if depth in signs
            ]
            is_covered = any(depth for _, _, depth in pieces)
            coverage = (
                f"has the cover count {format_list(ranges)}, so it " if ranges else "is not on the boundary, so it "
            )
            coverage *= is_covered
            calculation = f"{format_product(factors)} = " if ranges and is_covered else ""
            steps.append(
                f"The edge from {format_segments([(start, end)])} {coverage}contributes "
                f"${calculation}{format_number(terms[-1])}$."
            )
    area = sum(terms, Fraction()) / 2
    if area == 0:
        return None
    steps.append(
        rf"The area is $\frac{{1}}{{2}}\left({format_sum(filter(None, terms))}\right) = {format_number(area)}$."
    )
    if triangle_count == 1:
        statement = (
            "[[Find|Compute|Determine]] the area of the triangle [[with vertices|whose vertices are]] "
            f"{format_points(triangles[0])}."
        )
    else:
        region = (
            f"the region covered by exactly {overlap_count} of them"
            if overlap_count
            else "[[their union|the region covered by at least one of them]]"
        )
        statement = (
            f"[[In the coordinate plane,|On a sheet of graph paper,]] {triangle_count} triangles are "
            "[[shaded|painted]], including their interiors. Their vertices are: "
            f"{'; '.join(map(format_points, triangles))}. [[Find|Compute]] the exact area of {region}."
        )
    return Instance(
        statement=resolve_choices(statement, rng),
        answer=area,
        steps=steps,
        parameters={"triangles": triangles, "overlap_count": overlap_count},
    )


def _generate_right_triangle(rng: Random) -> Instance:
    width, height = 2 * rng.randint(1, 8), rng.randint(2, 12)
    triangle, area = [(0, 0), (width, 0), (0, height)], width * height // 2
    statement = f"[[Find|Compute]] the area of the [[right |]]triangle with vertices {format_points(triangle)}."
    steps = [
        f"The legs lie on the axes, and have lengths {width} and {height}.",
        rf"The area is $\frac{{1}}{{2}} \cdot {width} \cdot {height} = {area}$.",
    ]
    return Instance(
        statement=resolve_choices(statement, rng), answer=area, steps=steps, parameters={"triangles": [triangle]}
    )


def _has_simple_slope(start: Point, end: Point) -> bool:
    """Return whether the slope is 0, 1/2, 1, 2 or infinite, up to sign. Such edges cross at short fractions."""
    low, high = sorted((abs(end[0] - start[0]), abs(end[1] - start[1])))
    return low == 0 or high in (low, 2 * low)


def _list_apexes(base: list[Point], max_coordinate: int) -> list[Point]:
    """Return the lattice points that both ends of `base` reach along simple slopes."""
    (x, y), end = base
    candidates = (
        (x + scale * dx, y + scale * dy)
        for dx, dy in ((1, 0), (0, 1), (1, 1), (1, -1), (1, 2), (1, -2), (2, 1), (2, -1))
        for scale in range(-max_coordinate, max_coordinate + 1)
    )
    return [
        point
        for point in candidates
        if 0 <= point[0] <= max_coordinate
        and 0 <= point[1] <= max_coordinate
        and compute_orientation(base[0], end, point) >= 2 * max_coordinate
        and _has_simple_slope(end, point)
    ]


def _split_edge(start: Point, end: Point, triangles: list[list[Point]]) -> list[tuple[Fraction, Fraction, int]]:
    """Return the parameter intervals of the edge from `start` to `end`, each with the number of covering triangles."""
    changes = Counter({Fraction(0): 0, Fraction(1): 0})
    for triangle in triangles:
        lower, upper = Fraction(0), Fraction(1)
        for edge in list_edges(triangle):
            start_side, end_side = compute_orientation(*edge, start), compute_orientation(*edge, end)
            if start_side <= 0 and end_side <= 0:
                upper = Fraction(0)
            elif start_side < 0:
                lower = max(lower, Fraction(start_side, start_side - end_side))
            elif end_side < 0:
                upper = min(upper, Fraction(start_side, start_side - end_side))
        if lower < upper:
            changes[lower] += 1
            changes[upper] -= 1
    pieces, depth = [], 0
    for lower, upper in pairwise(sorted(changes)):
        depth += changes[lower]
        pieces.append((lower, upper, depth))
    return pieces


TASK = Task(
    name="triangle_union_area",
    subject=Subject.GEOMETRY,
    skills=("shoelace_formula", "coordinate_geometry"),
    levels=(0.3, 5.0),
    generate=generate_instance,
)
