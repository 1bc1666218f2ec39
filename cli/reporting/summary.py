"""The summary that is printed at the end of a run."""

import logging
import textwrap
from datetime import timedelta

from ...infra.lake import Lake
from ...infra.lake.queries.problems import find_newest_id_per_agent
from ...infra.lake.queries.totals import read_statistics
from ...schemas.settings import Settings
from ...schemas.tables import ProblemRow
from ...schemas.text import format_single_line
from ...streams.runtime.stop_result import StopResult
from .status_report import format_dead_letters, format_funnel
from .student_warning import describe_failing_student

_MAX_STATEMENT_LENGTH = 360
_MAX_ANSWER_LENGTH = 40
_LINE_WIDTH = 110

log = logging.getLogger(__name__)


def print_summary(lake: Lake, settings: Settings, result: StopResult, elapsed_s: float) -> None:
    """Log the stop reason, the row counts, one example per agent and the dead letters."""
    lines = [f"\nThe run ended after {timedelta(seconds=round(elapsed_s))}: {result.reason}.\n"]
    lines += format_funnel(read_statistics(lake, settings.order, settings.required_attempts))
    lines += _format_examples(lake)
    if student_warning := describe_failing_student(lake):
        lines.append(f"\n{student_warning}")
    if result.dead_letter_count:
        lines += ["\nDead letters", *format_dead_letters(result.dead_letter_count, result.dead_letter_causes)]
    if result.failed_event_count:
        lines.append(f"  This run exits 1, because {result.failed_event_count:,} of its valid events failed.")
    lines.append(f"\nThe table is at {lake.get_table_uri('problems')}")
    log.info("%s", "\n".join(lines))


def _format_examples(lake: Lake) -> list[str]:
    """Return lines that show the newest child of each agent below its parent."""
    children = lake.read_problems(find_newest_id_per_agent(lake), ProblemRow)
    parents = lake.read_problems((child.parent_id or "" for child in children.values()), ProblemRow)
    lines = []
    for child in sorted(children.values(), key=lambda row: row.agent):
        lines.append(f"\n{child.agent}")
        for label, row in (("parent", parents.get(child.parent_id or "")), ("child", child)):
            if row is not None:
                answer = _shorten_text(row.answer)[:_MAX_ANSWER_LENGTH]
                text = f"{_shorten_text(row.statement)} [answer: {answer}; route: {row.route}]"
                lines.append(
                    textwrap.fill(text, _LINE_WIDTH, initial_indent=f"  {label:<8}", subsequent_indent=" " * 10)
                )
    return lines


def _shorten_text(text: str) -> str:
    """Return `text` truncated to one line, without control characters that a terminal would interpret."""
    return textwrap.shorten(format_single_line(text, len(text)), _MAX_STATEMENT_LENGTH)
