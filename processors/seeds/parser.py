"""Convert the records of one source to seeds: validate its columns, then build a problem from each record."""

from collections.abc import Iterator
from itertools import chain, islice

from ...schemas.errors import UserError
from ...schemas.problem import Problem
from ...schemas.records import BadRow, Record, RecordReader
from ...schemas.settings.seeds import SeedSettings
from .answers import EquivalenceCheck
from .builder import SeedBuilder, build_statement_seed
from .cells import is_chat
from .columns import get_configured_columns
from .conventions import FileConventions, Row, parse_row
from .errors import UnusableRowError

_SAMPLE_ROW_COUNT = 200


def parse_seeds(
    path: str,
    source_name: str,
    read_records: RecordReader,
    settings: SeedSettings,
    *,
    need_answer: bool,
    is_equivalent: EquivalenceCheck,
) -> Iterator[Problem | BadRow]:
    """Yield a seed or a `BadRow` for each record. Raise `UserError` if a column is missing or no row is usable.

    `path` names the source in messages, and `source_name` in each seed's `source` field.
    """
    rows = (parse_row(record, settings) if isinstance(record, Record) else record for record in read_records())
    sample = list(islice(rows, _SAMPLE_ROW_COUNT))
    sample_rows = [row for row in sample if isinstance(row, Row)]
    if not sample_rows:
        cause = sample[0] if sample else "A table needs a header row, and data rows below it."
        raise UserError(f"{path} has no readable rows. {cause}")
    _check_columns(path, sample_rows, settings, need_answer)
    builder = SeedBuilder(path, FileConventions(read_records, settings), is_equivalent)
    build_seed = builder.build_seed if need_answer else build_statement_seed
    first_bad_row, has_seeds = None, False
    for row in chain(sample, rows):
        try:
            result = row if isinstance(row, BadRow) else build_seed(row, f"{source_name}, {row.location}")
        except UnusableRowError as cause:
            assert isinstance(row, Row)
            result = BadRow(path, row.location, str(cause))
        if isinstance(result, BadRow):
            first_bad_row = first_bad_row or result
        else:
            has_seeds = True
        yield result
    if not has_seeds:
        raise UserError(f"No row of {path} is usable; the first is {first_bad_row}. {_describe_columns(sample_rows)}")


def _describe_columns(rows: list[Row]) -> str:
    names = [repr(name[:40]) for name in dict.fromkeys(chain.from_iterable(row.cells for row in rows)) if name]
    return f"Its columns are {', '.join(names[:40]) or 'unnamed'}{', ...' if len(names) > 40 else ''}."


def _check_columns(path: str, rows: list[Row], settings: SeedSettings, need_answer: bool) -> None:
    for role, name in get_configured_columns(settings).items():
        if (need_answer or role == "statement") and not any(getattr(row.layout, role) for row in rows):
            raise UserError(f"{path} has no column {name!r}, which --{role}-column names. {_describe_columns(rows)}")
    missing_roles = []
    if not any(row.layout.statement for row in rows):
        missing_roles.append("statement")
    if need_answer and not any(map(_may_contain_answer, rows)):
        missing_roles.append("answer")
    if missing_roles:
        role_names = " or the ".join(missing_roles)
        flags = " and ".join(f"--{role}-column NAME" for role in missing_roles)
        raise UserError(f"Cannot find the {role_names} in {path}. {_describe_columns(rows)} Pass {flags}.")


def _may_contain_answer(row: Row) -> bool:
    layout = row.layout
    has_column = any((layout.answer, layout.solution, layout.program, layout.tests, layout.io_tests))
    return has_column or is_chat(row.cells.get(layout.statement))
