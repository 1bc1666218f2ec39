"""The interface between the driver and an exact engine."""

from random import Random
from typing import Protocol

from ...schemas.problem import Problem, Subject


class ExactEngine(Protocol):
    """Reads and rewrites the problems of one graph type."""

    @property
    def graph_type(self) -> str:
        """The `type` field of the JSON objects that it stores in the `graph` column."""
        ...

    def read_seed(self, seed: Problem) -> Problem:
        """Return `seed` with a graph and a difficulty if the engine can represent it, and with no graph otherwise."""
        ...

    def rewrite_problem(
        self, agent: str, parent: Problem, rng: Random, subject: Subject | None = None, difficulty: float | None = None
    ) -> Problem | None:
        """Return a child of `parent`, or None if `agent` is not implemented or has no rewrite of `parent`.

        `subject` and `difficulty` are targets, which the child may miss. The same `rng` state gives the same child.
        """
        ...
