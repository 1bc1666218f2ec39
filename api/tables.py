"""Reading of the lake's tables."""

import re
from collections.abc import Sequence

import pyarrow as pa

from ..cli.config.home import open_existing_lake
from ..infra.lake import TABLES
from ..infra.lake.columns import get_arrow_schema
from ..schemas.errors import ServiceUnavailableError, UserError
from .settings import SettingOverrides, resolve_settings

# deltalake raises one exception type for an invalid condition and for a storage failure.
_CONDITION_ERROR = re.compile(r"(?:Schema error|sql parser error|Error during planning|Cast error): .*")


def read_table(
    name: str = "problems",
    *,
    columns: Sequence[str] | None = None,
    where: str | None = None,
    version: int | None = None,
    settings: SettingOverrides | None = None,
) -> pa.Table:
    """Return the rows of the table `name` that match the SQL condition `where`, in no defined order.

    `version` is by default the newest. The setting `home` or `lake` selects the lake, which may be in use.
    """
    if name not in TABLES:
        raise UserError(f"there is no table {name!r}; choose from {', '.join(sorted(TABLES))}")
    known_columns = TABLES[name].__struct_fields__
    columns = [columns] if isinstance(columns, str) else None if columns is None else list(columns)
    if unknown_columns := [column for column in columns or () if column not in known_columns]:
        raise UserError(f"{name} has no column {unknown_columns[0]!r}; choose from {', '.join(known_columns)}")
    lake = open_existing_lake(resolve_settings(settings))
    try:
        table = lake.read_arrow(name, columns, where, version)
    except ServiceUnavailableError as error:
        if cause := _CONDITION_ERROR.search(str(error)):
            raise UserError(f"cannot read {name} with where={where!r}: {cause[0]}") from None
        raise
    # A scan returns `string_view` columns, which pyarrow cannot sort, filter or join.
    declared_fields = {field.name: field for field in get_arrow_schema(TABLES[name])}
    return table.cast(pa.schema([declared_fields.get(field.name, field) for field in table.schema]))
