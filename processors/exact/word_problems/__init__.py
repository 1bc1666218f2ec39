"""The exact engine for word problems whose seeds have worked arithmetic."""

from .engine import WordProblemEngine

__all__ = ["WordProblemEngine"]
