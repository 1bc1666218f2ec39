"""The exact engines. Each represents a problem as a graph of computations, so its rewrites have correct answers."""

lazy from .driver import read_seed, rewrite_problem  # so that importing one task does not import every engine

__all__ = ["read_seed", "rewrite_problem"]
