"""Polls Kafka for the lag and the worker counts of stages, and deletes processed records."""

import asyncio
import itertools
from collections.abc import Sequence

from ...infra.kafka.cluster import Cluster
from ..stage_spec import Trait
from ..topology import INPUT_TOPICS, STAGES
from .stage_runner import StageRunner
from .worker_state import WorkerState

_PASSIVE_POLL_INTERVAL_S = 5
_DELETION_INTERVAL_S = 600
_SCALING_STAGES = {stage.name: stage for stage in STAGES if Trait.SCALES_CAPACITY in stage.traits}


class BacklogPoller:
    """Updates `WorkerState.backlog`: for all stages if the worker runs STEER, and otherwise for its own stages."""

    def __init__(self, cluster: Cluster, state: WorkerState, runners: Sequence[StageRunner]) -> None:
        self._cluster = cluster
        self._state = state
        self._steer_runner = next((runner for runner in runners if Trait.READS_SEEDS in runner.stage.traits), None)
        own_topics = {runner.stage.name: runner.stage.input_topics for runner in runners}
        self._topics_by_stage = INPUT_TOPICS if self._steer_runner else own_topics

    async def update_backlog(self) -> None:
        if self._steer_runner:
            members_by_stage = await asyncio.to_thread(self._cluster.fetch_group_members, _SCALING_STAGES)
            self._state.worker_counts = {
                role: len(members) for name, members in members_by_stage.items() for role in _SCALING_STAGES[name].roles
            }
        self._state.backlog = await asyncio.to_thread(self._cluster.fetch_backlog, self._topics_by_stage)

    async def poll_periodically(self) -> None:
        """Poll every second while STEER is active. Stall detection and the progress display need fewer updates."""
        for elapsed_s in itertools.count(1):
            await asyncio.sleep(1)
            if (self._steer_runner and self._steer_runner.is_active) or elapsed_s % _PASSIVE_POLL_INTERVAL_S == 0:
                await self.update_backlog()

    async def delete_records_periodically(self) -> None:
        """Delete old processed records, if this worker polls all stages."""
        while self._steer_runner:
            await asyncio.sleep(_DELETION_INTERVAL_S)
            await asyncio.to_thread(self._cluster.delete_processed_records, self._state.backlog)
