"""The parent's handle to one model worker process."""

import asyncio
import contextlib
import itertools
from pathlib import Path

import msgspec

from ....schemas.errors import UserError
from ....schemas.protocols import Completion
from ...processes.supervisor import AsyncSupervisedProcess
from ...runtime.launcher import build_module_command
from ..backend import BackendRequest
from ..gpus import build_gpu_environment
from .messages import CancelRequest, Heartbeat, LoadFailed, RequestCompleted, SubmitRequest, WorkerConfig, WorkerReady

_DEFAULT_ENVIRONMENT = {
    # OpenMP threads busy-wait by default, which greatly reduces throughput when another process needs the core.
    "GOMP_SPINCOUNT": "2000",
    "KMP_BLOCKTIME": "0",
    "THP_MEM_ALLOC_ENABLE": "1",  # huge pages for large tensors
    "TOKENIZERS_PARALLELISM": "false",
}
_MAX_MESSAGE_BYTES = 1 << 28
_EXITED_WHILE_LOADING = LoadFailed("the worker process exited, perhaps for lack of memory")
_decode_message = msgspec.json.Decoder(RequestCompleted | Heartbeat).decode


class WorkerExitedError(Exception):
    """The worker exited or hung before it completed the request."""


class WorkerProcess:
    """A restartable worker. It counts as exited if it has pending requests and sends nothing for `timeout_s`."""

    def __init__(self, python: Path, config: WorkerConfig, gpus: tuple[int, ...], timeout_s: float) -> None:
        self.sequence_count = 0
        self._python = python
        self._config = config
        self._gpus = gpus
        self._timeout_s = timeout_s
        self._process: AsyncSupervisedProcess | None = None
        self._reader_task: asyncio.Task[None] | None = None
        self._request_ids = itertools.count()
        self._pending_requests: dict[int, asyncio.Future[list[Completion]]] = {}

    @property
    def is_running(self) -> bool:
        return self._reader_task is not None and not self._reader_task.done()

    async def start_process(self) -> WorkerReady:
        """Start or restart the worker, and wait until it has loaded the model. Raise `UserError` if loading fails."""
        await self.stop_process()
        command = build_module_command(self._python, f"{__package__}.engine.worker")
        self._process = process = await AsyncSupervisedProcess.start(
            [*command, msgspec.json.encode(self._config).decode()],
            signal_group=False,  # multiprocessing's resource tracker must survive to free the worker's semaphores
            stdout=asyncio.subprocess.PIPE,
            env=_DEFAULT_ENVIRONMENT | build_gpu_environment(self._gpus),
            limit=_MAX_MESSAGE_BYTES,
        )
        assert process.stdout
        try:
            line = await process.stdout.readline()
            result = msgspec.json.decode(line, type=WorkerReady | LoadFailed) if line else _EXITED_WHILE_LOADING
            if isinstance(result, LoadFailed):
                raise UserError(f"cannot load {self._config.adapter or self._config.model}: {result.reason}")
        except BaseException:
            await self.stop_process()
            raise
        self._reader_task = asyncio.create_task(self._read_messages(process.stdout))
        return result

    async def stop_process(self) -> None:
        if self._process:
            await self._process.stop()
        if self._reader_task:
            await self._reader_task

    async def send_request(self, request: BackendRequest) -> list[Completion]:
        if not self.is_running:
            raise WorkerExitedError
        request_id = next(self._request_ids)
        self._pending_requests[request_id] = future = asyncio.get_running_loop().create_future()
        self.sequence_count += request.n
        self._send_message(SubmitRequest(request_id, request))
        try:
            return await future
        except asyncio.CancelledError:
            self._send_message(CancelRequest(request_id))
            raise
        finally:
            self.sequence_count -= request.n
            del self._pending_requests[request_id]

    def _send_message(self, message: SubmitRequest | CancelRequest) -> None:
        if self._process and not self._process.stdin.is_closing():
            self._process.stdin.write(msgspec.json.encode(message) + b"\n")

    async def _read_messages(self, stream: asyncio.StreamReader) -> None:
        while (line := await self._read_line(stream)).endswith(b"\n"):
            message = _decode_message(line)
            if isinstance(message, RequestCompleted):
                future = self._pending_requests.get(message.id)
                if future and not future.done():
                    future.set_result(message.completions)
        for future in self._pending_requests.values():
            if not future.done():
                future.set_exception(WorkerExitedError())

    async def _read_line(self, stream: asyncio.StreamReader) -> bytes:
        """Return the next line, or empty bytes if the worker has exited or is unresponsive."""
        had_pending_requests = False
        while True:
            with contextlib.suppress(TimeoutError):
                return await asyncio.wait_for(stream.readline(), self._timeout_s / 2)
            if had_pending_requests and self._pending_requests:
                return b""
            had_pending_requests = bool(self._pending_requests)
