"""The parent process's handle on one sandbox worker."""

import asyncio
import contextlib
import os
import signal
import sys
from asyncio.subprocess import PIPE
from pathlib import Path

import msgspec

from ...schemas.errors import ServiceUnavailableError
from ...schemas.protocols import ExecutionResult, ExitStatus, Suite
from ..processes.supervisor import AsyncSupervisedProcess

READY_MESSAGE = b"ready\n"
START_TIMEOUT_S = 1800  # a start may include building the component on a busy machine
MAX_REPLY_BYTES = 128 << 20  # JSON escapes a control character in 6 bytes
# A request's wall-clock timeout is FACTOR * timeout_s + MARGIN. A program that has reached neither its CPU limit nor
# its sleep limit by then is either blocked or starved of CPU, and the two cannot be distinguished.
WALL_TIMEOUT_FACTOR = 10
WALL_TIMEOUT_MARGIN_S = 30
# A worker inherits only the environment variables that Python needs in order to start.
INHERITED_VARIABLES = ("PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "LD_LIBRARY_PATH", "HOME")


class RunRequest(msgspec.Struct, frozen=True):
    """A program and its resource limits, as sent to a worker."""

    source: str
    timeout_s: float
    memory_mb: int
    max_output_bytes: int
    suite: Suite | None = None  # tests to run against `source`
    stdin: str | None = None


class WorkerHandle:
    """Exchanges JSON lines with a worker process, one request at a time. Create it with `start_process`."""

    def __init__(self, process: AsyncSupervisedProcess) -> None:
        assert process.stdout and process.stderr
        self._process = process
        self._request_pipe, self._reply_pipe = process.stdin, process.stdout
        self._stderr_task = asyncio.create_task(process.stderr.read())

    @classmethod
    async def start_process(cls, component_path: Path) -> "WorkerHandle":
        """Start a worker, which builds the component if necessary. Raise `ServiceUnavailableError` on failure."""
        try:
            process = await AsyncSupervisedProcess.start(
                [sys.executable, "-P", "-m", f"{__package__}.worker", component_path],
                stdout=PIPE,
                stderr=PIPE,
                env={name: os.environ[name] for name in INHERITED_VARIABLES if name in os.environ},
                limit=MAX_REPLY_BYTES,
            )
        except OSError as error:
            raise ServiceUnavailableError(f"The sandbox could not start a worker process: {error}") from error
        worker = cls(process)
        is_ready = False
        try:
            with contextlib.suppress(TimeoutError):
                is_ready = await asyncio.wait_for(worker._reply_pipe.readline(), START_TIMEOUT_S) == READY_MESSAGE
        finally:
            if not is_ready:
                await worker.kill_process()
        if not is_ready:
            raise ServiceUnavailableError(
                f"The sandbox could not be built or started in {component_path.parent}: {await worker._describe_exit()}"
            )
        return worker

    @property
    def is_alive(self) -> bool:
        return self._process.is_running

    async def run_request(self, request: RunRequest) -> ExecutionResult:
        """Send `request` and return its result. Kill the worker if it does not reply, or if this is cancelled."""
        reply, wall_timeout_s = b"", WALL_TIMEOUT_FACTOR * request.timeout_s + WALL_TIMEOUT_MARGIN_S
        try:
            async with asyncio.timeout(wall_timeout_s):
                self._request_pipe.write(msgspec.json.encode(request) + b"\n")
                await self._request_pipe.drain()
                reply = await self._reply_pipe.readline()
        except TimeoutError:
            error = f"no result within {wall_timeout_s:g} s: the program is blocked, or the machine is overloaded"
            return ExecutionResult(status=ExitStatus.FAULT, error=error)
        except (OSError, RuntimeError, ValueError):  # a closed pipe (uvloop's is a RuntimeError), or an oversized reply
            pass
        finally:
            if not reply.endswith(b"\n"):
                await self.kill_process()
        if reply.endswith(b"\n"):
            return msgspec.json.decode(reply, type=ExecutionResult)
        if self._process.returncode == -signal.SIGPROF:
            error = f"the program exceeded the time limit of {request.timeout_s:g} s"
            return ExecutionResult(status=ExitStatus.LIMIT, error=error, cpu_s=request.timeout_s, has_timed_out=True)
        error = f"the sandbox worker exited: {await self._describe_exit()}"
        return ExecutionResult(status=ExitStatus.FAULT, error=error)

    async def kill_process(self) -> None:
        """Kill the worker and any build that it started, and wait until its error output is read."""
        await self._process.stop()
        await asyncio.wait([self._stderr_task])

    async def _describe_exit(self) -> str:
        last_line = (await self._stderr_task).decode(errors="replace").strip().rpartition("\n")[2]
        return last_line or f"exit status {self._process.returncode}"
