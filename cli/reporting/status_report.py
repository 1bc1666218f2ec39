"""The text of `funicular status`. Functions named `format_*` return the lines of one section."""

from collections import Counter
from collections.abc import Iterable, Mapping

from ...schemas.events import ServerStatus
from ...schemas.outcomes import Usage
from ...schemas.problem import Agent
from ...schemas.statistics import PipelineStatistics
from ...streams.monitoring.dead_letter_causes import MAX_SAMPLED_DEAD_LETTERS, DeadLetterCause
from ...streams.monitoring.health import describe_failures, get_blocked_stages
from ...streams.monitoring.status import FactoryStatus, PartitionLag, StageLag, StageState
from ...streams.stage_spec import Trait
from ...streams.topology import SEED_READER, SEED_STAGE, STAGES
from .formatting import format_duration, format_quantity, format_table
from .run_records import RunRecord

_LAG_HEADINGS = ("stage", "state", "workers", "lag", "oldest", "events/s", "drains in")
_USAGE_HEADINGS = ("role", "stage", "calls", "prompt", "completion", "cost")


def describe_status(status: FactoryStatus, run_failure: RunRecord | None = None, disk_error: str | None = None) -> str:
    """Return one line with the factory's state, the unavailable model servers and the last run failure."""
    if disk_error:  # it is also the cause of the run failure
        return f"{status.state.capitalize()}: {disk_error}."
    return f"{describe_state(status)} {describe_errors(status.server_failures, run_failure)}".strip()


def describe_errors(server_failures: Iterable[ServerStatus], run_failure: RunRecord | None) -> str:
    return f"{describe_failures(server_failures)} {_describe_run_failure(run_failure)}".strip()


def describe_state(status: FactoryStatus) -> str:
    """Return the text for `status.state`, with the bottleneck or the cause of a stall."""
    workers = format_quantity(status.workers, "worker")
    if status.state == StageState.STOPPED:
        total_lag = sum(stage.lag for stage in status.stages)
        backlog_note = f" The next run will process {format_quantity(total_lag, 'event')}." if total_lag else ""
        return f"Stopped: no worker is running.{backlog_note}"
    if status.state == StageState.STALLED:
        blocked_stages = get_blocked_stages(status.server_failures)
        causes = [_describe_stall(stage) for stage in status.stuck_stages if stage.stage not in blocked_stages]
        return f"Stalled: {'; '.join(causes) or 'waiting for a model server'}."
    if status.state == StageState.IDLE:
        return f"Idle: {workers}, and no event in flight."
    bottleneck = next((stage for stage in status.stages if stage.stage == status.bottleneck), None)
    if bottleneck is None:
        return f"Working: {workers}, and no bottleneck."
    return f"Working: {workers}. The bottleneck is {bottleneck.stage}, with {_describe_backlog(bottleneck)}."


def format_lag(status: FactoryStatus, show_all_partitions: bool) -> list[str]:
    """Return the lag table. Omit a teacher stage or the feed if it has no worker and has never had an event."""
    optional_stages = {spec.name for spec in STAGES if spec.traits & (Trait.TEACHER | Trait.SERVES_TRAINER)}
    rows = []
    for stage in status.stages:
        is_used = stage.workers or any(partition.end for partition in stage.partitions)
        if stage.stage in optional_stages and not is_used:
            continue
        rows.append((stage.stage, stage.state, f"{stage.workers}", *_format_lag_cells(stage)))
        is_healthy = stage.state == StageState.WORKING and stage.stage != status.bottleneck
        show_lagging_partitions = len(stage.partitions) > 1 and not is_healthy
        rows += [
            (f"  {partition.topic}[{partition.partition}]", "", "", *_format_lag_cells(partition))
            for partition in stage.partitions
            if show_all_partitions or (show_lagging_partitions and partition.lag)
        ]
    return format_table(_LAG_HEADINGS, rows)


def format_funnel(statistics: PipelineStatistics) -> list[str]:
    """Return the counts of requested, rejected and stored problems, and of tokens."""
    rejected_count = sum(statistics.rejected.values())
    stored_count = statistics.seed_count + statistics.generated_count
    rows_by_agent = {agent: count for agent, count in statistics.agents.items() if agent != Agent.SEED}
    tokens_by_role = Counter[str]()
    for entry in statistics.usage:
        tokens_by_role[entry.role] += entry.tokens
    seed_note = (
        f"{statistics.unread_seeds:,} with no steps that the exact engine can parse" if statistics.unread_seeds else ""
    )
    cost_note = f"; cost {statistics.cost:,.2f}" if statistics.cost else ""
    matching_rows = (
        [("in the order", statistics.matching, "")] if statistics.matching != statistics.generated_count else []
    )
    rows = [
        ("requested", stored_count + rejected_count, ""),
        ("rejected", rejected_count, _describe_counts(statistics.rejected)),
        ("seeds", statistics.seed_count, seed_note),
        ("generated", statistics.generated_count, _describe_counts(rows_by_agent)),
        *matching_rows,
        ("diagnosed", stored_count, _describe_counts(statistics.routes)),
        ("attempts", statistics.attempts, f"{statistics.truncated_share:.1%} truncated"),
        ("tokens", statistics.tokens, _describe_counts(tokens_by_role) + cost_note),
    ]
    return [f"  {label:<13}{count:>12,}  {note}".rstrip() for label, count, note in rows]


def format_usage(usage: Iterable[Usage]) -> list[str]:
    rows = [
        (
            entry.role,
            entry.stage,
            f"{entry.calls:,}",
            f"{entry.prompt_tokens:,}",
            f"{entry.completion_tokens:,}",
            f"{entry.cost:,.2f}",
        )
        for entry in sorted(usage, key=lambda entry: (entry.role, entry.stage))
    ]
    return format_table(_USAGE_HEADINGS, rows) if rows else ["  none yet"]


def format_dead_letters(dead_letter_count: int, causes: Iterable[DeadLetterCause]) -> list[str]:
    if not dead_letter_count:
        return ["  none"]
    is_sampled = dead_letter_count > MAX_SAMPLED_DEAD_LETTERS
    scope = f" among the newest {MAX_SAMPLED_DEAD_LETTERS:,}" if is_sampled else ""
    # An error can quote an event, so `!r` escapes its control characters.
    return [
        f"  {dead_letter_count:,}, which `funicular retry` replays. The most frequent errors{scope} are:",
        *(f"  {cause.count:>6,}  {cause.stage}: {cause.error!r}" for cause in causes),
    ]


def format_ability(abilities: Mapping[str, Mapping[str, float]]) -> list[str]:
    """Return a table of the last two checkpoints in `abilities`, which maps checkpoint and subject to an ability."""
    if not abilities:
        return ["  too few rows for an estimate"]
    checkpoints = list(abilities)[::-1][:2]
    columns = [abilities[checkpoint] for checkpoint in checkpoints]
    rows = [
        (subject, *(f"{column[subject]:.2f}" if subject in column else "" for column in columns))
        for subject in sorted({subject for column in columns for subject in column})
    ]
    return format_table(("subject", *checkpoints), rows, text_column_count=1)


def _describe_run_failure(failure: RunRecord | None) -> str:
    if failure is None:
        return ""
    timestamp = f"{failure.at:%Y-%m-%d %H:%M:%S} UTC"
    if failure.error is None:
        return f"The run that started at {timestamp} recorded no exit: it was killed, or is still starting or stopping."
    return f"A run failed at {timestamp}: {failure.error.removesuffix('.')}."


def _describe_stall(stage: StageLag) -> str:
    backlog = _describe_backlog(stage)
    if stage.state == StageState.STALLED:
        return f"{stage.stage} is making no progress, with {backlog} (see its workers' logs)"
    stage_to_start = SEED_STAGE.name if stage.stage == SEED_READER else stage.stage
    return f"{stage.stage} has no worker, with {backlog} (start one with `funicular run --stages {stage_to_start}`)"


def _describe_backlog(stage: StageLag) -> str:
    return f"{format_quantity(stage.lag, 'event')} up to {format_duration(stage.oldest_s)} old"


def _describe_counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in Counter(counts).most_common())


def _format_lag_cells(lag: StageLag | PartitionLag) -> tuple[str, ...]:
    rate = f"{lag.rate:,.1f}" if lag.rate else ""
    return f"{lag.lag:,}", format_duration(lag.oldest_s), rate, format_duration(lag.drain_s)
