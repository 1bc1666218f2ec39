"""Reading of seed files."""

import os
from itertools import islice

from ..cli.seed_files import SeedFiles
from ..schemas.errors import UserError
from ..schemas.problem import Problem
from .blocking import call_outside_event_loop
from .settings import SettingOverrides, resolve_settings


def read_seeds(
    path: str | os.PathLike[str], *, limit: int | None = None, settings: SettingOverrides | None = None
) -> list[Problem]:
    """Return the first `limit` seeds of a file, directory, Delta table or `hf://` data set, or all of them.

    Log a warning for each invalid row. Raise `UserError` if `path` is unreadable or has no valid row.
    """
    if limit is not None and limit < 1:
        raise UserError(f"limit must be at least 1, not {limit}")
    seed_settings = resolve_settings(settings).seeds
    seed_files = call_outside_event_loop(lambda: SeedFiles([os.path.expanduser(path)], seed_settings))
    return list(islice(seed_files, limit))
