"""Assigns each problem to a bucket of problems that are expected to give similar rewards."""

import math
from enum import IntEnum
from typing import NamedTuple

from ...schemas.problem import Agent, Problem
from ..curriculum.rating import estimate_difficulty
from ..exact.tasks.protocol import MAX_COMPLEXITY

LEVEL_COUNT = MAX_COMPLEXITY + 1

_MIN_DIFFICULTY = 0.01
_LEVELS_PER_DOUBLING = 2  # of the difficulty of a problem with no task
_HINT_VARIANT_COUNT = 4
_MAX_HARD_PASS_RATE = 0.2


class Outcome(IntEnum):
    """The result of a problem's latest group of rollouts."""

    NEW = 0  # it has had no group
    FAILED = 1
    HARD = 2
    BALANCED = 3
    EASY = 4
    PASSED = 5


class BucketKey(NamedTuple):
    source: str  # the task, or else the subject
    is_task: bool
    level: int  # the complexity, or else the difficulty on a logarithmic scale; below `LEVEL_COUNT`
    variant: int  # separates hinted and reversed problems from others of the same level
    outcome: Outcome


def compute_bucket_key(problem: Problem) -> BucketKey:
    """Return the key of the bucket that holds `problem` until its first group."""
    if problem.task is not None:
        level = min(MAX_COMPLEXITY, problem.complexity or 0)
        return BucketKey(problem.task, True, level, int(problem.agent == Agent.REVERSE), Outcome.NEW)
    level = int(_LEVELS_PER_DOUBLING * math.log2(max(1, estimate_difficulty(problem) / _MIN_DIFFICULTY)))
    variant = math.ceil(_HINT_VARIANT_COUNT * (problem.hint_fraction or 0))
    return BucketKey(problem.subject, False, level, variant, Outcome.NEW)


def classify_outcome(pass_rate: float) -> Outcome:
    if pass_rate <= _MAX_HARD_PASS_RATE:
        return Outcome.HARD if pass_rate > 0 else Outcome.FAILED
    if 1 - pass_rate <= _MAX_HARD_PASS_RATE:
        return Outcome.EASY if pass_rate < 1 else Outcome.PASSED
    return Outcome.BALANCED
