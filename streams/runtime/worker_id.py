"""The id of this worker. It is the Kafka client id, so consumer groups list each worker with its start time."""

import os
import re
import socket
import time
from collections.abc import Iterable

WORKER_ID = f"funicular-{socket.gethostname()}-{os.getpid()}-{int(time.time())}"

_WORKER_ID_PATTERN = re.compile(r"funicular-.*-(?P<start_time>\d{10})")


def get_earliest_start_time(worker_ids: Iterable[str]) -> float | None:
    """Return the earliest start time in `worker_ids`, in seconds since the epoch, or None if there is none."""
    matches = map(_WORKER_ID_PATTERN.fullmatch, worker_ids)
    return min((int(match["start_time"]) for match in matches if match), default=None)
