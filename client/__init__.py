"""The feed client and reward functions for a user's trainer. The `funicular-client` wheel holds this package."""

from .feed_client import FeedClient, FeedProblem, FeedRequestError, Rollout
from .rewards import compute_score, reward

__all__ = ["FeedClient", "FeedProblem", "FeedRequestError", "Rollout", "compute_score", "reward"]
