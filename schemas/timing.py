"""Durations that a worker applies and that `estimate` simulates."""

COMMIT_INTERVAL_S = 1.0  # between the sink's commits
DRAIN_TIMEOUT_S = 30  # for the work in flight when a worker stops
