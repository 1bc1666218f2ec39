"""Tells whether new problems are on their way to the feed."""

import asyncio
import time

from ...infra.kafka.cluster import Cluster
from ...schemas.settings import Settings
from ..topology import FEED_STAGE, INPUT_TOPICS, SEED_READER, STAGES

QUIET_S = 2  # exceeds the time from a group's rollouts to the requests for its children

_POLL_INTERVAL_S = 0.3


class SupplyMonitor:
    """It polls Kafka only when asked, which is only while the buffer is short of problems."""

    def __init__(self, settings: Settings, cluster: Cluster) -> None:
        self.is_exhausted = False  # a sample ended with too few available problems, and none has arrived since
        self._cluster = cluster
        # The lag of STEER itself is left out: every group adds to it.
        stage_names = [stage.name for stage in STAGES[1 : STAGES.index(FEED_STAGE)] if stage.is_enabled(settings)]
        self._upstream_topics = {name: INPUT_TOPICS[name] for name in (SEED_READER, *stage_names)}
        self._active_at = self._polled_at = time.monotonic()

    def record_activity(self) -> None:
        self._active_at, self.is_exhausted = time.monotonic(), False

    async def measure_idle_time(self) -> float:
        """Return for how many seconds no problem has arrived and no earlier stage has had lag, as of the last poll."""
        if (now := time.monotonic()) - max(self._polled_at, self._active_at) > _POLL_INTERVAL_S:
            backlogs = await asyncio.to_thread(self._cluster.fetch_backlog, self._upstream_topics)
            self._polled_at = now
            if any(backlog.lag for backlog in backlogs):
                self._active_at = time.monotonic()
        return max(0.0, self._polled_at - self._active_at)
