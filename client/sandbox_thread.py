"""One sandbox for each process, on its own event loop, so that synchronous callers in any thread can share it."""

import asyncio
import os
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

import msgspec

from ..schemas.settings.sandbox import SandboxSettings

T = TypeVar("T")


class SandboxThread:
    """Runs an event loop in a daemon thread. The sandbox's workers stay ready until the process exits."""

    def __init__(self) -> None:
        from ..infra.sandbox import WasmSandbox  # only code rows need its dependencies

        self.sandbox = WasmSandbox(_read_settings())
        self._start_lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None

    def submit_coroutine(self, coroutine: Coroutine[Any, Any, T]) -> Future[T]:
        with self._start_lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=self._loop.run_forever, name="funicular-sandbox", daemon=True).start()
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)


# A forked child process creates its own entry. It keeps the inherited entry, because garbage-collecting that sandbox
# would close the parent's pipes.
_threads_by_pid: dict[int, SandboxThread] = {}


def get_sandbox_thread() -> SandboxThread:
    pid = os.getpid()
    return _threads_by_pid.get(pid) or _threads_by_pid.setdefault(pid, SandboxThread())


def _read_settings() -> SandboxSettings:
    variables = {field: f"FUNICULAR_SANDBOX_{field.upper()}" for field in SandboxSettings.__struct_fields__}
    values = {field: os.environ[variable] for field, variable in variables.items() if os.environ.get(variable)}
    try:
        return msgspec.convert(values, SandboxSettings, strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(f"a FUNICULAR_SANDBOX_* environment variable is invalid: {error}") from None
