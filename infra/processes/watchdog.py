"""A shell process that kills a child of this process when this process exits, for any reason.

The watchdog reads from a pipe that only this process can write to. The kernel closes the pipe when this process
exits, even after SIGKILL. It is a sibling of the child, so that this process reaps it and it inherits none of the
child's file descriptors.
"""

import contextlib
import os
import signal
import subprocess
import weakref
from typing import IO

# $1 is the process ID, negated for a process group. $2 is the number of seconds between SIGTERM and SIGKILL.
_WATCHDOG_SCRIPT = """
read _
remaining=$2
[ $remaining -gt 0 ] && kill -s TERM -- $1
while [ $remaining -gt 0 ] && kill -s 0 -- $1; do sleep 1; remaining=$((remaining - 1)); done
kill -s KILL -- $1
"""

_open_pipes: weakref.WeakSet[IO[bytes]] = weakref.WeakSet()


class Watchdog:
    """Watches the child `pid`. With `signal_group`, every signal goes to the process group that the child leads."""

    def __init__(self, pid: int, signal_group: bool, grace_s: int) -> None:
        self._target = -pid if signal_group else pid
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHDOG_SCRIPT, "funicular-watchdog", str(self._target), str(grace_s)],
            bufsize=0,  # a buffered pipe has a lock, which a fork handler must not wait for
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={"PATH": os.environ.get("PATH", os.defpath)},
            start_new_session=True,  # it must survive a signal to this process's group
        )
        assert self._process.stdin
        self._pipe = self._process.stdin
        _open_pipes.add(self._pipe)

    def send_signal(self, signal_number: int) -> None:
        """Signal the watched child. Do nothing after `close`, when its ID may be reused, or in a forked process."""
        if not self._pipe.closed:
            with contextlib.suppress(ProcessLookupError, PermissionError):  # macOS refuses to signal a zombie
                os.kill(self._target, signal_number)

    def close(self) -> None:
        """Kill the watched child or what remains of its group, then stop the watchdog. Repeated calls do nothing."""
        if not self._pipe.closed:
            self.send_signal(signal.SIGKILL)
            with self._process:
                self._process.kill()


def _close_inherited_pipes() -> None:
    """Close the pipes in a forked process, where they would keep the watchdogs from detecting the parent's exit."""
    for pipe in list(_open_pipes):
        pipe.close()


os.register_at_fork(after_in_child=_close_inherited_pipes)
