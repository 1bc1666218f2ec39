"""The search that each built-in agent runs on an operator graph. No search depends on a particular operator."""

import math
from collections.abc import Callable
from random import Random
from typing import NamedTuple

from ....schemas.problem import Agent, Strategy, Subject
from .graph import (
    Node,
    compute_difficulty,
    get_questions,
    is_valid_problem,
    replace_argument,
    walk_integer_arguments,
    walk_nodes,
)
from .inversion import Graph, find_hideable_givens, hide_given
from .operators import Operator
from .relations import ANALOGUES
from .sampling import link_from_new_question, link_to_new_question, resample_numbers, sample_node, swap_operator

MAX_ATTEMPTS = 24
MAX_SIMILAR_DIFFICULTY_RATIO = 1.3
MIN_DIFFICULTY_DECREASE = 0.002


class Target(NamedTuple):
    """The requested subject and difficulty of a child. None means no preference."""

    subject: Subject | None
    difficulty: float | None


class GraphRewrite(NamedTuple):
    """A child's graph, and the value of its `strategy` column."""

    graph: Graph
    strategy: str


def reduce_graph(parent: Graph, rng: Random, target: Target) -> GraphRewrite | None:
    """Simplify `parent` until it reaches `target.difficulty`, or once if that is None."""
    current_difficulty = compute_difficulty(parent.root)
    target_difficulty = min(target.difficulty or current_difficulty, current_difficulty)
    best_rewrite: GraphRewrite | None = None
    for _ in range(MAX_ATTEMPTS):
        root, strategy = _simplify_once(
            best_rewrite.graph.root if best_rewrite else parent.root, rng, target_difficulty
        )
        if not root:
            continue
        new_difficulty = compute_difficulty(root)
        if new_difficulty > current_difficulty - MIN_DIFFICULTY_DECREASE or not is_valid_problem(root):
            continue
        # On a logarithmic scale, this step would end further below the target than `best_rewrite` is above it.
        if best_rewrite and new_difficulty * current_difficulty < target_difficulty * target_difficulty:
            break
        best_rewrite = GraphRewrite(Graph(root), best_rewrite.strategy if best_rewrite else strategy)
        current_difficulty = new_difficulty
        if current_difficulty <= target_difficulty:
            break
    return best_rewrite


def _simplify_once(root: Node, rng: Random, target_difficulty: float) -> tuple[Node | None, str]:
    """Return a simpler tree, or None if this attempt failed, and the strategy that was tried."""
    links = [(path, argument) for path, _, argument in walk_integer_arguments(root) if isinstance(argument, Node)]
    if links:
        path, source = rng.choice(links)
        if rng.random() < 0.6:
            return replace_argument(root, path, source.value), "reveal_step"
        return source, "drop_step"
    operator_swaps = [(path, node, node.operator.easier) for path, node in walk_nodes(root) if node.operator.easier]
    if operator_swaps and (target_difficulty < root.operator.cost or rng.random() < 0.8):
        path, node, easier_operator = rng.choice(operator_swaps)
        new_node = swap_operator(node, easier_operator, rng, rng.uniform(0.2, 0.8), keep_numbers=rng.random() < 0.5)
        return new_node and replace_argument(root, path, new_node), "simpler_case"
    return resample_numbers(root, rng, rng.random() * 0.8), "smaller_numbers"


def increase_difficulty(parent: Graph, rng: Random, target: Target) -> GraphRewrite | None:
    """Sample up to three harder graphs, and return the one closest to `target`."""
    min_difficulty = parent.difficulty * 1.03
    target_difficulty = max(target.difficulty or min_difficulty * 1.4, min_difficulty)
    candidates: list[GraphRewrite] = []
    for attempt in range(MAX_ATTEMPTS):
        root, strategy = _increase_difficulty_once(parent.root, rng, attempt)
        if root and compute_difficulty(root) > min_difficulty and is_valid_problem(root):
            candidates.append(GraphRewrite(Graph(root), strategy))
        if len(candidates) >= 3 or (candidates and attempt >= 2):
            break

    def compute_noisy_distance(candidate: GraphRewrite) -> float:
        has_other_subject = target.subject not in (None, candidate.graph.root.operator.subject)
        return abs(math.log(candidate.graph.difficulty / target_difficulty)) + has_other_subject + 0.4 * rng.random()

    return min(candidates, key=compute_noisy_distance, default=None)


def _increase_difficulty_once(root: Node, rng: Random, attempt: int) -> tuple[Node | None, str]:
    """Return a harder tree, or None if this attempt failed, and the strategy that was tried.

    Early attempts use a harder form of an operator, because that deepens the reasoning most. Later attempts add a
    link, and the last ones use a harder operator with a common ancestor.
    """
    operator_swaps = [
        (path, node, harder_operator) for path, node in walk_nodes(root) for harder_operator in node.operator.harder
    ]
    if attempt == 2 or (attempt < 2 and not operator_swaps):
        return link_to_new_question(root, rng) or link_from_new_question(root, rng), Strategy.THEOREM_DISGUISE
    if not operator_swaps or attempt >= MAX_ATTEMPTS // 2:
        operator_swaps = [
            ((), root, harder_operator)
            for harder_operator in _find_harder_operators(root.operator, compute_difficulty(root))
        ]
    if not operator_swaps:
        return None, ""
    path, node, harder_operator = rng.choice(operator_swaps)
    new_node = swap_operator(node, harder_operator, rng, rng.uniform(0.4, 1), keep_numbers=attempt < 8)
    return new_node and replace_argument(root, path, new_node), str(harder_operator.strategy)


def _find_harder_operators(operator: Operator, min_cost: float) -> list[Operator]:
    """Return the three cheapest operators above `min_cost` under the nearest ancestor of `operator` that has any."""
    while operator.easier:
        operator = operator.easier
        if descendants := [descendant for descendant in operator.walk_descendants() if descendant.cost > min_cost]:
            return sorted(descendants, key=lambda descendant: descendant.cost)[:3]
    return []


def reverse_graph(parent: Graph, rng: Random, target: Target) -> GraphRewrite | None:
    """Hide a given of one question in `parent`, or of a similar problem if the result determines none of them."""
    for path, _, argument in walk_integer_arguments(parent.root):
        if isinstance(argument, Node):
            unlinked_roots = [argument, replace_argument(parent.root, path, argument.value)]
            valid_roots = [root for root in unlinked_roots if root and is_valid_problem(root)]
            valid_roots.sort(key=compute_difficulty, reverse=True)
            return next(filter(None, (reverse_graph(Graph(root), rng, target) for root in valid_roots)), None)
    graph = _hide_random_given(parent.root, rng, parent)
    for attempt in range(MAX_ATTEMPTS):
        if graph:
            break
        root = _sample_similar_problem(parent, rng, attempt)
        graph = _hide_random_given(root, rng, parent) if root else None
    return GraphRewrite(graph, "hide_given") if graph else None


def _hide_random_given(root: Node, rng: Random, parent: Graph) -> Graph | None:
    hideable_givens = list(find_hideable_givens(root).items())
    rng.shuffle(hideable_givens)
    for path, (parameter, value) in hideable_givens:
        repeats_parent = root is parent.root and parent.hidden_given and parent.hidden_given.path == path
        if not repeats_parent and (hidden_given := hide_given(root, path, parameter, value)):
            return Graph(root, hidden_given)
    return None


def diversify_graph(parent: Graph, rng: Random, target: Target) -> GraphRewrite | None:
    """Return the same reasoning with new numbers, in `target.subject` if the operator has an analogue there."""
    operator, parent_difficulty = parent.root.operator, compute_difficulty(parent.root)
    analogues = [analogue for analogue in ANALOGUES.get(operator, ()) if analogue.subject is target.subject]
    if analogues and target.subject is not operator.subject and len(get_questions(parent.root)) == 1:
        for _ in range(MAX_ATTEMPTS):
            root = sample_node(rng.choice(analogues), rng, rng.random(), {})
            if root and is_valid_problem(root) and _has_similar_difficulty(root, parent_difficulty):
                return GraphRewrite(Graph(root), "new_subject")
    for attempt in range(MAX_ATTEMPTS):
        if root := _sample_similar_problem(parent, rng, attempt):
            reversed_graph = _hide_random_given(root, rng, parent) if parent.hidden_given else None
            return GraphRewrite(reversed_graph or Graph(root), "new_setting")
    return None


def _sample_similar_problem(parent: Graph, rng: Random, attempt: int) -> Node | None:
    """Return a valid problem with a similar difficulty and a different answer, or None if this attempt failed.

    Early attempts keep the operators. Later ones replace the root operator with a neighbour in the operator hierarchy.
    """
    operator = parent.root.operator
    siblings = operator.easier.harder if operator.easier else []
    neighbours = [neighbour for neighbour in (operator.easier, *siblings, *operator.harder) if neighbour]
    if attempt < MAX_ATTEMPTS // 2 or not neighbours:
        root = resample_numbers(parent.root, rng, rng.uniform(0.1, 1))
    else:
        root = swap_operator(parent.root, rng.choice(neighbours), rng, rng.random(), keep_numbers=False)
    if not root or root.value == parent.root.value:
        return None
    return root if _has_similar_difficulty(root, compute_difficulty(parent.root)) and is_valid_problem(root) else None


def _has_similar_difficulty(root: Node, difficulty: float) -> bool:
    return 1 / MAX_SIMILAR_DIFFICULTY_RATIO < compute_difficulty(root) / difficulty < MAX_SIMILAR_DIFFICULTY_RATIO


REWRITES_BY_AGENT: dict[str, Callable[[Graph, Random, Target], GraphRewrite | None]] = {
    Agent.REDUCE: reduce_graph,
    Agent.REVERSE: reverse_graph,
    Agent.INCREASE: increase_difficulty,
    Agent.DIVERSIFY: diversify_graph,
}
