"""The spare moves that balance copies of a red-blue Hackenbush tree or graph, by dyadic game values."""

from collections import defaultdict
from fractions import Fraction
from functools import cache
from math import ceil, floor
from random import Random
from string import ascii_lowercase

from ......schemas.problem import Subject
from ...formatting import (
    format_count,
    format_list,
    format_number,
    format_sum,
    resolve_choices,
)
from ...mathematics.graphs import Edge, build_adjacency, format_edges, sample_connected_graph, sample_tree
from ...mathematics.state_tables import compute_state_budget, format_table, is_near_budget, is_too_long
from ...protocol import Instance, Task

_COLORS: tuple[str, ...] = ("blue", "red")
_UNIT = 1 << 32  # a position's value is stored as an integer multiple of 1 / _UNIT

type Moves = dict[int, list[tuple[int, int]]]  # by bit mask of edges: each (edge index, resulting mask)


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    if complexity < 12:
        edges = sample_tree(rng.randint(2, 4) + 2 * complexity, rng, 3 + complexity // 10)
    else:
        edge_count = compute_state_budget(complexity).bit_length() + rng.randint(1, 2)
        cycle_rank = edge_count // 4
        edges = sample_connected_graph(edge_count - cycle_rank + 1, cycle_rank, rng, 3)
    copy_count = rng.randint(2, 9) if complexity < 2 else rng.randint(10, 99) * 10 ** min(complexity // 7, 2)
    steps = [
        "Measure a position in spare moves for Blue: a lone blue edge is worth 1, a lone red edge $-1$, and separate "
        "branches add. Blue, moving first, loses exactly when the total is at most 0."
    ]
    if complexity < 12:
        colors = rng.choices(_COLORS, k=len(edges))
        value, min_denominator = _evaluate_tree(edges, colors, steps), 2 ** (complexity // 2)
    else:
        moves = _list_moves(edges)
        if not is_near_budget(len(moves), complexity):
            return None
        colors = _sample_coloring(edges, moves, 8 + complexity // 4, rng)
        value, min_denominator = _evaluate_graph(edges, moves, colors, steps), 4 if complexity < 30 else 8
    if value <= 0 or value.denominator < min_denominator or is_too_long(steps):
        return None
    answer = ceil(copy_count * value)
    steps.append(
        f"One copy is worth ${format_number(value)}$, so all the copies are worth "
        f"${format_number(copy_count * value)}$."
    )
    steps.append(f"Each spare move of Red is worth $-1$, so Red needs {answer}.")
    groups = {color: [edge for edge, other in zip(edges, colors, strict=True) if other == color] for color in _COLORS}
    description = ", and ".join(
        f"the {color} edge{'s' * (len(group) > 1)} {format_edges(group)}" for color, group in groups.items() if group
    )
    statement = (
        f"A {'tree' if complexity < 12 else 'graph'} with the root 1 has {description}. Blue and Red "
        f"[[play|take turns]] on {copy_count} separate copies of it, "
        "Blue first. A move [[cuts|deletes]] one edge of the player's own color, and everything thereby "
        "disconnected from its root disappears. Red may pass instead of moving, at most $k$ times in all; Blue may "
        "never pass. A player who can neither move nor pass loses. [[Find|Determine]] the [[least|smallest]] $k$ for "
        "which Red can force a win."
    )
    return Instance(
        statement=resolve_choices(statement, rng),
        answer=answer,
        steps=steps,
        parameters={"edges": edges, "colors": colors, "copy_count": copy_count},
    )


def _evaluate_tree(tree: list[Edge], colors: list[str], steps: list[str]) -> Fraction:
    steps.append(
        "By the rule for Hackenbush trees, a blue edge that carries branches worth $x$ is worth $(x + n)/2^{n - 1}$, "
        "where $n$ is the least positive integer with $x + n > 1$. By symmetry, a red one is worth "
        "$(x - n)/2^{n - 1}$, with $n$ least such that $x - n < -1$."
    )
    branches: dict[int, list[Fraction]] = defaultdict(list)
    for (parent, child), color in zip(reversed(tree), reversed(colors), strict=True):
        sign, carried = 1 if color == "blue" else -1, sum(branches[child], Fraction())
        shift = max(1, floor(1 - sign * carried) + 1)
        branches[parent].append((carried + sign * shift) / 2 ** (shift - 1))
        reason = (
            f"has $x = {format_sum(branches[child])}$ and $n = {shift}$, so it"
            if branches[child]
            else "carries nothing, so it"
        )
        steps.append(f"The {color} edge {parent}–{child} {reason} is worth ${format_number(branches[parent][-1])}$.")
    return sum(branches[1], Fraction())


def _evaluate_graph(edges: list[Edge], moves: Moves, colors: list[str], steps: list[str]) -> Fraction:
    names = format_list(f"{letter} for {u}–{v}" for letter, (u, v) in zip(ascii_lowercase, edges, strict=False))
    steps += [
        f"The cycles rule out the formula for trees, so evaluate every position that can occur. Write {names}.",
        "A position is worth the simplest number strictly between the greatest value that Blue can move to and the "
        "least that Red can: the integer nearest 0 if there is one, or else the fraction with the least power of 2 as "
        "its denominator. The empty position is worth 0.",
    ]
    values = _compute_values(moves, colors)
    for edge_count in range(1, len(edges) + 1):
        table = {
            "".join(ascii_lowercase[index] for index, _ in moves[mask]): Fraction(value, _UNIT)
            for mask, value in values.items()
            if mask.bit_count() == edge_count
        }
        steps.append(f"With {format_count(edge_count, 'edge')}: {format_table(table)}.")
    return Fraction(values[max(values)], _UNIT)


def _list_moves(edges: list[Edge]) -> Moves:
    """Return the moves of every edge set that is connected to the root, in increasing order of the masks."""
    incident = {
        vertex: sum(1 << i for i, edge in enumerate(edges) if vertex in edge) for vertex in build_adjacency(edges)
    }

    @cache
    def prune_position(mask: int) -> int:
        kept = frontier = mask & incident[1]
        while frontier:
            u, v = edges[index := frontier.bit_length() - 1]
            reached = (incident[u] | incident[v]) & mask & ~kept
            kept, frontier = kept | reached, frontier ^ 1 << index | reached
        return kept

    moves: Moves = {}
    pending = [(1 << len(edges)) - 1]
    while pending:
        if (mask := pending.pop()) not in moves:
            moves[mask] = [
                (index, prune_position(mask ^ 1 << index)) for index in range(len(edges)) if mask >> index & 1
            ]
            pending += [successor for _, successor in moves[mask]]
    return dict(sorted(moves.items()))


def _sample_coloring(edges: list[Edge], moves: Moves, trial_count: int, rng: Random) -> list[str]:
    """Return a coloring whose value is hard to guess, by hill climbing. A random one usually has an integer value."""

    def rate_coloring(colors: list[str]) -> int:
        value = Fraction(_compute_values(moves, colors)[max(moves)], _UNIT)
        return value.denominator * min(value.numerator, 5)

    # Blue edges that carry mostly red ones have small positive values.
    colors = ["blue" if u == 1 or rng.random() < 0.3 else "red" for u, _ in edges]
    rating = rate_coloring(colors)
    for _ in range(trial_count):
        index, candidate = rng.randrange(len(edges)), list(colors)
        candidate[index] = "red" if colors[index] == "blue" else "blue"
        if (candidate_rating := rate_coloring(candidate)) >= rating:
            colors, rating = candidate, candidate_rating
    return colors


def _compute_values(moves: Moves, colors: list[str]) -> dict[int, int]:
    """Return the value of each position, times `_UNIT`, by the simplicity rule."""
    values: dict[int, int] = {}
    limit = (len(colors) + 1) * _UNIT
    for mask, options in moves.items():
        low = max([values[successor] for index, successor in options if colors[index] == "blue"], default=-limit)
        high = min([values[successor] for index, successor in options if colors[index] == "red"], default=limit)
        sign, near, far = (1, low, high) if low >= 0 else (-1, -high, -low)
        step = _UNIT
        while (value := (near // step + 1) * step) >= far:
            step //= 2
        values[mask] = 0 if low < 0 < high else sign * value
    return values


TASK = Task(
    name="hackenbush_trees",
    subject=Subject.DISCRETE_MATHEMATICS,
    skills=("partisan_games", "recursion"),
    levels=(0.9, 5.2),
    generate=generate_instance,
)
