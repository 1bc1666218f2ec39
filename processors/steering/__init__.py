"""The logic of the STEER stage: which children to request, and how many requests to keep in flight."""

from .request_planner import MAX_CONSECUTIVE_FAILURES, RequestPlanner

__all__ = ["MAX_CONSECUTIVE_FAILURES", "RequestPlanner"]
