"""A read-only check of a lake. `Lake.open_table` is not used, because it adds missing tables and columns."""

import os
from pathlib import Path

from deltalake import DeltaTable
from deltalake.exceptions import TableNotFoundError

from ...schemas.errors import UserError
from .client import Lake, check_format_version

_STORAGE_OPTIONS = {"max_retries": "1", "timeout": "10s"}  # by default an unreachable store is retried for minutes


def probe_lake(lake: Lake) -> int | None:
    """Return the version of the `problems` table, or None if the lake does not exist yet.

    Raise `UserError` or `ServiceUnavailableError` if the lake is unreadable, or is a directory that is not writable.
    """
    is_local = "://" not in lake.uri
    if is_local:
        path = next(path for path in (Path(lake.uri), *Path(lake.uri).parents) if path.exists())
        if not (path.is_dir() and os.access(path, os.W_OK | os.X_OK)):
            raise UserError(f"{path} is not a writable directory; change --home or --lake")
        if not (Path(lake.uri) / "problems").is_dir():
            return None
    with lake.translate_errors():
        try:
            table = DeltaTable(lake.get_table_uri("problems"), storage_options=None if is_local else _STORAGE_OPTIONS)
        except TableNotFoundError:
            return None
    check_format_version(table)
    return table.version()
