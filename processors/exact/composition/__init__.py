"""Composition: a chain of problems, in which a given of each one is written in terms of the previous answer."""

from .pool import ComponentPool
from .rewrite import COMPOSE_STRATEGY, can_compose, compose_problems

__all__ = ["COMPOSE_STRATEGY", "ComponentPool", "can_compose", "compose_problems"]
