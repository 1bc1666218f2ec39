"""The result of one check."""

from enum import StrEnum
from typing import NamedTuple


class CheckStatus(StrEnum):
    OK = "ok"
    WARNING = "warning"
    SKIPPED = "skipped"
    FAILED = "failed"


class CheckResult(NamedTuple):
    status: CheckStatus
    message: str  # unless the status is OK, it says what to change
