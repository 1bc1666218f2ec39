"""The CPU time limit of one comparison."""

import time
from _thread import LockType
from collections.abc import Iterator
from contextlib import contextmanager

_CPU_SECONDS = 0.3
_INLINE_CPU_SECONDS = 0.002
_SYMPY_CPU_SECONDS = 0.9

_imported_modules = set[str]()


class BudgetExceededError(Exception):
    """The comparison exceeded its CPU time, or would block under an inline budget."""


class TimeBudget:
    """The CPU time that remains for one comparison. Wall time is not used, so machine load cannot change a verdict.

    An `inline` budget is for use on an event loop: it is short, and forbids imports and waiting.
    """

    def __init__(self, inline: bool = False) -> None:
        self._is_inline = inline
        self._cpu_deadline = time.thread_time() + (_INLINE_CPU_SECONDS if inline else _CPU_SECONDS)
        self.remaining_sympy_seconds = _SYMPY_CPU_SECONDS

    def check_deadline(self) -> None:
        if time.thread_time() > self._cpu_deadline:
            raise BudgetExceededError

    def check_blocking_allowed(self) -> None:
        """Raise `BudgetExceededError` if the budget is inline, so that the caller retries in a thread."""
        if self._is_inline:
            raise BudgetExceededError

    @contextmanager
    def exclude_import_time(self, module_name: str) -> Iterator[None]:
        """Extend the deadline by the duration of an import, so that the first answer to need it is not penalized."""
        if module_name not in _imported_modules:
            self.check_blocking_allowed()
        start = time.thread_time()
        yield
        _imported_modules.add(module_name)
        self._cpu_deadline += time.thread_time() - start

    @contextmanager
    def acquire_lock(self, lock: LockType) -> Iterator[None]:
        """Hold `lock`. An inline budget raises `BudgetExceededError` instead of waiting for it."""
        if not lock.acquire(blocking=not self._is_inline):
            raise BudgetExceededError
        try:
            yield
        finally:
            lock.release()
