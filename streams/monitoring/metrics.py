"""The Prometheus metrics of a worker."""

from collections.abc import Iterator, Mapping, Sequence

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from ...infra.lake.disk_history import Store
from ...schemas.events import ServerStatus
from ...schemas.settings import Settings
from ...schemas.statistics import PipelineStatistics
from ..runtime.stage_runner import StageRunner
from .disk_usage import DiskUsage
from .status import FactoryStatus, StageState

type Samples = Mapping[tuple[str, ...], float]  # by label values


def build_readiness_metric(is_ready: bool) -> Metric:
    help_text = "Whether this worker has joined its stages and can reach Kafka and its models"
    return _build_metric("ready", help_text, "", {(): is_ready})


def collect_worker_metrics(runners: Sequence[StageRunner], server_statuses: Sequence[ServerStatus]) -> Iterator[Metric]:
    """Yield the metrics of this process, which queries sum over workers."""
    event_counts, in_flight_counts, concurrency_limits = {}, {}, {}
    for runner in runners:
        stage = runner.stage.name
        event_counts[stage, "done"] = runner.finished_count - runner.dead_letter_count
        event_counts[stage, "dead"] = runner.dead_letter_count
        in_flight_counts[(stage,)] = runner.in_flight_count
        concurrency_limits[(stage,)] = runner.concurrency
    servers = {
        (status.stage, status.role, status.server, status.error or ""): status.error is None
        for status in server_statuses
    }
    yield _build_metric("model_server_up", "Whether this worker can use a server", "stage role server error", servers)
    yield _build_metric("events", "Events finished by this worker", "stage outcome", event_counts, CounterMetricFamily)
    yield _build_metric("busy_events", "Events in flight in this worker", "stage", in_flight_counts)
    yield _build_metric("concurrency", "Limit on the events in flight in this worker", "stage", concurrency_limits)


def collect_status_metrics(status: FactoryStatus) -> Iterator[Metric]:
    """Yield the lag and state of all stages. Every worker reports the same values."""
    lags = {
        (stage.stage, partition.topic, str(partition.partition)): partition.lag
        for stage in status.stages
        for partition in stage.partitions
    }
    ages = {(stage.stage,): stage.oldest_s or 0 for stage in status.stages}
    states = {(stage.stage, state): stage.state == state for stage in status.stages for state in StageState}
    worker_counts = {(stage.stage,): stage.workers for stage in status.stages}
    yield _build_metric("lag_events", "Uncommitted events of a stage", "stage topic partition", lags)
    yield _build_metric("oldest_event_age_seconds", "Age of a stage's oldest uncommitted event", "stage", ages)
    yield _build_metric("stage_state", "1 for the current state of a stage", "stage state", states)
    yield _build_metric("stage_workers", "Workers in a stage's group, including standbys", "stage", worker_counts)
    yield _build_metric("dead_letters", "Dead letters that have not been replayed", "", {(): status.dead})


def collect_statistics_metrics(statistics: PipelineStatistics, settings: Settings) -> Iterator[Metric]:
    """Yield the factory's lifetime totals. They are gauges, since a withdrawal can lower any of them."""
    token_counts, costs = {}, {}
    for usage in statistics.usage:
        token_counts[usage.stage, usage.role, "prompt"] = usage.prompt_tokens
        token_counts[usage.stage, usage.role, "completion"] = usage.completion_tokens
        costs[usage.stage, usage.role] = usage.cost
    totals_and_limits = {
        "rows": (statistics.matching, settings.rows),
        "tokens": (statistics.tokens, settings.max_tokens),
        "cost": (statistics.cost, settings.max_cost),
    }
    ratios = {(name,): total / limit for name, (total, limit) in totals_and_limits.items() if limit is not None}
    yield _build_metric("rows", "Rows in the problems table, including seeds", "agent", _to_samples(statistics.agents))
    yield _build_metric("routed_rows", "Rows by their first diagnosis", "route", _to_samples(statistics.routes))
    yield _build_metric("ordered_rows", "Generated rows that match the order", "", {(): statistics.matching})
    yield _build_metric("attempts", "Rows in the attempts table", "", {(): statistics.attempts})
    yield _build_metric("truncated_attempts", "Attempts that reached the token limit", "", {(): statistics.truncated})
    yield _build_metric("rejects", "Rows in the rejects table", "reason", _to_samples(statistics.rejected))
    yield _build_metric("tokens", "Tokens spent on rows and rejects", "stage role kind", token_counts)
    yield _build_metric("cost", "Cost of the tokens spent on rows and rejects", "stage role", costs)
    yield _build_metric("limit_used_ratio", "Used fraction of each limit that is set", "limit", ratios)


def collect_disk_metrics(usage_by_store: Mapping[Store, DiskUsage]) -> Iterator[Metric]:
    """Yield the disk use that the worker with the active sink last measured. Unknown values are omitted."""
    for field_name, help_text in (("used_bytes", "Disk use of a store"), ("free_bytes", "Free space of a store")):
        values = {(store.value,): getattr(usage, field_name) for store, usage in usage_by_store.items()}
        samples = {labels: value for labels, value in values.items() if value is not None}
        yield _build_metric(f"disk_{field_name}", help_text, "store", samples)


def _build_metric(
    name: str,
    help_text: str,
    label_names: str,
    samples: Samples,
    metric_type: type[CounterMetricFamily | GaugeMetricFamily] = GaugeMetricFamily,
) -> Metric:
    """Return the metric `funicular_<name>`. `label_names` is separated by spaces."""
    metric = metric_type(f"funicular_{name}", help_text, labels=label_names.split())
    for label_values, value in samples.items():
        metric.add_metric(label_values, value)
    return metric


def _to_samples(counts_by_label: Mapping[str, int]) -> Samples:
    return {(label_value,): count for label_value, count in counts_by_label.items()}
