"""Evaluates every subposition by the simplicity rule for surreal numbers."""

from functools import cache
from math import ceil, inf

MAX_COMPLEXITY = 12
_MAX_SEARCHED_EDGE_COUNT = 9  # for a tree


def find_simplest_number(low, high):
    number, step = 0.0, 1.0
    while not low < number < high:
        direction = 1 if number <= low else -1
        if step < 1 or direction * number < 0:
            step /= 2
        number += direction * step
    return number


def compute_answer(edges, colors, copy_count):
    neighbors = {
        vertex: [(i, sum(edge) - vertex) for i, edge in enumerate(edges) if vertex in edge]
        for vertex in range(1, len(edges) + 2)
    }

    def prune_edges(indexes):
        vertices, kept = [1], set()
        for vertex in vertices:
            for index, other in neighbors[vertex]:
                if index in indexes and index not in kept:
                    kept.add(index)
                    vertices.append(other)
        return frozenset(kept)

    @cache
    def evaluate_position(indexes):
        options = {"blue": [-inf], "red": [inf]}
        for index in indexes:
            options[colors[index]].append(evaluate_position(prune_edges(indexes - {index})))
        return find_simplest_number(max(options["blue"]), min(options["red"]))

    def evaluate_branches(vertex):
        """Apply the colon principle: an edge prepends its sign to the sign expansion of what it carries."""
        total = 0
        for index, child in neighbors[vertex]:
            if child > vertex:
                carried, signs = evaluate_branches(child), [colors[index] == "blue"]
                low, high = -inf, inf
                while (number := find_simplest_number(low, high)) != carried:
                    signs.append(number < carried)
                    low, high = (number, high) if signs[-1] else (low, number)
                low, high = -inf, inf
                for is_positive in signs:
                    number = find_simplest_number(low, high)
                    low, high = (number, high) if is_positive else (low, number)
                total += find_simplest_number(low, high)
        return total

    if len(edges) == max(map(max, edges)) - 1 > _MAX_SEARCHED_EDGE_COUNT:
        return ceil(copy_count * evaluate_branches(1))
    return ceil(copy_count * evaluate_position(frozenset(range(len(edges)))))
