"""Integrate vertical cross sections, with the sites sorted by distance in each interval."""

from itertools import pairwise
from math import dist

from support.task_oracles.geometry._slabs import integrate_slabs

MAX_COMPLEXITY = 12


def compute_answer(side, sites, rank):
    p, q = sites[0]
    lines = [(2 * (u - p), 2 * (v - q), u * u + v * v - p * p - q * q) for u, v in sites[1:]] + [
        (0, 1, 0),
        (0, 1, side),
    ]

    def compute_height(x):
        breakpoints = sorted(y for a, b, c in lines if b and 0 <= (y := (c - a * x) / b) <= side)
        return sum(
            upper - lower
            for lower, upper in pairwise(breakpoints)
            if sorted(sites, key=lambda site: dist(site, (x, (lower + upper) / 2)))[rank - 1] == sites[0]
        )

    return integrate_slabs(lines, side, compute_height)
