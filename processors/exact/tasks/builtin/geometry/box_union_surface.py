"""The surface area of a solid made of overlapping boxes, by horizontal cross sections."""

from collections import Counter
from itertools import pairwise
from random import Random

from ......schemas.problem import Subject
from ...formatting import format_list, format_math_list, format_sum, resolve_choices
from ...mathematics.scaling import taper_complexity
from ...protocol import Instance, Task

type Box = list[list[int]]  # the lower and upper bound on each axis


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    box_count = 1 + 3 * taper_complexity(complexity) // 4
    extent = 5 + box_count // 3
    boxes = [[sorted(rng.sample(range(extent + 1), 2)) for _ in range(3)] for _ in range(box_count)]
    # In a union, large boxes hide small ones. With an exact overlap count, every box shapes the solid.
    overlap_count = None if complexity < 10 else 1 + box_count // 12
    if box_count == 1:
        a, b, c = (upper - lower for lower, upper in boxes[0])
        total = 2 * (a * b + b * c + c * a)
        steps = [
            f"The edges have lengths {a}, {b} and {c}, and opposite faces are congruent.",
            rf"The surface area is $2({a} \cdot {b} + {b} \cdot {c} + {c} \cdot {a}) = {total}$.",
        ]
        statement = f"[[Find|Compute]] the [[total |]]surface area of the rectangular box ${_format_box(boxes[0])}$."
    elif overlap_count:
        total, steps = _compute_surface_area(boxes, overlap_count)
        statement = (
            f"Consider the boxes {format_math_list(map(_format_box, boxes))}. A [[solid|sculpture]] consists of the "
            f"unit cubes with integer vertices that lie in exactly {overlap_count} of these boxes. [[Find|Compute]] "
            "its surface area, which is the number of unit squares that are a face of exactly one of its cubes."
        )
    else:
        total, steps = _compute_surface_area(boxes, None)
        statement = (
            "A [[solid|sculpture|region of space]] is the union of the solid boxes "
            f"{format_math_list(map(_format_box, boxes))}, which may overlap. [[Find|Compute]] [[its total surface "
            "area|the total area of its boundary]], including every component and the walls of any enclosed cavity."
        )
    parameters = {"boxes": boxes, "overlap_count": overlap_count}
    return Instance(statement=resolve_choices(statement, rng), answer=total, steps=steps, parameters=parameters)


def _compute_surface_area(boxes: list[Box], overlap_count: int | None) -> tuple[int, list[str]]:
    """Return the surface area and its steps, for the cubes in exactly `overlap_count` boxes or, if None, in any."""
    steps = [
        "Number the boxes as listed, and slice the solid at each height where a box starts or ends. A layer has "
        "vertical faces of area perimeter times thickness. At a slicing height, the horizontal faces are the points "
        "in exactly one of the two adjacent cross sections."
    ]
    terms: list[int] = []
    previous: set[tuple[int, int]] = set()
    heights = sorted({height for box in boxes for height in box[2]})
    for bottom, top in pairwise(heights):
        active = {number: box for number, box in enumerate(boxes, 1) if box[2][0] <= bottom < box[2][1]}
        counts = Counter((x, y) for box in active.values() for x in range(*box[0]) for y in range(*box[1]))
        cells = {cell for cell, count in counts.items() if overlap_count in (None, count)}
        if overlap_count and cells:
            rows = (
                "".join(str(int((x, y) in cells)) for x in range(max(cells)[0] + 1))
                for y in range(1 + max(y for _, y in cells))
            )
            steps.append(
                f"Just above $z = {bottom}$, count the boxes over each unit square and write 1 where the count is "
                f"{overlap_count}. From $y = 0$ on, the rows are {format_list(rows)}."
            )
        x_length = 2 * sum((x, y + 1) not in cells for x, y in cells)
        y_length = 2 * sum((x + 1, y) not in cells for x, y in cells)
        terms += [len(cells ^ previous), (x_length + y_length) * (top - bottom)]
        steps.append(
            f"At $z = {bottom}$, the cross sections below and above share an area of {len(cells & previous)}, so the "
            rf"horizontal faces have area ${len(previous)} + {len(cells)} - 2 \cdot {len(cells & previous)} = "
            f"{terms[-2]}$."
        )
        if active:
            steps.append(
                f"For ${bottom} < z < {top}$, the cross section from box{'es' * (len(active) > 1)} "
                f"{format_list(active)} has area {len(cells)}. Its edges parallel to the $x$-axis and the $y$-axis "
                f"have total lengths {x_length} and {y_length}, so the vertical faces have area $({x_length} + "
                rf"{y_length}) \cdot {top - bottom} = {terms[-1]}$."
            )
        previous = cells
    terms.append(len(previous))
    steps.append(
        f"The top at $z = {heights[-1]}$ has area {terms[-1]}. The total is ${format_sum(terms)} = {sum(terms)}$."
    )
    return sum(terms), steps


def _format_box(box: Box) -> str:
    return r" \times ".join(f"[{lower},{upper}]" for lower, upper in box)


TASK = Task(
    name="box_union_surface",
    subject=Subject.GEOMETRY,
    skills=("surface_area", "cross_sections"),
    levels=(0.4, 4.5),
    generate=generate_instance,
)
