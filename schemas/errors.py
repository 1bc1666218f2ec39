"""Errors that the command prints as one message, with no traceback."""


class UserError(Exception):
    """Invalid input or settings. The message names the cause and the fix, and the command exits with code 2."""


class ServiceUnavailableError(Exception):
    """Kafka, the lake or a model is still unavailable after retries. No problem is rejected; the exit code is 1."""


class DiskFullError(ServiceUnavailableError):
    """A file system of the lake or the local broker is full. The argument names the path and its free space."""

    def __str__(self) -> str:
        return f"disk full: {self.args[0]}; free some space, and run again to resume"
