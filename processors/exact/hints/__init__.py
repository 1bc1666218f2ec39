"""Hints: a problem followed by a prefix of its worked solution."""

from .rewrite import HINT_STRATEGY, can_hint, create_hinted_child, get_difficulty_factor, list_hints, write_hint

__all__ = ["HINT_STRATEGY", "can_hint", "create_hinted_child", "get_difficulty_factor", "list_hints", "write_hint"]
