"""The feed's Prometheus metrics. They count the work of this process, so queries sum them over workers."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram
from prometheus_client.core import Metric

from ...schemas.events import FeedLoad
from ...schemas.problem import Problem

_AGE_BUCKETS_S = (1, 3, 10, 30, 100, 300, 1000, 3000, 10_000, 100_000)
_DURATION_BUCKETS_S = (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100)
_FRONTIER_DECAY = 0.98  # per group of the task that has unequal rewards


class FeedMetrics:
    def __init__(self) -> None:
        options = {"namespace": "funicular_feed", "registry": (registry := CollectorRegistry())}
        self._registry = registry
        self._groups = Counter("groups", "Groups of rollouts, by their rewards", ["rewards"], **options)
        self._rollouts = Counter("rollouts", "Rollouts in those groups", **options)
        self._frontiers = Gauge(
            "task_frontier", "Complexity of recent groups with unequal rewards", ["task"], **options
        )
        self._ages = Histogram(
            "served_age_seconds",
            "Time from a problem's arrival or last group to its sample",
            ["problem"],
            buckets=_AGE_BUCKETS_S,
            **options,
        )
        self._buffer = Gauge("new_problems", "New problems in the buffer, and their target", ["state"], **options)
        self._requests = Histogram(
            "request_seconds", "Duration of HTTP requests", ["path", "status"], buckets=_DURATION_BUCKETS_S, **options
        )
        self._ages_by_novelty = {True: self._ages.labels("new"), False: self._ages.labels("stored")}
        self._frontier_sums: dict[str, tuple[float, float]] = {}  # weighted complexity, and weight

    def collect(self) -> Iterator[Metric]:
        return iter(self._registry.collect())

    def record_request(self, path: str, status: int, duration_s: float) -> None:
        self._requests.labels(path, status).observe(duration_s)

    def record_served_problem(self, age_s: float, is_new: bool) -> None:
        self._ages_by_novelty[is_new].observe(age_s)

    def record_load(self, load: FeedLoad) -> None:
        counts = {"waiting": load.waiting_count, "leased": load.leased_count, "target": load.target_count}
        for state, count in counts.items():
            self._buffer.labels(state).set(count)

    def record_group(self, problem: Problem, pass_rate: float | None, rollout_count: int) -> None:
        rewards = {None: "ungraded", 0: "all_failed", 1: "all_passed"}.get(pass_rate, "unequal")
        self._groups.labels(rewards).inc()
        self._rollouts.inc(rollout_count)
        is_rewritten = problem.hint_fraction is not None or problem.component_ids is not None
        if pass_rate and pass_rate < 1 and problem.task and problem.complexity is not None and not is_rewritten:
            weight = pass_rate * (1 - pass_rate)
            total, total_weight = (value * _FRONTIER_DECAY for value in self._frontier_sums.get(problem.task, (0, 0)))
            total, total_weight = total + weight * problem.complexity, total_weight + weight
            self._frontier_sums[problem.task] = total, total_weight
            self._frontiers.labels(problem.task).set(total / total_weight)

    def clear_gauges(self) -> None:
        """Call this when the `feed` stage stops being active in this worker."""
        self._frontiers.clear()
        self._buffer.clear()
        self._frontier_sums.clear()
