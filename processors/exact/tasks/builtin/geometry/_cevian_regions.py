"""The regions into which cevians from all three vertices cut a triangle."""

from fractions import Fraction
from itertools import product
from math import gcd
from random import Random

from ...formatting import format_linear_combination, format_list, format_math_list, format_number, format_ordinal
from ._plane import Point, compute_area, format_points, split_polygon

# For A, B and C, the ratios in which their cevians divide BC, CA and AB.
type Cevians = list[list[tuple[int, int]]]


def sample_cevians(cevian_count: int, rng: Random) -> Cevians:
    ratios = [ratio for ratio in product(range(1, 4 + cevian_count // 10), repeat=2) if gcd(*ratio) == 1]
    return [
        sorted(((m, n) for m, n in rng.sample(ratios, (cevian_count + index) // 3)), key=lambda pair: Fraction(*pair))
        for index in range(3)
    ]


def describe_cevians(cevians: Cevians) -> str:
    return " ".join(
        f"Join ${apex}$ to each point ${foot}$ on side ${start}{end}$ for which ${start}{foot}:{foot}{end}$ is "
        f"{format_math_list((f'{m}:{n}' for m, n in ratios), 'or')}."
        for ratios, (apex, start, end, foot) in zip(cevians, ("ABCD", "BCAE", "CABF"), strict=True)
    )


def compute_region_ratio(cevians: Cevians, rank: int) -> tuple[Fraction, list[str]]:
    """Return the `rank`-th largest region's share of the triangle's area, and its derivation."""
    # The barycentric weights of A, B and C are 1 - x - y, x and y.
    lines = [
        *((m, -n, 0) for m, n in cevians[0]),
        *((n, m + n, n) for m, n in cevians[1]),
        *((m + n, m, m) for m, n in cevians[2]),
    ]
    equations = (f"{format_linear_combination([(a, 'x'), (b, 'y')])} = {c}" for a, b, c in lines)
    steps = [
        "An affine map preserves ratios of areas, so take $A = (0, 0)$, $B = (1, 0)$ and $C = (0, 1)$. The cevians "
        f"are then {format_math_list(equations)}.",
        "Cut along each in turn. A region's share of the triangle is twice its area by the shoelace formula.",
    ]
    regions: list[list[Point]] = [[(0, 0), (1, 0), (0, 1)]]
    for line in lines:
        regions = [part for region in regions for part in split_polygon(region, *line) if part]
    ratios = [2 * compute_area(region) for region in regions]
    steps += [
        f"The region with vertices {format_points(region)} has the share ${format_number(ratio)}$."
        for region, ratio in zip(regions, ratios, strict=True)
    ]
    largest = sorted(ratios, reverse=True)[:rank]
    steps.append(
        f"In decreasing order, the shares begin with about {format_list(f'{float(ratio):.5f}' for ratio in largest)}. "
        f"The {format_ordinal(rank)} is ${format_number(largest[rank - 1])}$."
    )
    return largest[rank - 1], steps
