"""The errors of a single HTTP request to a model server."""

import math
import time
from email.utils import parsedate_to_datetime
from enum import Enum, auto


class ErrorCause(Enum):
    UNREACHABLE = auto()  # the request did not reach the model
    OVERLOADED = auto()
    SERVER_ERROR = auto()  # the server accepted the request and then failed, possibly because of the request
    TIMEOUT = auto()
    INVALID_REQUEST = auto()  # the server rejected every variant of the request


class EndpointError(Exception):
    """A request that returned no completions. The message never contains an API key."""

    def __init__(
        self, cause: ErrorCause, message: str, retry_after_s: float | None = None, status: int | None = None
    ) -> None:
        super().__init__(message)
        self.cause = cause
        self.retry_after_s = retry_after_s
        self.status = status
        self.prompt_tokens = self.completion_tokens = 0  # processed before the failure


def parse_retry_after(header: str | None) -> float | None:
    """Return the delay in seconds from a Retry-After header, which is a number or a date. Return None if invalid."""
    if header is None:
        return None
    try:
        delay_s = float(header)
    except ValueError:
        try:
            delay_s = parsedate_to_datetime(header).timestamp() - time.time()
        except ValueError:
            return None
    return delay_s if math.isfinite(delay_s) else None
