"""The feed's selection policy: which problems to serve to an RL trainer next."""

from .policy import FeedPolicy

__all__ = ["FeedPolicy"]
