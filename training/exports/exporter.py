"""Exports a training set: reads a snapshot, filters its rows, and writes the records and their dataset card."""

import dataclasses
import hashlib
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ...infra.lake import Lake
from ...infra.lake.queries.snapshot import Snapshot
from ...infra.lake.retention import record_used_version
from ...schemas.errors import ServiceUnavailableError, UserError
from ...schemas.settings import Settings
from ..exclusions import load_exclusion_policy
from ..splits import FamilySplit
from .chats import ChatBuilder, ReasoningStyle, choose_reasoning_style, read_student_format
from .dataset_card import ExportSummary, render_card, render_card_blocks
from .formats import FORMATS, RecordsWithRows
from .pass_rates import check_sample_sizes, choose_min_attempts
from .rows import ExportRow
from .selection import Selection, Split
from .writers import get_writer, open_output_file

log = logging.getLogger(__name__)


class EmptyExportError(UserError):
    """The selection matches no record."""


def get_card_path(output_path: Path) -> Path:
    return output_path.with_name(f"{output_path.name}.card.md")


def export_dataset(
    lake: Lake,
    format_name: str,
    output_path: Path,
    selection: Selection,
    settings: Settings,
    version: int | None = None,
    reasoning_style: ReasoningStyle | None = None,
) -> ExportSummary:
    """Write `output_path` and its dataset card, or raise an error and leave both files unchanged.

    The same `version` and `selection` give the same bytes, until the exclusion policy excludes one of their rows.
    `reasoning_style` is by default that of the student.
    """
    write_records, export_format = get_writer(output_path), FORMATS[format_name]
    snapshot = Snapshot(lake, version, settings.prompt)
    reasoning_format = read_student_format(settings, snapshot)
    if reasoning_style is None and export_format.thinking_record_type:
        reasoning_style = choose_reasoning_style(reasoning_format, snapshot)
    chats = ChatBuilder(settings.prompt, reasoning_style or ReasoningStyle.NONE, reasoning_format)
    summary = ExportSummary(snapshot.version, chats)
    if selection.has_pass_rate_filter and selection.min_attempts is None:
        selection = replace(selection, min_attempts=choose_min_attempts(snapshot, settings.solve))
    split = None if selection.split == Split.ALL else FamilySplit(lake, selection.test_share or 0)
    with open_output_file(get_card_path(output_path)) as card_file, open_output_file(output_path) as data_file:
        policy = load_exclusion_policy(lake, snapshot.read_statements())
        if selection.keep_withdrawn:
            policy = dataclasses.replace(policy, rejected_ids=frozenset(), seed_revisions={})

        def get_omission_reason(row: ExportRow) -> str | None:
            """Return why `row` is omitted, or None.

            The pass rate is checked last, so that only rows that pass the other filters need a measured pass rate.
            """
            if reason := selection.get_label_omission_reason(row):
                return reason
            if split and split.is_test(row.root_id) != (selection.split == Split.TEST):
                return "in the other split"
            if split and split.is_mixed(row):
                return "composed from both splits"
            rejection = policy.get_exclusion_reason(row, match_statement=False)
            return rejection.detail if rejection else selection.get_pass_rate_omission_reason(row, snapshot.student)

        rows = export_format.read_rows(snapshot, selection.min_attempts or 1)
        selected_rows = _filter_rows(rows, get_omission_reason, summary.omission_counts)
        records = export_format.build_records(selected_rows, summary.omission_counts, chats)
        write_records(data_file, _count_records(records, summary), export_format.get_record_type(chats.reasoning_style))
        summary.omission_counts = +summary.omission_counts  # drops the zero counts
        check_sample_sizes(selection, summary.omission_counts, settings.solve, is_newest_version=version is None)
        if not summary.record_count:
            raise EmptyExportError(_describe_empty_export(format_name, snapshot, summary.omission_counts))
        if split:
            _record_split(split, {*summary.family_counts, *summary.component_family_ids})
        record_used_version(lake, snapshot.version)
        data_file.seek(0)
        summary.sha256 = hashlib.file_digest(data_file, "sha256").hexdigest()
        summary.card_blocks = render_card_blocks(summary, format_name, selection, snapshot, len(policy.holdouts.ids))
        card_file.write(render_card(format_name, summary).encode())
    return summary


def _filter_rows(
    rows: Iterable[ExportRow], get_omission_reason: Callable[[ExportRow], str | None], omission_counts: Counter[str]
) -> Iterator[ExportRow]:
    for row in rows:
        if reason := get_omission_reason(row):
            omission_counts[reason] += 1
        else:
            yield row


def _count_records(records: RecordsWithRows, summary: ExportSummary) -> Iterator[Struct]:
    """Yield each record, after adding its row to `summary`."""
    for record, row in records:
        summary.add_row(row)
        yield record


def _describe_empty_export(format_name: str, snapshot: Snapshot, omission_counts: Counter[str]) -> str:
    reasons = "; ".join(f"{reason}: {row_count:,}" for reason, row_count in omission_counts.most_common())
    return (
        f"nothing to export as {format_name}, so no file was written. "
        f"Version {snapshot.version} of problems has {snapshot.row_count:,} rows{reasons and f' ({reasons})'}"
    )


def _record_split(split: FamilySplit, root_ids: Iterable[str]) -> None:
    """Record the split of `root_ids`. A failure is only a warning, so that a read-only lake can be exported."""
    try:
        split.record_families(root_ids)
    except ServiceUnavailableError as error:
        log.warning("Could not record the exported families' split, so another --test-share can change it: %s", error)
