"""Client of the sympy worker. sympy runs in a subprocess because it cannot be interrupted within this process."""

import atexit
import math
import os
import pickle
import select
import subprocess
import sys
import threading

from ....schemas.outcomes import Verdict
from ..parsing.expression import Expression
from ..verdicts import UNKNOWN
from .time_budget import TimeBudget

# This detects only a hung worker. A comparison is limited in CPU time, which excludes start-up, queueing and load.
_REPLY_TIMEOUT_S = 300


class _SympyClient:
    """Starts the worker on first use and sends it one request at a time. The worker exits when its stdin closes."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def send_request(self, request: bytes) -> tuple[Verdict, float]:
        """Return the verdict and the CPU seconds that sympy used."""
        with self._lock:
            try:
                verdict, cpu_seconds = self._fetch_reply(request).split()
                return Verdict(verdict), float(cpu_seconds)
            except (OSError, ValueError):  # the worker exited or timed out
                self.stop_worker()
                return UNKNOWN, math.inf
            except BaseException:  # after an interrupt, the next request must not receive the pending reply
                self.stop_worker()
                raise

    def _fetch_reply(self, request: bytes) -> str:
        if self._process is None or self._process.poll() is not None:
            self.stop_worker()
            command = [sys.executable, "-P", "-m", f"{__package__}.sympy_worker"]
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(request)
        poller = select.poll()
        poller.register(self._process.stdout, select.POLLIN)
        return self._process.stdout.readline().decode() if poller.poll(1000 * _REPLY_TIMEOUT_S) else ""

    def stop_worker(self) -> None:
        if self._process:
            with self._process:
                self._process.kill()
        self._process = None

    def reset_after_fork(self) -> None:
        """Close the inherited pipes, which would otherwise keep the parent's worker running after the parent exits."""
        if self._process and self._process.stdin and self._process.stdout:
            self._process.stdin.close()
            self._process.stdout.close()
            self._process.returncode = 0  # the worker is not a child of this process, so Popen must not wait for it
        self.__init__()


_client = _SympyClient()
atexit.register(_client.stop_worker)
os.register_at_fork(after_in_child=_client.reset_after_fork)


def compare_with_sympy(left: Expression, right: Expression, budget: TimeBudget) -> Verdict:
    """Return whether the expressions are equal, or `UNKNOWN` if that takes over `budget.remaining_sympy_seconds`."""
    if budget.remaining_sympy_seconds < 0.001:  # an interval of 0 would disable the timer
        return UNKNOWN
    verdict, cpu_seconds = _client.send_request(pickle.dumps((left, right, budget.remaining_sympy_seconds)))
    budget.remaining_sympy_seconds -= cpu_seconds
    return verdict
