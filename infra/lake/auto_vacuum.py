"""The vacuum that a running factory starts every hour, as `python -m` with the lake's URI as its argument.

It has its own process because a listing of a million files would otherwise block a worker's threads and its shutdown.
"""

import subprocess
import sys
import time

from ...schemas.errors import ServiceUnavailableError, UserError
from ..processes.supervisor import AsyncSupervisedProcess
from .client import Lake
from .disk_history import DiskHistory, Store
from .metadata import MetadataDirectory
from .retention import RETENTION_DIRECTORY, read_retention_hours
from .vacuum import vacuum_tables

_INTERVAL_S = 3600
_MAX_CLOCK_SKEW_S = 900
_LAST_RUN_FILE = "last_vacuum"  # contains a Unix time


def is_vacuum_due(lake: Lake) -> bool:
    """Return whether `_INTERVAL_S` has passed since the last automatic vacuum finished, or the lake was created."""
    content = MetadataDirectory(lake, RETENTION_DIRECTORY).read_file(_LAST_RUN_FILE) or b""
    if content.isdigit():
        return abs(time.time() - int(content)) > _INTERVAL_S
    return abs(time.time() - lake.open_table("problems").metadata().created_time / 1000) > _INTERVAL_S


async def run_vacuum_process(lake: Lake) -> None:
    """Run `run_automatic_vacuum` in a child process. Cancellation kills it, which is safe at any point."""
    command = [sys.executable, "-P", "-m", __name__, lake.uri]
    process = await AsyncSupervisedProcess.start(command, stderr=subprocess.PIPE)
    try:
        assert process.stderr
        error_lines = (await process.stderr.read()).decode(errors="replace").splitlines()
        if exit_code := await process.wait():
            raise ServiceUnavailableError(error_lines[-1] if error_lines else f"its exit code was {exit_code}")
    finally:
        await process.stop()


def run_automatic_vacuum(lake: Lake) -> None:
    """Delete the expired files of `lake`, and record the time and the size of the remaining files."""
    directory = MetadataDirectory(lake, RETENTION_DIRECTORY)
    _check_clock(directory)
    results = vacuum_tables(lake, read_retention_hours(lake), is_automatic=True)
    directory.write_file(_LAST_RUN_FILE, b"%d" % time.time())
    DiskHistory(lake, Store.LAKE).add_sample(sum(result.remaining_byte_count for result in results))


def _check_clock(directory: MetadataDirectory) -> None:
    """Raise `UserError` if the local clock is ahead of the storage's, since recent files would then appear expired."""
    directory.write_file("clock_check", b"\n")
    if (skew_s := time.time() - directory.get_modification_time("clock_check")) > _MAX_CLOCK_SKEW_S:
        raise UserError(f"this machine's clock is {skew_s:,.0f} s ahead of the lake's storage; synchronize it")


if __name__ == "__main__":
    run_automatic_vacuum(Lake(sys.argv[1]))
