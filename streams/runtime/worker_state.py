"""The mutable state that the stages of one worker share."""

from dataclasses import dataclass, field

from ...infra.kafka.cluster import Backlog
from ...infra.lake.disk_history import Store
from ...processors.calibration import Calibration
from ...schemas.events import FeedLoad
from ...schemas.problem import Engine
from ...schemas.statistics import PipelineStatistics
from ..monitoring.disk_usage import DiskUsage


@dataclass(slots=True)
class WorkerState:
    """A worker's latest view of the factory. Each field has one writer."""

    # Written by `Worker`.
    statistics: PipelineStatistics = field(default_factory=PipelineStatistics)
    is_stopping: bool = False
    feed_load: FeedLoad = field(default_factory=FeedLoad)  # as the active `feed` stage last reported it

    # Written by `BacklogPoller`.
    backlog: list[Backlog] = field(default_factory=list)
    worker_counts: dict[str, int] = field(default_factory=dict)  # by model role

    # Written by `LakePoller`.
    checkpoint: str | None = None  # the id of the promoted student checkpoint, if any
    calibration: Calibration = field(default_factory=Calibration)

    # Written by `DiskMaintenance`, while the sink is active in this worker.
    disk_usage: dict[Store, DiskUsage] = field(default_factory=dict)

    # Written by STEER, while it is active in this worker.
    in_flight_counts: dict[Engine, int] = field(default_factory=dict)  # seeds and retests count as `EXACT`
