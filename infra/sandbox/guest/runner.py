"""Runs inside the WebAssembly component, whose memory snapshot is taken after this module is imported.

The host enforces the isolation. This module only runs the program and classifies how it ended.
"""

from . import preload  # noqa: F401

# isort: split
import contextlib
import errno
import gc
import io
import os
import random
import site
import socket
import sys
import time
import traceback
import types
from typing import Any, NoReturn

import wit  # pyright: ignore[reportMissingImports]

from . import pytest_api
from .errors import MAX_ERROR_CHARS, compile_source, format_error, is_sandbox_limitation
from .program_connection import ProgramConnection
from .standard_streams import enable_deep_caches, install_streams
from .suite_connection import SuiteConnection
from .suite_runner import run_suite

PROGRAM_FILE = "<program>"


class LimitExceededError(BaseException):
    pass


class Limits(io.RawIOBase):
    """Enforces the sleep and output limits, and is the raw stream behind `sys.stdout`.

    `violation` stays set even if the program catches `LimitExceededError`.
    """

    def __init__(self, max_sleep_s: float, max_output_bytes: int | None) -> None:
        self.remaining_sleep_s = max_sleep_s
        self.max_output_bytes = max_output_bytes  # None discards the output
        self.output = bytearray()
        self.violation = ""

    def sleep(self, seconds: float) -> None:
        self.remaining_sleep_s -= seconds
        if self.remaining_sleep_s < 0:
            self.raise_violation("the program exceeded the time limit while sleeping")
        unpatched_sleep(seconds)

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        if self.max_output_bytes is not None:
            remaining_bytes = self.max_output_bytes - len(self.output)
            self.output += data[:remaining_bytes]
            if len(data) > remaining_bytes:
                self.raise_violation("the program exceeded the output limit")
        return len(data)

    def raise_violation(self, violation: str) -> NoReturn:
        self.violation = violation
        raise LimitExceededError(violation)

    def create_result(self, status: str, output: str, error: str) -> tuple[str, str, str]:
        if self.violation:
            status, error = "limit", self.violation
        return status, output, error[-MAX_ERROR_CHARS:].encode(errors="replace").decode()


@wit.guest
class Guest(wit.WorldExports):
    """The functions that world.wit exports to the host. Each returns (exit status, output, error)."""

    def run(self, source: str, max_sleep_s: float, max_output_bytes: int) -> tuple[str, str, str]:
        limits = start_instance(max_sleep_s, max_output_bytes)
        status, error = execute_program(source)
        with contextlib.suppress(BaseException):  # the program may have replaced or closed the stream
            sys.stdout.flush()
        return limits.create_result(status, limits.output.decode(errors="replace"), error)

    def run_with_input(
        self, source: str, input: str, max_sleep_s: float, max_output_bytes: int
    ) -> tuple[str, str, str]:
        limits = start_instance(max_sleep_s, max_output_bytes)
        flush_streams = install_streams(input, limits)
        if "setrecursionlimit" in source:
            enable_deep_caches()
        status, error = execute_program(source)
        flush_streams()
        return limits.create_result(status, limits.output.decode(errors="replace"), error)

    def serve_program(self, source: str, max_sleep_s: float) -> tuple[str, str, str]:
        limits = start_instance(max_sleep_s, None)

        def exchange_message(message: str) -> str:
            if limits.violation:
                limits.raise_violation(limits.violation)
            return wit.exchange(message)

        try:
            ProgramConnection(exchange_message, source).serve_until_reply("")
        except MemoryError:
            limits.violation = "the program exceeded the memory limit"
        except BaseException as error:
            return limits.create_result("error", "", f"the program's instance failed with {type(error).__name__}")
        return limits.create_result("error", "", "the program exited before the tests ended")

    def run_suite(self, suite: str, max_sleep_s: float) -> tuple[str, str, str]:
        limits = start_instance(max_sleep_s, None)
        connection = SuiteConnection(wit.exchange)
        status, error = run_suite(connection, suite)
        return limits.create_result(status, "\n".join(connection.delegated_sites), error)


def start_instance(max_sleep_s: float, max_output_bytes: int | None) -> Limits:
    """Install and return the sleep and output limits, and reset the random seed and the environment."""
    limits = Limits(max_sleep_s, max_output_bytes)
    sys.stdout = sys.__stdout__ = io.TextIOWrapper(limits, "utf-8", "replace", write_through=True)  # pyright: ignore
    time.sleep = limits.sleep
    # Each instance reseeds `random` and reads its environment on start, so this cannot be done in the snapshot.
    random.seed(0)
    os.environ.clear()
    sys.argv = [PROGRAM_FILE]
    return limits


def execute_program(source: str) -> tuple[str, str]:
    main_module = sys.modules["__main__"] = types.ModuleType("__main__")
    try:
        exec(compile_source(source, PROGRAM_FILE), vars(main_module))
    except SystemExit as system_exit:
        if system_exit.code:
            return "error", f"SystemExit: {system_exit.code}"
    except MemoryError:
        return "limit", "the program exceeded the memory limit"
    except BaseException as error:
        return "fault" if is_sandbox_limitation(error) else "error", format_error(error)
    return "ok", ""


def reject_socket_pair(*_: object) -> NoReturn:
    raise OSError(errno.ENOTSUP, "there is no socket pair, which an event loop needs")


def prepare_interpreter() -> None:
    """Set up the interpreter state that the memory snapshot saves, and that every program starts from."""
    # Formatting a ModuleNotFoundError would search directories, and fails when there are none.
    traceback._find_incompatible_extension_module = lambda _: None  # pyright: ignore
    site.setquit()
    sys.modules["pytest"] = pytest_api
    socket.socketpair = reject_socket_pair
    sys.stdin = io.TextIOWrapper(io.BytesIO())
    sys.maxsize = 2**63 - 1  # programs use it as infinity, and 2**31 is too small for that
    sys.set_int_max_str_digits(0)
    sys.setrecursionlimit(10_000)
    sys.modules["sympy.core.random"].seed(0)
    # Otherwise garbage collection would write to every page of the snapshot, and trigger copy-on-write.
    gc.collect()
    gc.freeze()


unpatched_sleep = time.sleep
prepare_interpreter()
