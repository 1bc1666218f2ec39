"""Exactly-once writes of curated and rejected events to the lake.

A commit covers one table, so the tables are written in a fixed order with `problems` last, and rows that a table
already contains are skipped. After a crash between two commits, the replayed events fill in the remaining tables.
"""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from msgspec import Struct
from msgspec.structs import replace

from ...schemas.events import CuratedEvent, RejectedEvent
from ...schemas.outcomes import Rejection, RejectionReason
from ...schemas.problem import Problem
from ...schemas.revisions import build_origin, get_revision
from ...schemas.settings.pipeline import OrderSettings
from ...schemas.statistics import PipelineStatistics, RowAttributes, aggregate_usage
from ...schemas.tables import ProblemRow, QuarantineRow, RejectRow
from .client import Lake
from .queries.pass_rates import RETESTS_TRANSACTION_ID, PassRateIndex
from .queries.totals import read_statistics
from .rows import build_attempt_rows, build_diagnosis_row, build_problem_row
from .withdrawal import delete_rejected_problems

COMMITS_PER_COMPACTION = 200

_COMMIT_ORDER = ("attempts", "diagnoses", "rejects", "quarantine", "problems")
_WRITER_NAME = "funicular.sink"
_REVIEW_POLL_INTERVAL_S = 2
_ORPHANED_ATTEMPTS_SQL = """
SELECT DISTINCT diagnosis_id FROM attempts LEFT ANTI JOIN diagnoses ON diagnosis_id = diagnoses.id"""

type _RowsByTable = dict[str, list[Struct]]


@dataclass
class CommitResult:
    """The result of `LakeWriter.write_events`. `statistics` is cumulative over the whole lake."""

    statistics: PipelineStatistics
    # One entry per input event, including replays. A curated event that was not stored becomes a rejected event.
    committed_events: list[CuratedEvent | RejectedEvent] = field(default_factory=list)
    withdrawn_ids: set[str] = field(default_factory=set)  # withdrawn since the previous write


class LakeWriter:
    """A blocking writer that deduplicates events against in-memory indexes of the tables.

    The indexes hold hashes of the keys, to save memory. After an error they are invalid: create a new writer.
    """

    def __init__(self, lake: Lake, order: OrderSettings, min_attempts: int | None = None) -> None:
        self._lake = lake
        self._order = order
        # The tables are opened before the indexes are read, so a later commit by another sink fences this writer.
        self._tables = {name: lake.open_table(name) for name in _COMMIT_ORDER}
        self._uncompacted_file_counts = Counter({name: len(table.file_uris()) for name, table in self._tables.items()})
        self._reviews_version = lake.get_version("reviews")
        self._reviews_polled_at = time.monotonic()
        self._withdrawn_ids = delete_rejected_problems(lake)
        # `quarantine` is read twice, so that a row which is being moved in either direction is found.
        self._origin_by_problem = {
            hash(problem_id): hash(origin)
            for table_name in ("quarantine", "problems", "quarantine")
            for problem_id, origin in lake.read_values(table_name, ["id", "origin"])
        }
        self._max_attempt_counts = _read_max_attempt_counts(lake)
        self._pass_rates = PassRateIndex(lake, order, min_attempts)
        self._reject_id_hashes = {hash(reject_id) for (reject_id,) in lake.read_values("rejects", ["id"])}
        # A crash after the commit to `attempts` leaves attempts whose diagnosis is not stored yet.
        orphaned_attempts = lake.run_query(_ORPHANED_ATTEMPTS_SQL, "attempts", "diagnoses")
        self._partial_diagnosis_ids = set(orphaned_attempts["diagnosis_id"].to_pylist())
        self._statistics = read_statistics(lake, order)

    def write_events(
        self,
        events: list[CuratedEvent | RejectedEvent],
        get_exclusion_reason: Callable[[Problem], Rejection | None] = lambda _: None,
    ) -> CommitResult:
        """Commit `events`. A held-out problem goes to `quarantine`, and any other excluded problem to `rejects`."""
        withdrawn_ids = self._apply_new_reviews()
        result = CommitResult(self._statistics, withdrawn_ids=withdrawn_ids)
        now = datetime.now(UTC)
        rows: _RowsByTable = {name: [] for name in _COMMIT_ORDER}
        for event in events:
            if isinstance(event, RejectedEvent):
                self._add_rejected_event(event, rows, now)
            else:
                exclusion = get_exclusion_reason(event.problem)
                is_held_out = exclusion is not None and exclusion.reason == RejectionReason.HOLDOUT
                if rejection := (None if is_held_out else exclusion) or self._find_rejection(event.problem):
                    event = RejectedEvent.from_problem(event.problem, "sink", rejection, event.usage)
                    self._add_rejected_event(event, rows, now)
                else:
                    self._add_curated_event(event, rows, now, is_held_out)
                    if exclusion is not None:  # the steer stage treats a quarantined problem as a failed request
                        event = RejectedEvent.from_problem(event.problem, "sink", exclusion)
            result.committed_events.append(event)
        for name in _COMMIT_ORDER:
            self._lake.append_rows(self._tables[name], rows[name], writer=_WRITER_NAME)
            self._uncompacted_file_counts[name] += bool(rows[name])
        if not rows["problems"] and any(
            isinstance(event, CuratedEvent) and event.retest for event in result.committed_events
        ):
            # An export reads one version of `problems`, so a batch of only retests needs a version too.
            self._lake.commit_transaction(
                self._tables["problems"], RETESTS_TRANSACTION_ID, round(now.timestamp() * 1e6)
            )
        self._pass_rates.update_statistics(self._statistics)
        return result

    def needs_attempts(self, event: CuratedEvent) -> bool:
        """Return whether writing `event` can add rows to `attempts`."""
        diagnosis_id = self._get_new_diagnosis_id(event)
        return diagnosis_id is not None and diagnosis_id not in self._partial_diagnosis_ids

    def compact_tables(self) -> None:
        """Compact each table with `COMMITS_PER_COMPACTION` new files. May run concurrently with `write_events`."""
        for name in _COMMIT_ORDER:
            if self._uncompacted_file_counts[name] >= COMMITS_PER_COMPACTION:
                self._uncompacted_file_counts[name] = 0
                self._lake.compact_table(name)

    def _apply_new_reviews(self) -> set[str]:
        """Delete the problems that were rejected in review since the last poll, and return the newly withdrawn ids."""
        if time.monotonic() - self._reviews_polled_at < _REVIEW_POLL_INTERVAL_S:
            return set()
        self._reviews_polled_at = time.monotonic()
        reviews_version = self._lake.get_version("reviews")
        if reviews_version == self._reviews_version:
            return set()
        withdrawn_ids = delete_rejected_problems(self._lake)
        new_ids = withdrawn_ids - self._withdrawn_ids
        self._reviews_version, self._withdrawn_ids = reviews_version, withdrawn_ids
        if new_ids:
            reject_ids = self._lake.read_values("rejects", ["id"], f"reason = '{RejectionReason.WITHDRAWN}'")
            self._reject_id_hashes.update(hash(reject_id) for (reject_id,) in reject_ids)
            self._statistics = read_statistics(self._lake, self._order)
            self._pass_rates.invalidate()
        return new_ids

    def _find_rejection(self, problem: Problem) -> Rejection | None:
        """Return a rejection if `problem` is withdrawn or a duplicate, and otherwise None."""
        if not self._withdrawn_ids.isdisjoint(problem.lineage):
            return Rejection(RejectionReason.WITHDRAWN, "it or an ancestor was rejected in review")
        origin_hash = self._origin_by_problem.get(hash(problem.id))
        if origin_hash is None and hash(RejectRow.compute_id(problem.origin, problem)) in self._reject_id_hashes:
            return Rejection(RejectionReason.DUPLICATE, "an earlier delivery of it was rejected")
        if origin_hash not in (None, hash(problem.origin)):
            return Rejection(RejectionReason.DUPLICATE, "another request already stored the same statement")
        return None

    def _get_new_diagnosis_id(self, event: CuratedEvent) -> str | None:
        """Return the id of the row that `event` adds to `diagnoses`, or None if it adds none."""
        problem, diagnosis = event.problem, event.diagnosis
        if event.group:  # the sink has removed the ids of the rollouts that are already stored
            attempt_ids = sorted(event.group.attempt_ids)
            return build_origin(get_revision(problem.origin), problem.id, *attempt_ids) if attempt_ids else None
        previous_attempt_count = self._max_attempt_counts.get(hash((problem.id, diagnosis.checkpoint)))
        # A second diagnosis by the same checkpoint is stored only if it has more attempts, so replays add no rows.
        if previous_attempt_count is None:
            is_new, id_suffix = event.retest or hash(problem.id) not in self._origin_by_problem, ()
        else:
            is_new, id_suffix = event.retest and diagnosis.attempts > previous_attempt_count, (diagnosis.attempts,)
        if not is_new:
            return None
        return build_origin(get_revision(problem.origin), problem.id, diagnosis.checkpoint, *id_suffix)

    def _add_curated_event(self, event: CuratedEvent, rows: _RowsByTable, now: datetime, is_held_out: bool) -> None:
        problem, diagnosis = event.problem, event.diagnosis
        is_new_problem = hash(problem.id) not in self._origin_by_problem
        diagnosis_id = self._get_new_diagnosis_id(event)
        if (diagnosis_id or is_new_problem) and not is_held_out:
            self._pass_rates.add_diagnosis(problem, diagnosis, is_new_problem)
        if diagnosis_id:
            if not event.group:
                self._max_attempt_counts[hash((problem.id, diagnosis.checkpoint))] = diagnosis.attempts
            elif not is_new_problem:  # several groups can carry the usage of writing the problem
                event = replace(event, usage=())
            if diagnosis_id not in self._partial_diagnosis_ids:
                rows["attempts"] += build_attempt_rows(event, diagnosis_id, now)
                self._statistics.add_attempts(event.attempts)
            rows["diagnoses"].append(build_diagnosis_row(event, diagnosis_id, now))
            self._statistics.usage = aggregate_usage((*self._statistics.usage, *event.usage))
        if not is_new_problem:
            return
        self._origin_by_problem[hash(problem.id)] = hash(problem.origin)
        if is_held_out:
            rows["quarantine"].append(build_problem_row(event, now, QuarantineRow))
        else:
            row = build_problem_row(event, now, ProblemRow)
            rows["problems"].append(row)
            attributes = RowAttributes(
                row.agent, row.engine, row.subject, row.level, row.route, row.pass_rate, bool(row.graph)
            )
            self._statistics.add_rows(attributes, self._order.matches_row(attributes))

    def _add_rejected_event(self, event: RejectedEvent, rows: _RowsByTable, now: datetime) -> None:
        row = RejectRow.from_event(event, now)
        is_problem_stored = self._origin_by_problem.get(hash(row.problem_id)) == hash(row.origin)
        if hash(row.id) not in self._reject_id_hashes and not is_problem_stored:
            self._reject_id_hashes.add(hash(row.id))
            rows["rejects"].append(row)
            self._statistics.rejected[row.reason] = self._statistics.rejected.get(row.reason, 0) + 1
            self._statistics.usage = aggregate_usage((*self._statistics.usage, *row.usage))


def _read_max_attempt_counts(lake: Lake) -> dict[int, int]:
    """Return the largest stored attempt count for each `hash((problem_id, checkpoint))`."""
    max_counts: dict[int, int] = {}
    for problem_id, checkpoint, count in lake.read_values(
        "diagnoses", ["problem_id", "checkpoint", "attempts"], "step IS NULL"
    ):
        key = hash((problem_id, checkpoint))
        max_counts[key] = max(count, max_counts.get(key, 0))
    return max_counts
