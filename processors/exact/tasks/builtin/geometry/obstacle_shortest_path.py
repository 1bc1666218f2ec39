"""The shortest path around straight walls and through checkpoints, by the visibility graph."""

from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import combinations, pairwise
from math import dist, isqrt
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_count,
    format_list,
    format_math_list,
    format_square_root,
    format_sum,
    format_tuple,
    resolve_choices,
)
from ...mathematics.scaling import taper_complexity
from ...protocol import Instance, Task
from ._plane import (
    Point,
    compute_orientation,
    compute_side_product,
    compute_squarefree_part,
    format_label,
    format_points,
    format_segments,
    is_crossing,
)

type Segment = tuple[Point, Point]

_METHOD = (
    "A shortest path is straight except at endpoints of walls. Find the distances to the endpoints in increasing "
    "order: each is the minimum, over the earlier points visible from it, of their distance plus the connecting "
    "segment."
)


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    wall_count = 2 * (taper_complexity(complexity) + 1) // 3 - 2 * (complexity >= 10)
    width, height = rng.randint(3, 9) + 2 * wall_count, 8 + wall_count
    start, goal = ((x, rng.randint(height // 4, 3 * height // 4)) for x in (0, width))
    walls: list[Segment] = []
    for _ in range(30 * wall_count):
        x, y = rng.randint(1, width - 1), rng.randint(-height // 4, 3 * height // 4)
        wall = ((x, y), (min(max(x + rng.randint(-4, 4), 1), width - 1), y + rng.randint(height // 3, 2 * height // 3)))
        if all(compute_side_product(wall, other) > 0 or compute_side_product(other, wall) > 0 for other in walls):
            walls.append(wall)
        if len(walls) == wall_count:
            break
    steps: list[str] = []

    @cache
    def is_visible(source: Point, target: Point) -> bool:
        return not any(is_crossing(wall, (source, target)) for wall in walls)

    def find_path(source: Point, target: Point, steps: list[str]) -> list[Point]:
        return _find_path(source, target, walls, lambda *pair: is_visible(*sorted(pair)), steps)

    path = find_path(start, goal, steps) if walls else [start, goal]
    if len(walls) < wall_count or len(path) < 2 + min((wall_count + 2) // 3, 3):
        return None
    checkpoints: list[Point] = []
    while complexity >= 10 and len(checkpoints) < 2 + (complexity - 10) // 14:
        point = (rng.randint(1, width - 1), rng.randint(0, height))
        if point not in checkpoints and all(compute_orientation(*wall, point) for wall in walls):
            checkpoints.append(point)
    if checkpoints:
        steps = [_METHOD]
        stops = [start, *checkpoints, goal]
        path = _find_tour(stops, lambda source, target: find_path(source, target, []), steps)
        order = [point for point in path if point in stops]
        if len(checkpoints) > 2 and order == _find_tour(stops, lambda source, target: [source, target], []):
            return None  # the best order could be found without looking at the walls
    squares = [int((a - c) ** 2 + (b - d) ** 2) for (a, b), (c, d) in pairwise(path)]
    length = _format_root_sum(squares)
    if walls:
        steps.append(f"Tracing back, the shortest path visits {format_points(path)}.")
        visits = f", and must visit {format_points(checkpoints)} on the way, in any order" if checkpoints else ""
        statement = (
            f"The plane contains {format_count(wall_count, 'straight wall')} of zero thickness: "
            f"{format_segments(sorted(walls))}. [[A robot|An ant|A mouse]], treated as a point, moves from "
            f"{format_segments([(start, goal)])}{visits}. It may touch or move along a wall, but not cross one. "
            "[[Find|Compute]] the exact length of its shortest [[path|route]]."
        )
    else:
        steps.append(f"The coordinates differ by {width} and {abs(start[1] - goal[1])}. Apply the Pythagorean theorem.")
        statement = (
            f"[[Find|Compute]] the exact [[distance|length of the segment]] from {format_segments([(start, goal)])}."
        )
    radicals = format_sum(rf"\sqrt{{{square}}}" for square in squares)
    steps.append(f"The length is ${radicals}{f' = {length}' * (radicals != length)}$.")
    return Instance(
        statement=resolve_choices(statement, rng),
        answer=length,
        steps=steps,
        parameters={"start": start, "goal": goal, "walls": walls, "checkpoints": checkpoints},
    )


def _find_tour(stops: list[Point], find_path: Callable[[Point, Point], list[Point]], steps: list[str]) -> list[Point]:
    """Return a shortest path from the first to the last of `stops` through the others, by the Held-Karp algorithm."""
    last = len(stops) - 1
    steps.append(
        f"Call the start, the points to visit and the goal {format_math_list(map(format_label, range(last + 1)))}."
    )
    legs: dict[tuple[int, int], tuple[float, list[Point]]] = {}
    for first, second in combinations(range(last + 1), 2):
        if (first, second) != (0, last):
            path = find_path(stops[first], stops[second])
            length = sum(dist(*pair) for pair in pairwise(path))
            legs[first, second], legs[second, first] = (length, path), (length, path[::-1])
            route = f"turns at {format_points(path[1:-1])}" if len(path) > 2 else "is straight"
            steps.append(f"The shortest leg ${format_label(first, second)}$ {route}, with length about {length:.3f}.")
    steps.append("For each set of visited points, keep the shortest route that ends at each of them.")
    routes = {frozenset[int](): [(0.0, [0])]}
    for size in range(1, last):
        for subset in combinations(range(1, last), size):
            visited = frozenset(subset)
            routes[visited] = [
                min((length + legs[order[-1], end][0], [*order, end]) for length, order in routes[visited - {end}])
                for end in subset
            ]
            if size > 1:
                entries = (f"${format_label(*order)}$ ({length:.3f})" for length, order in routes[visited])
                steps.append(f"For ${format_label(*subset)}$, these are {format_list(entries)}.")
    _, order = min(
        (length + legs[order[-1], last][0], [*order, last]) for length, order in routes[frozenset(range(1, last))]
    )
    steps.append(f"With the last leg added, the best order is ${format_label(*order)}$.")
    return [stops[0], *(point for first, second in pairwise(order) for point in legs[first, second][1][1:])]


def _find_path(
    start: Point, goal: Point, walls: list[Segment], is_visible: Callable[[Point, Point], bool], steps: list[str]
) -> list[Point]:
    """Return the vertices of a shortest path, and append the visited endpoints to `steps`."""
    steps.append(_METHOD)
    distances = dict.fromkeys([goal, *(point for wall in walls for point in wall)], float("inf"))
    paths = {start: [start]}
    current, distance = start, 0.0
    while current != goal:
        for point, best_distance in distances.items():
            candidate = distance + dist(current, point)
            if candidate < best_distance - 1e-9 and is_visible(current, point):
                distances[point], paths[point] = candidate, [*paths[current], point]
        current = min(distances, key=distances.__getitem__)
        distance = distances.pop(current)
        steps.append(
            f"${format_tuple(current)}$ is best reached from ${format_tuple(paths[current][-2])}$, at a total "
            f"distance of about {distance:.3f}."
        )
    return paths[goal]


def _format_root_sum(squares: list[int]) -> str:
    """Return the sum of the square roots of `squares`, with like radicals combined."""
    coefficients: Counter[int] = Counter()
    for square in squares:
        radicand = compute_squarefree_part(square)
        coefficients[radicand] += isqrt(square // radicand)
    return format_sum(format_square_root(value**2 * radicand) for radicand, value in sorted(coefficients.items()))


TASK = Task(
    name="obstacle_shortest_path",
    subject=Subject.GEOMETRY,
    skills=("distance_formula", "shortest_paths"),
    levels=(0.4, 4.4),
    generate=generate_instance,
)
