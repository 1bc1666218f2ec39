"""Child processes that cannot outlive this process, with a blocking interface and an asyncio interface.

Each child runs in its own session, so Ctrl-C reaches only this process, which can then finish its work in progress.
Its standard input is a pipe. If its program cannot be executed, it exits with the shell's code 126 or 127.
"""

import asyncio
import contextlib
import os
import signal
import subprocess
from collections.abc import Sequence
from typing import Any, Self

from .watchdog import Watchdog

Command = Sequence[str | os.PathLike[str]]

# The child executes its command only after it reads a line, which is sent once the watchdog is running. If this
# process is killed before that, the read fails and the child exits.
_START_BARRIER = ("/bin/sh", "-c", 'read _ && exec "$@"', "sh")
_START_LINE = b"\n"


class SupervisedProcess:
    """A running `command`. Leaving the `with` block stops it.

    `orphan_grace_s` is the time between SIGTERM and SIGKILL if this process exits without stopping the child. With
    `signal_group`, the child's descendants receive its signals, and are killed once it has exited. `options` are
    passed to `subprocess.Popen`.
    """

    def __init__(self, command: Command, *, orphan_grace_s: int = 0, signal_group: bool = True, **options: Any) -> None:
        self._process = subprocess.Popen(
            [*_START_BARRIER, *command], bufsize=0, stdin=subprocess.PIPE, start_new_session=True, **options
        )
        assert self._process.stdin
        self._stdin = self._process.stdin
        self.pid = self._process.pid
        try:
            self._watchdog = Watchdog(self.pid, signal_group, orphan_grace_s)
        except BaseException:
            self._process.communicate()  # closes standard input, so that the child exits at the start barrier
            raise
        with contextlib.suppress(BrokenPipeError):  # the child was killed, which `wait` reports
            os.write(self._stdin.fileno(), _START_LINE)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def is_running(self) -> bool:
        if self._process.poll() is None:
            return True
        self.wait()
        return False

    def wait(self) -> int:
        """Wait for the child to exit, release its resources and return its exit code."""
        exit_code = self._process.wait()
        self._watchdog.close()
        self._stdin.close()
        return exit_code

    def stop(self, grace_s: float = 0) -> None:
        """Kill the child and wait for it. If `grace_s` is positive, send SIGTERM that many seconds earlier."""
        try:
            if grace_s:
                self._watchdog.send_signal(signal.SIGTERM)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self._process.wait(grace_s)
        finally:
            self._watchdog.close()
            self.wait()


class AsyncSupervisedProcess:
    """The asyncio counterpart of `SupervisedProcess`. Create it with `start`."""

    def __init__(self, process: asyncio.subprocess.Process, watchdog: Watchdog) -> None:
        assert process.stdin
        self.pid = process.pid
        self.stdin, self.stdout, self.stderr = process.stdin, process.stdout, process.stderr
        self._process = process
        self._watchdog = watchdog
        self._exit_task = asyncio.create_task(process.wait())
        self._exit_task.add_done_callback(lambda _: watchdog.close())

    @classmethod
    async def start(
        cls, command: Command, *, orphan_grace_s: int = 0, signal_group: bool = True, **options: Any
    ) -> Self:
        """Start `command`. `options` are passed to `asyncio.create_subprocess_exec`."""
        process = await asyncio.create_subprocess_exec(
            *_START_BARRIER, *command, stdin=subprocess.PIPE, start_new_session=True, **options
        )
        assert process.stdin
        try:
            watchdog = Watchdog(process.pid, signal_group, orphan_grace_s)
        except BaseException:
            process.stdin.close()  # the child exits at the start barrier
            await process.wait()
            raise
        if not process.stdin.is_closing():  # otherwise the child was killed, which `wait` reports
            process.stdin.write(_START_LINE)
        return cls(process, watchdog)

    @property
    def returncode(self) -> int | None:
        return self._process.returncode

    @property
    def is_running(self) -> bool:
        return self._process.returncode is None

    async def wait(self) -> int:
        """Wait for the child to exit, release its resources and return its exit code."""
        exit_code = await self._process.wait()
        self._watchdog.close()
        return exit_code

    async def stop(self, grace_s: float = 0) -> None:
        """Kill the child and wait for it. If `grace_s` is positive, send SIGTERM that many seconds earlier."""
        try:
            if grace_s:
                self._watchdog.send_signal(signal.SIGTERM)
                await asyncio.wait([self._exit_task], timeout=grace_s)
        finally:
            self._watchdog.close()
            self.stdin.close()
        await asyncio.wait([self._exit_task])
