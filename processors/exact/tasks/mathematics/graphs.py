"""Sampling and formatting of simple undirected graphs on the vertices 1 to `vertex_count`."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations
from random import Random

from ..formatting import format_list

type Edge = tuple[int, int]


def sample_tree(vertex_count: int, rng: Random, bandwidth: int) -> list[Edge]:
    """Return (parent, child) edges in child order, with 0 < child - parent <= `bandwidth`."""
    return [(rng.randint(max(1, child - bandwidth), child - 1), child) for child in range(2, vertex_count + 1)]


def sample_connected_graph(vertex_count: int, cycle_rank: int, rng: Random, bandwidth: int) -> list[Edge]:
    """Return the sorted edges of a tree plus up to `cycle_rank` others. Endpoints differ by at most `bandwidth`."""
    tree = sample_tree(vertex_count, rng, bandwidth)
    pairs = combinations(range(1, vertex_count + 1), 2)
    candidates = [(u, v) for u, v in pairs if v - u <= bandwidth and (u, v) not in tree]
    return sorted(tree + rng.sample(candidates, min(cycle_rank, len(candidates))))


def build_adjacency(edges: Iterable[Edge]) -> dict[int, list[int]]:
    """Return the neighbors of each endpoint of `edges`, with the keys in increasing order."""
    adjacency = defaultdict(list)
    for u, v in edges:
        adjacency[u].append(v)
        adjacency[v].append(u)
    return dict(sorted(adjacency.items()))


def format_edges(edges: Iterable[Edge]) -> str:
    """Return the prose `1–2 and 2–3`."""
    return format_list(f"{u}–{v}" for u, v in edges)


def format_labeled_edges(edges: Iterable[Edge], labels: Iterable[object]) -> str:
    """Return the prose `1–2 (5) and 2–3 (7)`."""
    return format_list(f"{u}–{v} ({label})" for (u, v), label in zip(edges, labels, strict=True))
