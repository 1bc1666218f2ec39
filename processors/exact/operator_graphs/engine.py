"""Conversion between problems and operator graphs. Answers are computed from the graph, so they are correct."""

from random import Random
from typing import Any

from msgspec.structs import replace

from ....schemas.problem import Engine, Evidence, Problem, Subject
from ....schemas.text import compute_problem_id
from .encoding import GRAPH_TYPE, decode_graph, encode_graph
from .graph import walk_nodes
from .inversion import Graph
from .rendering import render_problem
from .rewrites import REWRITES_BY_AGENT, Target
from .sampling import sample_problem
from .subjects import OPERATORS

SUBJECTS = tuple(subject for subject in Subject if any(operator.subject is subject for operator in OPERATORS.values()))
MIN_DIFFICULTY = 0.05


class OperatorGraphEngine:
    """The `ExactEngine` for problems whose `graph` is a tree of operators."""

    graph_type: str = GRAPH_TYPE

    def read_seed(self, seed: Problem) -> Problem:
        """Return `seed` with the subject, skills and difficulty of its graph.

        The graph is removed unless it renders to the statement and the answer of `seed`.
        """
        if graph_and_seed := decode_graph(seed.graph):
            graph, wording_seed = graph_and_seed
            rendered_problem = render_problem(graph, wording_seed)
            has_same_statement = compute_problem_id(rendered_problem.statement) == compute_problem_id(seed.statement)
            if has_same_statement and rendered_problem.answer == seed.answer:
                seed = replace(seed, graph=encode_graph(graph, wording_seed), **_get_subject_and_skills(graph))
                return seed.with_difficulty(graph.difficulty)
        return replace(seed, graph=None)

    def rewrite_problem(
        self, agent: str, parent: Problem, rng: Random, subject: Subject | None = None, difficulty: float | None = None
    ) -> Problem | None:
        """Return a child of `parent`, as close to `subject` and `difficulty` as the direction of `agent` allows.

        Return None if `parent` has no valid graph or `agent` has no rewrite of it.
        """
        rewrite_graph, graph_and_seed = REWRITES_BY_AGENT.get(agent), decode_graph(parent.graph)
        if rewrite_graph is None or graph_and_seed is None:
            return None
        parent_graph, _ = graph_and_seed
        target = Target(subject if subject in SUBJECTS else None, difficulty and max(difficulty, MIN_DIFFICULTY))
        rewrite = rewrite_graph(parent_graph, rng, target)
        if rewrite is None:
            return None
        fields = _build_problem_fields(rewrite.graph, rng)
        child = parent.create_child(agent, Engine.EXACT, strategy=str(rewrite.strategy), **fields)
        return replace(child, evidence=Evidence.CONSTRUCTED).with_difficulty(rewrite.graph.difficulty)


def compose(subject: Subject, difficulty: float, rng: Random) -> Problem:
    """Return a random seed problem near `difficulty`. A `subject` outside `SUBJECTS` is replaced by a random one."""
    subject = subject if subject in SUBJECTS else rng.choice(SUBJECTS)
    graph = Graph(sample_problem(subject, max(difficulty, MIN_DIFFICULTY), rng))
    seed = Problem.create_seed(**_build_problem_fields(graph, rng))
    return replace(seed, evidence=Evidence.CONSTRUCTED).with_difficulty(graph.difficulty)


def _build_problem_fields(graph: Graph, rng: Random) -> dict[str, Any]:
    wording_seed = rng.getrandbits(32)
    return {
        **render_problem(graph, wording_seed)._asdict(),
        **_get_subject_and_skills(graph),
        "graph": encode_graph(graph, wording_seed),
        "source": "exact",
    }


def _get_subject_and_skills(graph: Graph) -> dict[str, Any]:
    skills = tuple(node.operator.name for _, node in walk_nodes(graph.root))
    return {"subject": graph.root.operator.subject, "skills": skills}
