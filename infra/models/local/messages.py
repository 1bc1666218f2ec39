"""The messages between `WorkerProcess` and a model worker. Each is one line of JSON."""

from msgspec import Struct

from ....schemas.protocols import Completion
from ..backend import BackendRequest


class WorkerConfig(Struct, frozen=True):
    """The worker's only command-line argument."""

    model: str
    adapter: str | None
    dtype: str
    concurrency: int | None
    needs_gpu: bool
    core_count: int


class SubmitRequest(Struct, frozen=True, tag=True):
    id: int
    request: BackendRequest


class CancelRequest(Struct, frozen=True, tag=True):
    id: int


class WorkerReady(Struct, frozen=True, tag=True):
    """Sent once the model has loaded."""

    on_gpu: bool
    is_small_model: bool  # unless it reasons, such a model gains nothing from long completions
    concurrency: int  # the maximum number of sequences that this worker runs at once
    worker_count: int  # the number of workers that fit this machine's CPU cores and memory


class LoadFailed(Struct, frozen=True, tag=True):
    reason: str


class Heartbeat(Struct, frozen=True, tag=True):
    """Sent after a step that completes no request, so that a slow worker is not mistaken for a hung one."""


class RequestCompleted(Struct, frozen=True, tag=True):
    id: int
    completions: list[Completion]
