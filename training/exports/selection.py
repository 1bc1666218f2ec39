"""The row filters of an export."""

from enum import StrEnum

from msgspec import Struct

from ...infra.lake.queries.students import Student
from ...schemas.errors import UserError
from ...schemas.problem import Agent, Domain, Engine, Evidence, Pool, Subject
from .rows import ExportRow

OTHER_STUDENT_REASON = "only an earlier student attempted it; see `funicular run --measure`"
TOO_FEW_ATTEMPTS_REASON = "too few attempts for a pass rate; see `funicular run --measure`"


class Split(StrEnum):
    ALL = "all"
    TRAIN = "train"
    TEST = "test"  # the families that `funicular train` holds out


class Selection(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The filters, as the dataset card prints them. An empty tuple or None disables a filter."""

    domains: tuple[Domain, ...] = ()
    subjects: tuple[Subject, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    pools: tuple[Pool, ...] = ()
    engines: tuple[Engine, ...] = ()
    agents: tuple[str, ...] = ()
    seeds: bool = True  # whether to include seeds
    hints: bool = False  # whether to include hinted rows
    reasoning_only: bool = False  # omit rows with no stored reasoning
    min_level: int | None = None
    max_level: int | None = None
    min_pass_rate: float | None = None
    max_pass_rate: float | None = None
    min_attempts: int | None = None  # the sample size that the pass rate filter requires
    measured_only: bool = False  # omit rows with fewer than `min_attempts` attempts, instead of failing
    split: Split = Split.ALL
    test_share: float | None = None
    keep_withdrawn: bool = False

    def __post_init__(self) -> None:
        _validate_range("level", self.min_level, self.max_level, 1, 10)
        _validate_range("pass-rate", self.min_pass_rate, self.max_pass_rate, 0, 1)
        if (self.min_attempts is not None or self.measured_only) and not self.has_pass_rate_filter:
            raise UserError("--attempts and --measured-only need --min-pass-rate or --max-pass-rate")
        if self.min_attempts is not None and self.min_attempts < 1:
            raise UserError(f"--attempts must be at least 1, not {self.min_attempts}")

    @property
    def has_pass_rate_filter(self) -> bool:
        return self.min_pass_rate is not None or self.max_pass_rate is not None

    def get_pass_rate_omission_reason(self, row: ExportRow, student: Student) -> str | None:
        """Return the reason why the pass rate filter omits `row`, or None if it does not."""
        if not self.has_pass_rate_filter:
            return None
        if row.checkpoint not in student.checkpoints:
            return OTHER_STUDENT_REASON
        if not student.has_measured(row.checkpoint, row.attempts, self.min_attempts or 1):
            return TOO_FEW_ATTEMPTS_REASON
        return None if _is_in_range(row.pass_rate, self.min_pass_rate, self.max_pass_rate) else "filtered by pass rate"

    def get_label_omission_reason(self, row: ExportRow) -> str | None:
        """Return the reason why a filter on labels omits `row`, or None if none does."""
        for column, value, allowed_values in (
            ("domain", row.domain, self.domains),
            ("subject", row.subject, self.subjects),
            ("evidence", row.evidence, self.evidence),
            ("pool", row.pool, self.pools),
            ("engine", row.engine, self.engines),
            ("agent", row.agent, self.agents),
        ):
            if allowed_values and value not in allowed_values:
                return f"filtered by {column}"
        if row.agent == Agent.SEED and not self.seeds:
            return "a seed"
        if row.hint_fraction is not None and not self.hints:
            return "has a hint; see --hints"
        if self.reasoning_only and not row.reasoning:
            return "no stored reasoning"
        if not _is_in_range(row.level, self.min_level, self.max_level):
            return "filtered by level"
        return None


def _is_in_range(value: float | None, minimum: float | None, maximum: float | None) -> bool:
    """Return whether `value` is within the inclusive bounds. None is in range only if there are no bounds."""
    if value is None:
        return minimum is None and maximum is None
    return (minimum is None or minimum <= value) and (maximum is None or value <= maximum)


def _validate_range(
    flag_suffix: str, minimum: float | None, maximum: float | None, lower_limit: int, upper_limit: int
) -> None:
    for flag_prefix, value in (("min", minimum), ("max", maximum)):
        if value is not None and not lower_limit <= value <= upper_limit:
            raise UserError(f"--{flag_prefix}-{flag_suffix} must be from {lower_limit} to {upper_limit}, not {value}")
    if minimum is not None and maximum is not None and minimum > maximum:
        raise UserError(f"--min-{flag_suffix} {minimum} exceeds --max-{flag_suffix} {maximum}, so no row could match")
