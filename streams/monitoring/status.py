"""The status of a factory: lag by stage and partition, and whether that lag is a normal backlog or a stall.

The field names of these structs are the keys of `funicular status --json`.
"""

from collections.abc import Mapping, Sequence
from enum import StrEnum

from msgspec import Struct

from ...schemas.events import ServerStatus
from ...schemas.settings import Settings
from ...schemas.topics import Topic
from ..runtime.worker_id import get_earliest_start_time
from ..topology import FEED_STAGE, SEED_READER, SEED_STAGE, STAGES_BY_NAME
from .health import get_blocked_stages

_TIMEOUTS_PER_CALL = 4  # `timeout_s` limits only silence, so a healthy model call can last longer
_JOIN_GRACE_PERIOD_S = 30  # workers that are started together do not join their groups at the same time
_MIN_BOTTLENECK_WAIT_S = 3  # the commit intervals alone delay an event by about this much


class StageState(StrEnum):
    IDLE = "idle"
    WORKING = "working"
    HELD = "held"  # an intentional backlog: seeds, problems for the trainer, or events for an unconfigured teacher
    STOPPED = "stopped"  # no stage has a worker
    UNATTENDED = "unattended"  # other stages run, and this one has lag and no worker
    STALLED = "stalled"


class PartitionLag(Struct, frozen=True, kw_only=True):
    topic: Topic
    partition: int
    committed: int
    end: int
    lag: int
    oldest_s: float | None  # the age of the oldest uncommitted event
    rate: float | None  # events committed per second; None at the first poll
    drain_s: float | None  # the time to process the lag at that rate, if no more events arrive


class StageLag(Struct, frozen=True, kw_only=True):
    stage: str
    state: StageState
    workers: int
    lag: int
    oldest_s: float | None
    rate: float | None
    drain_s: float | None
    partitions: list[PartitionLag]

    @property
    def is_stuck(self) -> bool:
        return self.state in (StageState.STALLED, StageState.UNATTENDED)


class FactoryStatus(Struct, frozen=True, kw_only=True):
    """A snapshot of the lag and state of all stages."""

    state: StageState  # stopped, stalled, working or idle
    workers: int
    bottleneck: str | None  # a stuck stage, or else the stage at which events have waited longest
    dead: int  # the number of dead letters that have not been replayed
    stages: list[StageLag]
    server_failures: list[ServerStatus]

    @property
    def stuck_stages(self) -> list[StageLag]:
        return [stage for stage in self.stages if stage.is_stuck]


def assess_status(
    partitions_by_stage: Mapping[str, list[PartitionLag]],
    worker_ids_by_stage: Mapping[str, list[str]],
    dead_letter_count: int,
    settings: Settings,
    now: float,
    server_failures: Sequence[ServerStatus] = (),
) -> FactoryStatus:
    """Classify each stage, and find the bottleneck. Time during which no worker ran does not count as waiting."""
    all_worker_ids = {worker_id for worker_ids in worker_ids_by_stage.values() for worker_id in worker_ids}
    blocked_stages = get_blocked_stages(server_failures)
    stages, bottleneck_scores = [], {}
    for name, partitions in partitions_by_stage.items():
        worker_ids = worker_ids_by_stage[SEED_STAGE.name if name == SEED_READER else name]
        uptime_s = now - (get_earliest_start_time(worker_ids or all_worker_ids) or 0)
        if name in blocked_stages:
            state = StageState.STALLED
        elif all_worker_ids:
            state = _classify_stage(name, partitions, bool(worker_ids), uptime_s, settings)
        else:
            state = StageState.STOPPED
        stages.append(stage := _aggregate_partitions(name, state, len(worker_ids), partitions))
        wait_s = round(min(stage.oldest_s or 0, uptime_s))
        if stage.is_stuck or (
            state == StageState.WORKING and name != FEED_STAGE.name and wait_s > _MIN_BOTTLENECK_WAIT_S
        ):
            bottleneck_scores[name] = (stage.is_stuck, wait_s, stage.lag)
    return FactoryStatus(
        state=_classify_factory(stages),
        workers=len(all_worker_ids),
        bottleneck=max(bottleneck_scores, key=bottleneck_scores.__getitem__, default=None),
        dead=dead_letter_count,
        stages=stages,
        server_failures=list(server_failures),
    )


def _classify_stage(
    name: str, partitions: list[PartitionLag], has_worker: bool, uptime_s: float, settings: Settings
) -> StageState:
    if not any(partition.lag for partition in partitions):
        return StageState.IDLE
    if has_worker and name == SEED_READER:
        return StageState.HELD
    stage = SEED_STAGE if name == SEED_READER else STAGES_BY_NAME[name]
    if has_worker and stage.held_topics:
        partitions = [partition for partition in partitions if partition.topic not in stage.held_topics]
        if not any(partition.lag for partition in partitions):
            return StageState.HELD
    stalled_s = min(
        uptime_s, max((partition.oldest_s or 0 for partition in partitions if not partition.rate), default=0)
    )
    if has_worker:
        role_timeout_s = max((settings.resolve_role(role).timeout_s for role in stage.roles), default=0)
        model_timeout_s = _TIMEOUTS_PER_CALL * role_timeout_s + (settings.feed.lease_s if stage.held_topics else 0)
        return StageState.STALLED if stalled_s > settings.monitoring.stall_s + model_timeout_s else StageState.WORKING
    if not stage.is_enabled(settings):
        return StageState.HELD
    grace_period_s = min(_JOIN_GRACE_PERIOD_S, settings.monitoring.stall_s)
    return StageState.UNATTENDED if stalled_s > grace_period_s else StageState.WORKING


def _aggregate_partitions(name: str, state: StageState, worker_count: int, partitions: list[PartitionLag]) -> StageLag:
    lag = sum(partition.lag for partition in partitions)
    rates = [partition.rate for partition in partitions if partition.rate is not None]
    return StageLag(
        stage=name,
        state=state,
        workers=worker_count,
        lag=lag,
        oldest_s=max((partition.oldest_s for partition in partitions if partition.oldest_s is not None), default=None),
        rate=sum(rates) if rates else None,
        drain_s=lag / sum(rates) if lag and sum(rates) else None,
        partitions=partitions,
    )


def _classify_factory(stages: list[StageLag]) -> StageState:
    if any(stage.is_stuck for stage in stages):
        return StageState.STALLED
    states = {stage.state for stage in stages}
    return next((state for state in (StageState.STOPPED, StageState.WORKING) if state in states), StageState.IDLE)
