"""Formats an estimate as a table or as JSON."""

from collections.abc import Callable, Sequence

import msgspec

from ...schemas.estimation import Estimate, Projection
from ...schemas.outcomes import Usage
from ..reporting.formatting import format_duration, format_table
from ..reporting.spending import format_cost
from .sample_inputs import SampleInputs


def format_estimate(estimate: Estimate, inputs: SampleInputs) -> str:
    columns = (estimate.expected, estimate.low, estimate.high)
    formatters: dict[str, Callable[[Projection], str]] = {
        "rows": lambda projection: f"{projection.rows:,.0f}",
        "rows by the teacher": lambda projection: f"{projection.teacher_rows:,.0f}",
        "tokens": lambda projection: f"{projection.tokens:,.0f}",
        "cost": lambda projection: format_cost(projection.cost) if projection.cost else "-",
        "duration": lambda projection: format_duration(projection.duration_s),
        "seeds processed": lambda projection: f"{projection.seeds:,.0f}",
        f"coverage of {inputs.total_seed_count:,} seeds": lambda projection: f"{_get_coverage(projection, inputs):.1%}",
    }
    rows = [(label, *map(formatter, columns)) for label, formatter in formatters.items()]
    return "\n".join(format_table(("The run adds", "expected", "low (5%)", "high (95%)"), rows, text_column_count=1))


def encode_estimate(estimate: Estimate, inputs: SampleInputs, sample_row_count: int, usage: Sequence[Usage]) -> str:
    document = {
        name: msgspec.structs.asdict(projection) | {"seed_coverage": _get_coverage(projection, inputs)}
        for name, projection in msgspec.structs.asdict(estimate).items()
    }
    document["sample"] = {
        "rows": sample_row_count,
        "tokens": sum(entry.tokens for entry in usage),
        "cost": sum(entry.cost for entry in usage),
    }
    return msgspec.json.encode(document).decode()


def _get_coverage(projection: Projection, inputs: SampleInputs) -> float:
    """Return the fraction of the factory's seeds that it has processed by the end of the run."""
    return 1 - (inputs.waiting_seed_count - projection.seeds) / inputs.total_seed_count
