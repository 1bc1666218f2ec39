"""The messages between a `RuntimeProcess` and its child. They are pickled and sent over a private socket pair."""

from typing import Any, NamedTuple


class FunctionCall(NamedTuple):
    """Sent to the child. Each callable in `arguments` is replaced by a `CallbackReference`."""

    target: str  # module:function
    arguments: tuple[Any, ...]
    keyword_arguments: dict[str, Any]
    working_directory: str


class CallbackReference(NamedTuple):
    """A placeholder for a callable argument, which stays in the parent process."""

    position: int  # the index in `FunctionCall.arguments`


class CallbackCall(NamedTuple):
    """Sent by the child, which then waits for a `Result`."""

    position: int
    arguments: tuple[Any, ...]


class LogMessage(NamedTuple):
    logger_name: str
    level: int
    text: str


class Result(NamedTuple):
    value: Any


class Failure(NamedTuple):
    error: Exception  # of a type that both environments can import
