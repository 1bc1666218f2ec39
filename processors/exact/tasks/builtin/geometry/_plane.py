"""Exact plane geometry, sampling and formatting for the geometry tasks."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import pairwise
from math import prod
from random import Random
from string import ascii_uppercase

from ...formatting import factorise, format_math_list, format_tuple

type Point = tuple[int | Fraction, int | Fraction]


def compute_orientation(first: Point, second: Point, third: Point) -> int | Fraction:
    """Return twice the signed area of the triangle, which is positive for counterclockwise vertices."""
    return (second[0] - first[0]) * (third[1] - first[1]) - (second[1] - first[1]) * (third[0] - first[0])


def list_edges(polygon: Sequence[Point]) -> list[tuple[Point, Point]]:
    return list(pairwise([*polygon, *polygon[:1]]))


def compute_area(polygon: Sequence[Point]) -> Fraction:
    return Fraction(abs(sum(start[0] * end[1] - start[1] * end[0] for start, end in list_edges(polygon))), 2)


def compute_side_product(line: tuple[Point, Point], segment: tuple[Point, Point]) -> int | Fraction:
    """Return a negative value if the endpoints of `segment` are on opposite sides of `line`, and 0 if one is on it."""
    return compute_orientation(*line, segment[0]) * compute_orientation(*line, segment[1])


def is_crossing(first: tuple[Point, Point], second: tuple[Point, Point]) -> bool:
    """Return whether two segments cross at a single point that is interior to both."""
    return compute_side_product(first, second) < 0 and compute_side_product(second, first) < 0


def interpolate_point(start: Point, end: Point, ratio: int | Fraction) -> Point:
    return start[0] + ratio * (end[0] - start[0]), start[1] + ratio * (end[1] - start[1])


def split_polygon(polygon: list[Point], a: int, b: int, c: int) -> tuple[list[Point], list[Point]]:
    """Return the parts of a convex polygon with ax + by <= c and with ax + by >= c. A part of area 0 is empty."""
    values = [a * x + b * y - c for x, y in polygon]
    if max(values) <= 0:
        return polygon, []
    if min(values) >= 0:
        return [], polygon
    lower_part: list[Point] = []
    upper_part: list[Point] = []
    for (start, end), (value, next_value) in zip(list_edges(polygon), pairwise([*values, values[0]]), strict=True):
        if value <= 0:
            lower_part.append(start)
        if value >= 0:
            upper_part.append(start)
        if value * next_value < 0:
            crossing = interpolate_point(start, end, Fraction(value, value - next_value))
            lower_part.append(crossing)
            upper_part.append(crossing)
    return lower_part, upper_part


def sample_point(max_coordinate: int, rng: Random) -> tuple[int, int]:
    return rng.randint(0, max_coordinate), rng.randint(0, max_coordinate)


def format_points(points: Iterable[Sequence[int | Fraction]]) -> str:
    return format_math_list(map(format_tuple, points))


def format_segments(segments: Iterable[tuple[Point, Point]]) -> str:
    return "; ".join(f"${format_tuple(start)}$ to ${format_tuple(end)}$" for start, end in segments)


def format_label(*indices: int) -> str:
    """Return the concatenated labels of points: `A` to `Z` for the indices 0 to 25, then `A_{1}` and so on."""
    return "".join(ascii_uppercase[index % 26] + (f"_{{{index // 26}}}" if index >= 26 else "") for index in indices)


def compute_cross_product(first: Sequence[int], second: Sequence[int]) -> tuple[int, int, int]:
    (a, b, c), (d, e, f) = first, second
    return b * f - c * e, c * d - a * f, a * e - b * d


def compute_squarefree_part(value: int) -> int:
    """Return the radicand that remains when the square root of `value` is simplified."""
    return prod(prime for prime, exponent in factorise(value).items() if exponent % 2)
