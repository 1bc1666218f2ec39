"""Retries of an idempotent operation whose commit can conflict with a commit of another process."""

import time
from collections.abc import Callable

from ...schemas.errors import ServiceUnavailableError

_MAX_RETRIES = 8
_RETRY_DELAY_S = 0.7


def retry_on_conflict[**P](operation: Callable[P, None], *args: P.args, **kwargs: P.kwargs) -> None:
    """Call `operation`, and retry it after `ServiceUnavailableError`. The error of the last attempt propagates.

    The sink and the commands run the same operations, so a retry often finds that the work is already done.
    """
    for _ in range(_MAX_RETRIES):
        try:
            return operation(*args, **kwargs)
        except ServiceUnavailableError:
            time.sleep(_RETRY_DELAY_S)
    return operation(*args, **kwargs)
