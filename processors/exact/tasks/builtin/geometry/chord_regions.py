"""The regions into which segments cut a square, by counting and ordering distinct crossings."""

from collections import defaultdict
from fractions import Fraction
from itertools import combinations, pairwise, product
from random import Random

from ......schemas.problem import Subject
from ...formatting import format_count, format_list, format_sum, format_tuple, resolve_choices
from ...mathematics.scaling import taper_complexity
from ...protocol import Instance, Task
from ._plane import (
    Point,
    compute_orientation,
    format_points,
    format_segments,
    interpolate_point,
    is_crossing,
    list_edges,
)

type Segment = tuple[Point, Point]


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    size = taper_complexity(complexity)
    side = 4 + 2 * (size // 12)
    boundary = [point for point in product(range(side + 1), repeat=2) if {0, side} & set(point)]
    candidates = [
        ((a, b), (c, d))
        for (a, b), (c, d) in combinations(boundary, 2)
        if not (a == c in (0, side) or b == d in (0, side))
    ]
    asks_for_triangles = complexity >= 10
    chord_count = size - 2 if asks_for_triangles else 2 + size
    chords: list[Segment] = [*rng.sample(candidates, chord_count + rng.randint(0, min(size, 4)))]
    corners: list[Point] = [(0, 0), (side, 0), (side, side), (0, side)]
    answer, steps = _count_triangles([*chords, *list_edges(corners)]) if asks_for_triangles else _count_regions(chords)
    question = (
        "The segments divide the square into regions. [[How many of these regions are triangles?|Find the number of "
        "these regions that are triangles.]]"
        if asks_for_triangles
        else "[[Into how many regions do the segments divide the square?|Find the number of regions into which the "
        "segments divide the square.]]"
    )
    statement = (
        f"A square [[sheet|field|pane of glass]] has vertices {format_points(corners)}. [[Straight segments are drawn "
        f"across it|It is marked with these straight segments]]: {format_segments(chords)}. {question}"
    )
    parameters = {"side": side, "chords": chords, "asks_for_triangles": asks_for_triangles}
    return Instance(statement=resolve_choices(statement, rng), answer=answer, steps=steps, parameters=parameters)


def _count_triangles(segments: list[Segment]) -> tuple[int, list[str]]:
    """Return the number of triangular regions and its derivation. `segments` ends with the sides of the square."""
    steps = [
        "Number the segments as listed, followed by the bottom, right, top and left sides. Three of them bound a "
        "region exactly when, on each, the meetings with the other two are consecutive. So order the meetings, and "
        "join those at one point by an equals sign."
    ]
    neighbor_pairs: list[set[tuple[int, int]]] = []
    for index, segment in enumerate(segments):
        meetings: dict[Fraction, list[int]] = defaultdict(list)
        for other_index, other in enumerate(segments):
            start_side, end_side = (compute_orientation(*other, point) for point in segment)
            if start_side != end_side and start_side * end_side <= 0:
                meetings[Fraction(start_side, start_side - end_side)].append(other_index)
        groups = [meetings[ratio] for ratio in sorted(meetings)]
        neighbor_pairs.append({(min(pair), max(pair)) for adjacent in pairwise(groups) for pair in product(*adjacent)})
        order = format_list("=".join(str(member + 1) for member in group) for group in groups)
        steps.append(f"Segment {index + 1} meets, in order, {order}.")
    triangles = [
        (first + 1, second + 1, third + 1)
        for first, pairs in enumerate(neighbor_pairs)
        for second, third in sorted(pairs)
        if first < second and (first, third) in neighbor_pairs[second] and (first, second) in neighbor_pairs[third]
    ]
    steps.append(
        f"The triples that are consecutive on all three are {format_points(triangles)}."
        if triangles
        else "No triple is consecutive on all three."
    )
    steps.append(f"So the number of triangles is {len(triangles)}.")
    return len(triangles), steps


def _count_regions(chords: list[Segment]) -> tuple[int, list[str]]:
    steps = [
        "Number the segments as listed, and draw them in that order, starting from 1 region. A segment that meets "
        "earlier ones at $k$ distinct points inside the square is cut into $k + 1$ parts, and each part adds a region."
    ]
    increments: list[int] = []
    for index, chord in enumerate(chords):
        crossings: dict[Point, list[int]] = {}
        for number, other in enumerate(chords[:index], 1):
            if is_crossing(chord, other):
                start_side, end_side = (compute_orientation(*other, point) for point in chord)
                crossings.setdefault(interpolate_point(*chord, Fraction(start_side, start_side - end_side)), []).append(
                    number
                )
        increments.append(len(crossings) + 1)
        steps.append(
            f"Segment {index + 1} {_describe_crossings(crossings)}. It adds {format_count(increments[-1], 'region')}."
        )
    region_count = 1 + sum(increments)
    steps.append(f"The total is ${format_sum([1, *increments])} = {region_count}$.")
    return region_count, steps


def _describe_crossings(crossings: dict[Point, list[int]]) -> str:
    numbers = sorted(number for group in crossings.values() for number in group)
    if not numbers:
        return "crosses no earlier segment inside the square"
    concurrencies = "".join(
        f"; it meets {format_list(group)} at the same point ${format_tuple(point)}$"
        for point, group in crossings.items()
        if len(group) > 1
    )
    return f"crosses segment{'s' * (len(numbers) > 1)} {format_list(numbers)}{concurrencies}"


TASK = Task(
    name="chord_regions",
    subject=Subject.GEOMETRY,
    skills=("planar_regions", "concurrency", "line_arrangements"),
    levels=(0.5, 4.5),
    generate=generate_instance,
)
