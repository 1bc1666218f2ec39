"""The worker process: runs one request at a time, each in fresh instances of the component.

It reads a JSON request from each line of standard input, and writes each `ExecutionResult` as a JSON line.
"""

import contextlib
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
import wasmtime
from msgspec.structs import replace
from wasmtime._bindings import wasmtime_config_async_stack_size_set
from wasmtime.component import Component, Linker

from ...schemas.protocols import ExecutionResult, ExitStatus
from ...schemas.text import sanitize_text
from ..locks import lock_file
from .channel import DISCONNECTED_ERROR, Endpoint, create_endpoints
from .component import build_component
from .cpu_timer import CpuTimer
from .worker_handle import READY_MESSAGE, RunRequest

WASM_STACK_BYTES = 64 << 20  # large enough that Python's recursion limit is reached first

_STATUS_BY_VALUE = {status.value: status for status in ExitStatus}


def load_component(engine: wasmtime.Engine, path: Path) -> Component:
    """Load the component cached at `path`. Build it first if it is missing, corrupt or compiled for another CPU."""
    try:
        return Component.deserialize_file(engine, str(path))
    except wasmtime.WasmtimeError:
        pass
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with lock_file(path.with_name("lock")):
        try:
            return Component.deserialize_file(engine, str(path))  # another process may have built it meanwhile
        except wasmtime.WasmtimeError:
            build_component(path)
    return Component.deserialize_file(engine, str(path))


class Interpreter:
    """Runs requests in new instances of the component at `path`, under their time and memory limits."""

    def __init__(self, path: Path) -> None:
        config = wasmtime.Config()
        config.max_wasm_stack = WASM_STACK_BYTES
        # wasmtime requires the async stack to be at least `max_wasm_stack`, and Config has no property for it.
        wasmtime_config_async_stack_size_set(config.ptr(), WASM_STACK_BYTES)
        self._engine = wasmtime.Engine(config)
        self._component = load_component(self._engine, path)
        self._timer = CpuTimer()
        self._program_thread = ThreadPoolExecutor(1)
        self._endpoints = threading.local()  # each instance runs on its own thread
        self._linker = Linker(self._engine)
        self._linker.add_wasip2()
        with self._linker.root() as root:
            root.add_func("exchange", self._exchange_message)

    def _exchange_message(self, _: object, message: str) -> str:
        self._timer.credit_message(message)
        return self._endpoints.current.exchange_message(message)

    def run_request(self, request: RunRequest) -> ExecutionResult:
        self._timer.start(request.timeout_s)
        try:
            if request.suite:
                return self._run_suite(request)
            limits, start_s = (request.timeout_s, request.max_output_bytes), time.process_time()
            if request.stdin is None:
                result = self._call_export(Endpoint(), request, "run", request.source, *limits)
            else:
                result = self._call_export(
                    Endpoint(), request, "run-with-input", request.source, request.stdin, *limits
                )
                result = result and replace(result, cpu_s=time.process_time() - start_s)
            return result or ExecutionResult(status=ExitStatus.ERROR, error=DISCONNECTED_ERROR)
        finally:
            self._timer.stop()

    def _run_suite(self, request: RunRequest) -> ExecutionResult:
        """Run the program and its tests in two instances with no shared memory. Only the tests can report `OK`."""
        suite_endpoint, program_endpoint = create_endpoints()
        program_future = self._program_thread.submit(
            self._call_export, program_endpoint, request, "serve-program", request.source, request.timeout_s
        )
        encoded_suite = msgspec.json.encode(request.suite).decode()
        suite_result = self._call_export(suite_endpoint, request, "run-suite", encoded_suite, request.timeout_s)
        program_result = program_future.result()
        if suite_result:
            return replace(suite_result, stdout="", delegated_sites=frozenset(suite_result.stdout.splitlines()))
        assert program_result
        return ExecutionResult(
            status=ExitStatus.ERROR if program_result.status is ExitStatus.OK else program_result.status,
            error=program_result.error,
        )

    def _call_export(
        self, endpoint: Endpoint, request: RunRequest, export: str, *arguments: object
    ) -> ExecutionResult | None:
        """Call `export` in a new instance. Return None if it was stopped because the other instance had ended."""
        self._endpoints.current = endpoint
        with contextlib.closing(endpoint), wasmtime.Store(self._engine) as store:
            store.set_wasi(wasmtime.WasiConfig())  # grants no directory, network address, variable or stream
            store.set_limits(memory_size=request.memory_mb << 20)
            function = self._linker.instantiate(store, self._component).get_func(store, export)
            assert function is not None
            try:
                status, stdout, error = function(store, *arguments)
            except (wasmtime.WasmtimeError, wasmtime.Trap) as trap:
                return None if endpoint.is_disconnected else _classify_trap(str(trap))
        return ExecutionResult(
            status=_STATUS_BY_VALUE.get(status, ExitStatus.ERROR),
            stdout=sanitize_text(stdout),
            error=sanitize_text(error),
        )


def _classify_trap(message: str) -> ExecutionResult:
    cause = message.strip().rpartition("\n")[2].strip()
    if "exit status" in cause:
        return ExecutionResult(status=ExitStatus.ERROR, error="the program terminated the interpreter")
    return ExecutionResult(status=ExitStatus.FAULT, error=f"the interpreter trapped: {cause}")


def serve_requests(path: Path) -> None:
    interpreter = Interpreter(path)
    reply_pipe = sys.stdout.buffer
    reply_pipe.write(READY_MESSAGE)
    reply_pipe.flush()
    for line in sys.stdin.buffer:
        result = interpreter.run_request(msgspec.json.decode(line, type=RunRequest))
        reply_pipe.write(msgspec.json.encode(result) + b"\n")
        reply_pipe.flush()


def main(path: Path) -> None:
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    threading.stack_size(2 * WASM_STACK_BYTES)  # WebAssembly runs on its caller's stack
    with ThreadPoolExecutor(1) as thread:
        thread.submit(serve_requests, path).result()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
