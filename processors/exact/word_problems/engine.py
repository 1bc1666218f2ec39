"""The word-problem engine: derives a seed's graph, and rewrites a problem that has one."""

import random
import re

import msgspec
from msgspec.structs import replace

from ....schemas.problem import Agent, Engine, Evidence, Problem, Subject
from .arithmetic import Leaf
from .derivation import is_solved_by_arithmetic
from .graph import GRAPH_TYPE, WordProblemGraph
from .problem_text import render_problem
from .rewrites import Rewrite, diversify_graph, increase_graph, reduce_graph, reverse_graph
from .seed_text import SeedText
from .solution_trace import parse_answer, strip_annotations

_REWRITES: dict[str, Rewrite] = {
    Agent.REDUCE: reduce_graph,
    Agent.REVERSE: reverse_graph,
    Agent.INCREASE: increase_graph,
    Agent.DIVERSIFY: diversify_graph,
}
_MIN_DIFFICULTY_CHANGE = 0.002
_FINAL_ANSWER_LINE = re.compile(r"\s*(?:####|The answer is) \S+\s*$")
_DECODER = msgspec.json.Decoder(WordProblemGraph)


class WordProblemEngine:
    """Implements `ExactEngine` for word problems."""

    graph_type = GRAPH_TYPE

    def read_seed(self, seed: Problem) -> Problem:
        """Return `seed` without calculator annotations, and with a graph if its solution re-executes to its answer.

        The graph is always derived from the statement and the solution. A graph that `seed` already has is discarded.
        """
        if seed.solution is None:
            return replace(seed, graph=None)
        statement = " ".join(seed.statement.replace("’", "'").split())
        seed_text = SeedText(statement, _FINAL_ANSWER_LINE.sub("", seed.solution.replace("’", "'")))
        seed = replace(seed, solution=strip_annotations(seed.solution), graph=None)
        if seed_text.trace is None or seed_text.trace.answer != parse_answer(seed.answer):
            return seed
        if not is_solved_by_arithmetic(seed_text):
            return seed
        graph = WordProblemGraph(seed_text)
        subject = Subject.PREALGEBRA if seed.subject is Subject.OTHER else seed.subject
        seed = replace(seed, graph=graph.to_json(), subject=subject, skills=seed.skills or graph.list_skills())
        if seed.difficulty is not None:
            return seed
        estimate = graph.estimate_difficulty()
        return seed.with_difficulty(estimate if seed.level is None else seed.level - 1 + min(1, estimate))

    def rewrite_problem(
        self,
        agent: str,
        parent: Problem,
        rng: random.Random,
        subject: Subject | None = None,
        difficulty: float | None = None,
    ) -> Problem | None:
        """Return a child of `parent`, whose graph must come from this engine, or None if no safe rewrite exists.

        The same `rng` state gives the same child. `difficulty` is the target of `reduce` and `increase`.
        `subject` is ignored, because this engine cannot write in another subject.
        """
        if parent.graph is None or agent not in _REWRITES:
            return None
        graph = _DECODER.decode(parent.graph)
        if graph.is_seed and graph.seed_text and not is_solved_by_arithmetic(graph.seed_text):
            return None  # a stored graph may predate this check
        parent_estimate = graph.estimate_difficulty()
        parent_difficulty = parent.difficulty or parent_estimate
        target_estimate = difficulty and difficulty - parent_difficulty + parent_estimate
        for child, strategy in _REWRITES[agent](graph, rng, target_estimate):
            if isinstance(child.tree, Leaf):
                continue  # with no operation, the statement would contain its own answer
            child_difficulty = _compute_child_difficulty(agent, parent_difficulty, parent_estimate, child)
            if child_difficulty is None:
                continue
            text = render_problem(child)
            if text and text.statement != parent.statement:
                return parent.create_child(
                    agent,
                    Engine.EXACT,
                    text.statement,
                    text.answer,
                    solution=text.solution,
                    evidence=Evidence.DERIVED if child.seed_text else Evidence.CONSTRUCTED,
                    graph=child.to_json(),
                    strategy=str(strategy),
                    subject=parent.subject if child.seed_text else Subject.PREALGEBRA,
                    skills=child.list_skills(),
                    source="exact",
                ).with_difficulty(child_difficulty)
        return None


def _compute_child_difficulty(
    agent: str, parent_difficulty: float, parent_estimate: float, child: WordProblemGraph
) -> float | None:
    """Return the difficulty of `child`, or None if it does not move in the direction of `agent`.

    `parent_difficulty` is the stored rating, which can differ from `parent_estimate`, the estimate from the graph.
    """
    if agent in (Agent.REVERSE, Agent.DIVERSIFY):
        return parent_difficulty
    estimate = child.estimate_difficulty()
    if agent == Agent.INCREASE:
        is_harder = estimate > parent_estimate + _MIN_DIFFICULTY_CHANGE
        return max(estimate, parent_difficulty + estimate - parent_estimate) if is_harder else None
    is_easier = estimate < parent_estimate - _MIN_DIFFICULTY_CHANGE
    return min(estimate, parent_difficulty * estimate / parent_estimate) if is_easier else None
