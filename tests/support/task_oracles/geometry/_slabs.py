"""Numerical integration over vertical slabs."""

from itertools import combinations, pairwise


def list_slabs(lines, width):
    """Return the intervals into which the intersections of the lines ax + by = c divide [0, width]."""
    breakpoints = {0, width}
    for (a, b, c), (d, e, f) in combinations(lines, 2):
        if a * e != b * d and 0 < (x := (c * e - b * f) / (a * e - b * d)) < width:
            breakpoints.add(x)
    return list(pairwise(sorted(breakpoints)))


def integrate_slabs(lines, width, compute_height):
    """Integrate `compute_height` over [0, width]. It must be linear on each slab."""
    return float(sum((right - left) * compute_height((left + right) / 2) for left, right in list_slabs(lines, width)))
