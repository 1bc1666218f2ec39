"""Creates word-problem seeds and their descendants."""

import json
import random
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from funicular.processors.agents.registry import BUILTIN_AGENTS
from funicular.processors.exact.word_problems import WordProblemEngine
from funicular.schemas.problem import Evidence, Problem

ENGINE = WordProblemEngine()
AGENTS = list(BUILTIN_AGENTS)
MAX_WALK_DEPTH = 12


class Rewrite(NamedTuple):
    """One request to the engine. `child` is None if the rewrite failed."""

    agent: str
    parent: Problem
    child: Problem | None


def create_seed(statement, answer, solution, **fields):
    return ENGINE.read_seed(Problem.create_seed(statement, str(answer), solution=solution, **fields))


@cache
def load_starter_seeds():
    lines = (files("funicular.infra") / "starter" / "word_problems.jsonl").read_text("utf-8").splitlines()
    return [create_seed(row["question"], row["answer"], row["solution"]) for row in map(json.loads, lines)]


def generate_children(agent, parent, request_count=40, difficulty=None):
    """Request `request_count` rewrites of `parent`, each with a different random seed, and return the children."""
    rngs = map(random.Random, range(request_count))
    return [child for rng in rngs if (child := ENGINE.rewrite_problem(agent, parent, rng, difficulty=difficulty))]


@cache
def run_random_walks():
    """Apply random agents to each starter seed until `MAX_WALK_DEPTH`, six times, and return every rewrite."""
    rng, rewrites = random.Random(0), []
    for problem in load_starter_seeds() * 6:
        for _ in range(100 * MAX_WALK_DEPTH):
            agent = rng.choice(AGENTS)
            child = ENGINE.rewrite_problem(agent, problem, rng)
            rewrites.append(Rewrite(agent, problem, child))
            problem = child or problem
            if problem.depth == MAX_WALK_DEPTH:
                break
        assert problem.depth == MAX_WALK_DEPTH, f"no agent can rewrite {problem.statement!r}"
    return rewrites


def get_descendants():
    return [rewrite.child for rewrite in run_random_walks() if rewrite.child]


def select_constructed(problems):
    """Return the problems that are rendered from templates alone, with no seed text."""
    return [problem for problem in problems if problem.evidence is Evidence.CONSTRUCTED]
