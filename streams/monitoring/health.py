"""Reads and describes the model server failures that workers report on the `health` topic."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress

from kafka import OffsetSpec

from ...infra.kafka.cluster import Cluster
from ...schemas.events import HealthReport, InvalidEventError, ServerStatus, decode_event
from ...schemas.topics import Topic

_MAX_RECORDS_PER_READ = 1000


class HealthReader:
    """Keeps the newest report of each worker."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._next_offset = 0
        self._failures_by_worker: dict[str, tuple[ServerStatus, ...]] = {}

    def read_failures(self, worker_ids: Collection[str]) -> list[ServerStatus]:
        """Return the distinct failures in the newest reports of the workers in `worker_ids`. Blocks."""
        if not worker_ids:
            return []
        (partition,) = self._cluster.get_partitions(Topic.HEALTH)
        end = self._cluster.fetch_offsets([partition], OffsetSpec.LATEST)[partition]
        start = max(self._next_offset, end - _MAX_RECORDS_PER_READ)
        for record in self._cluster.read_records([(Topic.HEALTH, 0, start, end)]):
            with suppress(InvalidEventError):
                report = decode_event(record.value or b"", HealthReport)
                self._failures_by_worker[report.worker] = report.failures
        self._next_offset = end
        failures = (failure for worker in sorted(worker_ids) for failure in self._failures_by_worker.get(worker, ()))
        return list(dict.fromkeys(failures))


def get_blocked_stages(statuses: Iterable[ServerStatus]) -> set[str]:
    """Return the stages that call a role whose servers are all down."""
    return {status.stage for status in statuses if status.blocking}


def describe_failures(statuses: Iterable[ServerStatus]) -> str:
    """Return one sentence for each server that is down, with its roles, stages and error, or "" if none is down."""
    failures_by_server: dict[str, list[ServerStatus]] = defaultdict(list)
    for status in statuses:
        if status.error:
            failures_by_server[status.server].append(status)
    sentences = []
    for failures in failures_by_server.values():
        roles = ", ".join(dict.fromkeys(failure.role for failure in failures))
        stages = ", ".join(dict.fromkeys(failure.stage for failure in failures))
        effect = "blocks" if get_blocked_stages(failures) else "slows"
        sentences.append(f"A model server ({roles}) is down, which {effect} {stages}: {failures[0].error}.")
    return " ".join(sentences)
