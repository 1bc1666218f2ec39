"""The exact engine that builds problems in seven subjects from typed operators."""

from .engine import SUBJECTS, OperatorGraphEngine, compose

__all__ = ["SUBJECTS", "OperatorGraphEngine", "compose"]
