"""Records of failed runs, for `funicular status` and the dashboard.

A run writes a record to `LAKE/runs/` when it starts. A clean exit deletes the record and a failure adds the error to
it, so a record without an error belongs to a run that is still running or was killed.
"""

import contextlib
import logging
from datetime import UTC, datetime

import msgspec
from msgspec import Struct

from ...infra.lake import Lake
from ...infra.lake.metadata import MetadataDirectory
from ...schemas.errors import ServiceUnavailableError
from ...schemas.settings import Settings
from ...schemas.text import format_single_line
from ...streams.monitoring.status import StageState
from ...streams.runtime.worker_id import WORKER_ID

_MAX_ERROR_LENGTH = 1000
_FALLBACK_FILE_BYTES = 4096  # allocated in advance, so that the record can be written to a full disk

log = logging.getLogger(__name__)


class RunRecord(Struct, frozen=True):
    """The start or the failure of one run."""

    worker: str  # the worker id
    at: datetime  # the time of the failure, or the start time if `error` is None
    error: str | None = None


class RunRecords:
    """A blocking store of run records."""

    def __init__(self, lake: Lake, settings: Settings) -> None:
        self._directory = MetadataDirectory(lake, "runs")
        self._fallback_path = settings.home_path / "run_failure.json"  # used when the lake is unavailable

    def record_start(self) -> None:
        """Replace the records of earlier runs with a record of this run."""
        for name in self._directory.list_names():
            self._directory.delete_file(name)
        self._directory.write_file(WORKER_ID, msgspec.json.encode(RunRecord(WORKER_ID, datetime.now(UTC))))
        with contextlib.suppress(OSError):
            self._fallback_path.write_bytes(b" " * _FALLBACK_FILE_BYTES)

    def record_exit(self, error: str | None) -> None:
        """Record `error`, or a clean exit if it is None. Never raises, so that it cannot mask the run's own error."""
        message = error and format_single_line(error, _MAX_ERROR_LENGTH)
        content = msgspec.json.encode(RunRecord(WORKER_ID, datetime.now(UTC), message))
        try:
            if error is None:
                self._directory.delete_file(WORKER_ID)
                with contextlib.suppress(OSError):
                    if self._fallback_path.read_bytes().isspace():
                        self._fallback_path.unlink()
            else:
                self._directory.write_file(WORKER_ID, content)
        except ServiceUnavailableError as lake_error:
            log.debug("Cannot record the exit of this run in the lake: %s", lake_error)
            with contextlib.suppress(OSError):
                self._fallback_path.touch()
                with self._fallback_path.open("rb+") as file:  # truncation would release the allocated space
                    file.write(content.ljust(_FALLBACK_FILE_BYTES))

    def read_failure(self, state: StageState | None) -> RunRecord | None:
        """Return the newest failure since a run last started. A killed run counts only if `state` is `STOPPED`."""
        try:
            contents = [self._directory.read_file(name) for name in self._directory.list_names()]
        except ServiceUnavailableError:
            return None  # the caller reports an unavailable lake
        records = {record.worker: record for record in map(_decode_record, contents) if record}
        with contextlib.suppress(OSError):
            fallback_record = _decode_record(self._fallback_path.read_bytes())
            if fallback_record and fallback_record.worker in records:
                records[fallback_record.worker] = fallback_record
        failures = (record for record in records.values() if record.error or state == StageState.STOPPED)
        return max(failures, key=lambda record: (record.error is not None, record.at), default=None)


def _decode_record(content: bytes | None) -> RunRecord | None:
    try:
        return msgspec.json.decode(content or b"", type=RunRecord)
    except msgspec.DecodeError:
        return None
