"""Limits a request's CPU time. On expiry, SIGPROF terminates the worker. Idle time does not count."""

import signal

# A credit is CPU time that is added to the timeout to compensate for the sandbox's own overhead: creating instances
# and passing messages between them.
INSTANTIATION_CREDIT_S = 0.02
MESSAGE_CREDIT_S = 150e-6
CHARACTER_CREDIT_S = 0.2e-6
MAX_CREDIT_FACTOR = 3  # the total extension, as a multiple of the timeout, so that an infinite exchange terminates
MIN_EXTENSION_S = 0.02  # the kernel's timer is too coarse to extend for each message


class CpuTimer:
    """The process's `ITIMER_PROF` timer, with an extension for each message between instances."""

    def __init__(self) -> None:
        self._pending_credit_s = 0.0
        self._remaining_credit_s = 0.0

    def start(self, timeout_s: float) -> None:
        self._pending_credit_s, self._remaining_credit_s = 0.0, MAX_CREDIT_FACTOR * timeout_s
        signal.setitimer(signal.ITIMER_PROF, timeout_s + INSTANTIATION_CREDIT_S)

    def credit_message(self, message: str) -> None:
        credit_s = min(MESSAGE_CREDIT_S + CHARACTER_CREDIT_S * len(message), self._remaining_credit_s)
        self._remaining_credit_s -= credit_s
        self._pending_credit_s += credit_s
        if self._pending_credit_s >= MIN_EXTENSION_S:
            signal.setitimer(signal.ITIMER_PROF, signal.getitimer(signal.ITIMER_PROF)[0] + self._pending_credit_s)
            self._pending_credit_s = 0.0

    def stop(self) -> None:
        signal.setitimer(signal.ITIMER_PROF, 0)
