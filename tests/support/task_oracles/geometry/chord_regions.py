"""Apply Euler's formula to the planar graph of the chords, or test each triple of lines for a triangle."""

from itertools import combinations

MAX_COMPLEXITY = 12


def compute_answer(side, chords, asks_for_triangles):
    lines = [(d - b, a - c, a * d - b * c) for (a, b), (c, d) in chords]
    if asks_for_triangles:
        return count_triangles([*lines, (1, 0, 0), (1, 0, side), (0, 1, 0), (0, 1, side)], side)
    incident_lines = {}
    for first, second in combinations(lines, 2):
        (a, b, c), (d, e, f) = first, second
        if determinant := a * e - b * d:
            x, y = (c * e - b * f) / determinant, (a * f - c * d) / determinant
            if 0 < x < side and 0 < y < side:
                incident_lines.setdefault((x, y), set()).update((first, second))
    # The boundary cycle has equally many vertices and edges, which cancel.
    edge_count = len(lines) + sum(map(len, incident_lines.values()))
    return edge_count - len(incident_lines) + 1


def count_triangles(lines, side):
    vertices = {}
    for first, second in combinations(lines, 2):
        (a, b, c), (d, e, f) = first, second
        if determinant := a * e - b * d:
            x, y = (c * e - b * f) / determinant, (a * f - c * d) / determinant
            if 0 <= x <= side and 0 <= y <= side:
                vertices[first, second] = x, y
    triangle_count = 0
    for triple in combinations(lines, 3):
        corners = {vertices.get(pair) for pair in combinations(triple, 2)}
        if len(corners - {None}) == 3:
            offsets = ([a * x + b * y - c for x, y in corners] for a, b, c in lines)
            triangle_count += not any(min(values) < -1e-9 and max(values) > 1e-9 for values in offsets)
    return triangle_count
