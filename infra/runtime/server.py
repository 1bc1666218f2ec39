"""The entry point of the child of a `RuntimeProcess`. It serves function calls until the connection closes."""

import logging
import os
import pkgutil
import sys
import traceback
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

from ...schemas.errors import ServiceUnavailableError, UserError
from .messages import CallbackCall, CallbackReference, Failure, FunctionCall, LogMessage, Result


class _Server(logging.Handler):
    """Serves calls, and forwards log records so that the parent's level and format apply."""

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self._connection = connection

    def emit(self, record: logging.LogRecord) -> None:
        self._send_message(LogMessage(record.name, record.levelno, record.getMessage()))

    def serve_calls(self) -> Any:
        """Serve calls until a callback's result arrives, and return it. A callback may itself make calls."""
        while isinstance(message := self._receive_message(), FunctionCall):
            self._send_message(self._run_function(message))
        return message.value

    def _run_function(self, call: FunctionCall) -> Result | Failure:
        arguments = (
            partial(self._run_callback, argument.position) if isinstance(argument, CallbackReference) else argument
            for argument in call.arguments
        )
        try:
            os.chdir(call.working_directory)
            return Result(pkgutil.resolve_name(call.target)(*arguments, **call.keyword_arguments))
        except (UserError, ServiceUnavailableError) as error:
            return Failure(error)
        except ImportError as error:
            return Failure(UserError(f"the environment {sys.prefix} cannot run {call.target}: {error}"))
        except OSError as error:  # a library's subclass could not be unpickled in the parent
            return Failure(OSError(str(error)))
        except Exception:
            return Failure(RuntimeError(f"{call.target} failed in {sys.prefix}:\n{traceback.format_exc()}"))

    def _run_callback(self, position: int, *arguments: Any) -> Any:
        self._send_message(CallbackCall(position, arguments))
        return self.serve_calls()

    def _receive_message(self) -> FunctionCall | Result:
        try:
            return self._connection.recv()
        except (EOFError, ConnectionError):
            os._exit(0)

    def _send_message(self, message: CallbackCall | LogMessage | Result | Failure) -> None:
        assert self.lock
        with self.lock:  # other threads may log
            self._connection.send(message)


def main() -> None:
    descriptor = int(sys.argv[1])
    os.set_inheritable(descriptor, False)
    server = _Server(Connection(descriptor))
    logger = logging.getLogger("funicular")
    logger.setLevel(logging.DEBUG)
    logger.addHandler(server)
    logger.propagate = False
    server.serve_calls()


if __name__ == "__main__":
    main()
