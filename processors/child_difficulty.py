"""The difficulty of a child that no ranker has rated."""

from ..schemas.agents import Direction
from ..schemas.problem import Problem

_DIFFICULTY_FACTORS = {Direction.EASIER: 0.9, Direction.SAME: 1.0, Direction.HARDER: 1.1}


def estimate_child_difficulty(child: Problem, parent: Problem, direction: Direction) -> Problem:
    """Return `child` with the difficulty of `parent` scaled for `direction`, or unchanged if `parent` is unrated."""
    return (
        child
        if parent.difficulty is None
        else child.with_difficulty(parent.difficulty * _DIFFICULTY_FACTORS[direction])
    )
