"""Prevents an export from filtering on pass rates whose sampling stopped early.

The solver stops as soon as a problem's route is decided, usually after two attempts, which biases the rate toward 0
and 1. Keeping only the problems that reached `max_attempts` does not help, because they are a small fraction of the
problems in any pass rate range.
"""

from collections.abc import Mapping

from ...infra.lake.queries.snapshot import Snapshot
from ...schemas.errors import UserError
from ...schemas.settings.pipeline import SolveSettings
from .selection import TOO_FEW_ATTEMPTS_REASON, Selection


def choose_min_attempts(snapshot: Snapshot, solve_settings: SolveSettings) -> int:
    """Return the number of attempts that the pass rate filter requires by default.

    If all of the student's diagnoses have the same attempt count, and it exceeds `solve_settings.lead`, sampling did
    not stop early and that count is returned. Otherwise the result is the configured sample size.
    """
    attempt_counts = snapshot.list_attempt_counts()
    is_fixed = len(attempt_counts) == 1 and attempt_counts[0] > solve_settings.lead
    return attempt_counts[0] if is_fixed else solve_settings.attempts or solve_settings.max_attempts


def check_sample_sizes(
    selection: Selection, omission_counts: Mapping[str, int], solve_settings: SolveSettings, is_newest_version: bool
) -> None:
    """Raise UserError if rows were omitted for having too few attempts and `selection.measured_only` is false."""
    if (row_count := omission_counts.get(TOO_FEW_ATTEMPTS_REASON)) and not selection.measured_only:
        exceeds_default = (selection.min_attempts or 0) > solve_settings.max_attempts
        attempts_flag = f" --attempts {selection.min_attempts}" if exceeds_default else ""
        raise UserError(
            f"no file was written: {row_count:,} selected problems have fewer than {selection.min_attempts} attempts, "
            "too few for --min-pass-rate and --max-pass-rate. "
            f"Run `funicular run --measure{attempts_flag}`, then export "
            f"{'again' if is_newest_version else 'the newest version'}; or omit them with --measured-only"
        )
