"""The dataset card: an export's contents, omissions and provenance. It omits the export time, to be reproducible."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from importlib.metadata import version

import msgspec

from ...infra.lake.queries.snapshot import Snapshot
from ...schemas.problem import Engine
from .chats import ChatBuilder
from .formats import FORMATS
from .rows import ExportRow
from .selection import Selection

_COUNTED_COLUMNS = ("subject", "level", "evidence", "agent", "engine", "pool")
_MAX_TABLE_ROWS = 30


class ExportSummary:
    """Statistics of an export, accumulated while its records are written."""

    def __init__(self, version: int, chats: ChatBuilder) -> None:
        self.version = version
        self.chats = chats
        self.record_count = 0
        self.reasoning_count = 0  # records whose row has stored reasoning
        self.sha256 = ""
        self.card_blocks: list[str] = []  # the Markdown blocks that follow the card's title
        self.omission_counts = Counter[str]()  # rows by reason
        self.family_counts = Counter[str]()  # records by `root_id`
        self.component_family_ids = set[str]()  # the other families that the composed rows use
        self.value_counts = defaultdict[str, Counter](Counter)  # records by column, then by value

    def add_row(self, row: ExportRow) -> None:
        self.record_count += 1
        self.reasoning_count += bool(row.reasoning)
        self.family_counts[row.root_id] += 1
        self.component_family_ids.update(seed.root_id for seed in row.dependency_seeds or ())
        for column in _COUNTED_COLUMNS:
            self.value_counts[column][getattr(row, column)] += 1
        self.value_counts["student"][row.checkpoint] += 1
        if row.engine == Engine.MODEL:
            self.value_counts["teacher"][row.source] += 1


def get_card_metadata(format_name: str) -> dict[str, list[str]]:
    return {"task_categories": ["text-generation"], "tags": ["synthetic", "funicular", format_name]}


def render_card(format_name: str, summary: ExportSummary) -> str:
    """Return the dataset card of one file as Markdown."""
    header = "".join(f"{key}: [{', '.join(values)}]\n" for key, values in get_card_metadata(format_name).items())
    return "\n\n".join([f"---\n{header}---", f"# {FORMATS[format_name].description}", *summary.card_blocks]) + "\n"


def render_hub_card(format_name: str, repository: str, summaries: Mapping[str, ExportSummary]) -> str:
    """Return the card of a hub data set without its YAML header, with one section for each split in `summaries`."""
    blocks = [
        f"# {FORMATS[format_name].description}",
        f'```python\nfrom datasets import load_dataset\n\nsplits = load_dataset("{repository}")\n```',
        _render_counts("split", {split: summary.record_count for split, summary in summaries.items()}),
        "A family is a seed with its rewrites, and has one `root_id`. No family is in both splits.",
    ]
    for split, summary in summaries.items():
        blocks.append(f"## The {split} split")
        blocks += (f"#{block}" if block.startswith("#") else block for block in summary.card_blocks)
    return "\n\n".join(blocks) + "\n"


def render_card_blocks(
    summary: ExportSummary, format_name: str, selection: Selection, snapshot: Snapshot, holdout_count: int
) -> list[str]:
    """Return the Markdown blocks that describe one exported file."""
    export_format, value_counts = FORMATS[format_name], summary.value_counts
    metadata = {
        "Records": f"{summary.record_count:,}",
        "Families": f"{len(summary.family_counts):,}",
        "Columns": ", ".join(map(_format_code_span, export_format.record_type.__struct_fields__)),
        "SHA-256": _format_code_span(summary.sha256),
        "Table": f"`problems`, id {_format_code_span(snapshot.table_id)}",
        "Version": (
            f"{snapshot.version}, of {snapshot.row_count:,} rows, last written at {snapshot.cutoff:%Y-%m-%d %H:%M} UTC"
        ),
        "Student": _format_code_span(snapshot.student.model or "none"),
        "Prompt": _format_code_span(msgspec.json.encode(summary.chats.prompt).decode()),
        "Reasoning": f"stored for {summary.reasoning_count:,} records; `--reasoning {summary.chats.reasoning_style}`",
        "Selection": _format_code_span(msgspec.json.encode(selection).decode()),
        "Screened against": f"{holdout_count:,} held-out statements",
        "Written by": f"Funicular {version('funicular')}",
    }
    omissions = ((reason, f"{row_count:,}") for reason, row_count in sorted(summary.omission_counts.items()))
    blocks = [
        _render_table("Format", _format_code_span(format_name), metadata.items()),
        "## Contents",
        *(_render_counts(column, value_counts[column]) for column in _COUNTED_COLUMNS),
        "## Provenance",
        "Each record is a seed or a rewrite of one, so the terms of its seed file and of any teacher may apply. "
        "A seed's answer is as its file gave it. A record's `checkpoint` names the student behind its pass rate, "
        "and `attempts` is the size of the sample.",
        _render_counts("seed file", _count_records_by_seed_file(snapshot, summary.family_counts)),
        _render_counts("teacher", value_counts["teacher"]),
        _render_counts("student", value_counts["student"]),
        "## Left out",
        _render_table("Reason", "Rows", omissions) or "No row of this version.",
    ]
    return list(filter(None, blocks))


def _count_records_by_seed_file(snapshot: Snapshot, family_counts: Counter[str]) -> Counter[str]:
    file_counts = Counter[str]()
    for root_id, source in snapshot.read_seed_sources():
        file_name = source.rpartition(", ")[0] or source  # a source looks like "seeds.csv, row 3"
        file_counts[file_name] += family_counts[root_id]
    return +file_counts


def _render_counts(column: str, counts: Mapping) -> str:
    """Return a table of `counts`, sorted by level if `column` is "level" and otherwise by descending count."""
    entries = sorted(counts.items(), key=lambda item: (item[0] or 0) if column == "level" else (-item[1], str(item[0])))
    table_rows = [
        (_format_code_span(str(value)) if value else "none", f"{count:,}") for value, count in entries[:_MAX_TABLE_ROWS]
    ]
    if remaining_entries := entries[_MAX_TABLE_ROWS:]:
        table_rows.append((f"{len(remaining_entries):,} others", f"{sum(count for _, count in remaining_entries):,}"))
    return _render_table(column.capitalize(), "Records", table_rows)


def _render_table(left_heading: str, right_heading: str, table_rows: Iterable[tuple[str, str]]) -> str:
    """Return a two-column Markdown table, or "" if `table_rows` is empty."""
    body = "".join(f"\n| {name} | {value} |" for name, value in table_rows)
    return body and f"| {left_heading} | {right_heading} |\n|---|---|{body}"


def _format_code_span(text: str) -> str:
    """Return `text` as inline code that is safe in a table cell. File and model names may contain Markdown syntax."""
    return "`" + " ".join(text.replace("`", "'").replace("|", "\\|").split()) + "`"
