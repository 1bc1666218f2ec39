"""Calls functions in a child process that runs in another Python environment."""

import asyncio
import contextlib
import logging
import os
import signal
import socket
import threading
from multiprocessing.connection import Connection
from typing import Any, Self

from ...schemas.errors import ServiceUnavailableError
from ..processes.supervisor import SupervisedProcess
from .environment import EnvironmentSpec, find_program, prepare_environment
from .launcher import build_module_command
from .messages import CallbackCall, CallbackReference, Failure, FunctionCall, LogMessage, Result

_STDERR_DESCRIPTOR = 2


class RuntimeProcess:
    """A child that starts on the first call, and restarts after it exits. Calls from several threads are serialized.

    `runtime` is the value of `Settings.runtime`. If the environment has to be built, the first call must be made
    outside an event loop.
    """

    def __init__(
        self, spec: EnvironmentSpec, runtime: str | None = None, environment: dict[str, str] | None = None
    ) -> None:
        self._spec = spec
        self._environment = environment  # the child's variables; by default those of this process
        self._runtime = runtime
        self._child: tuple[SupervisedProcess, Connection] | None = None
        self._lock = threading.RLock()  # reentrant, because a callback may call the child

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._child:
            (process, connection), self._child = self._child, None
            with connection:
                process.stop()

    def kill_child(self) -> None:
        """Kill the child, so that a call in another thread raises `ServiceUnavailableError`."""
        if child := self._child:
            with contextlib.suppress(ProcessLookupError):
                os.kill(child[0].pid, signal.SIGKILL)

    def call_function(self, target: str, /, *arguments: Any, **keyword_arguments: Any) -> Any:
        """Run `target`, given as `module:function`, and return its result. Arguments and results are pickled.

        A callable positional argument becomes a callback that runs in this process. `UserError`,
        `ServiceUnavailableError` and `OSError` are re-raised here. Any other exception becomes a `RuntimeError` with
        the child's traceback.
        """
        with self._lock:
            return self._call_child(target, arguments, keyword_arguments)

    def _call_child(self, target: str, arguments: tuple[Any, ...], keyword_arguments: dict[str, Any]) -> Any:
        process, connection = self._child = self._child or self._start_child()
        picklable_arguments = tuple(
            CallbackReference(position) if callable(argument) else argument
            for position, argument in enumerate(arguments)
        )
        try:
            message = FunctionCall(target, picklable_arguments, keyword_arguments, os.getcwd())
            while not isinstance(reply := self._exchange_messages(process, connection, message), Result | Failure):
                message = Result(arguments[reply.position](*reply.arguments))
        except BaseException:
            self.close()  # after Ctrl-C or an error in a callback, the child is still executing the call
            raise
        if isinstance(reply, Failure):
            raise reply.error
        return reply.value

    def _exchange_messages(
        self, process: SupervisedProcess, connection: Connection, message: FunctionCall | Result
    ) -> CallbackCall | Result | Failure:
        try:
            connection.send(message)
            while isinstance(reply := connection.recv(), LogMessage):
                logging.getLogger(reply.logger_name).log(reply.level, "%s", reply.text)
        except (EOFError, ConnectionError):
            exit_code = process.wait()
            is_killed = exit_code == -signal.SIGKILL
            cause = "was killed, perhaps for lack of memory" if is_killed else f"exited with code {exit_code}"
            raise ServiceUnavailableError(f"the process in the {self._spec.name} environment {cause}") from None
        return reply

    def _start_child(self) -> tuple[SupervisedProcess, Connection]:
        python = find_program(self._spec, self._runtime) or asyncio.run(prepare_environment(self._spec))
        parent_socket, child_socket = socket.socketpair()
        with parent_socket, child_socket:
            process = SupervisedProcess(
                [*build_module_command(python, f"{__package__}.server"), str(child_socket.fileno())],
                signal_group=False,  # multiprocessing's resource tracker must survive to free the child's semaphores
                stdout=_STDERR_DESCRIPTOR,  # standard output is reserved for the command's data
                env=self._environment,
                pass_fds=(child_socket.fileno(),),
            )
            return process, Connection(parent_socket.detach())
