"""Conversion from row classes to Arrow. The classes in `schemas` are the only definition of each table's columns."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import msgspec
import pyarrow as pa
from deltalake import DeltaTable, Field, Schema
from msgspec import Struct, inspect

_SCALAR_TYPES = {
    inspect.StrType: pa.string(),
    inspect.EnumType: pa.string(),
    inspect.LiteralType: pa.string(),
    inspect.IntType: pa.int64(),
    inspect.FloatType: pa.float64(),
    inspect.BoolType: pa.bool_(),
    inspect.DateTimeType: pa.timestamp("us", "UTC"),  # without a time zone, Delta would require reader version 3
}


@cache
def get_arrow_schema(row_type: type[Struct]) -> pa.Schema:
    """Return the schema of `row_type`, with each field's description as the column comment."""
    return pa.schema(list(_to_arrow_type(inspect.type_info(row_type))))


def find_missing_columns(table: DeltaTable, row_type: type[Struct]) -> list[Field]:
    """Return the columns of `row_type` that the stored schema of `table` does not have."""
    missing_names = set(row_type.__struct_fields__) - {column.name for column in table.schema().fields}
    if not missing_names:
        return []
    return [column for column in Schema.from_arrow(get_arrow_schema(row_type)).fields if column.name in missing_names]


def to_arrow(rows: Sequence[Struct]) -> pa.Table:
    """Convert `rows`, which must not be empty, to an Arrow table."""
    # Delta rejects data whose column comments differ from those that the table was created with.
    schema = pa.schema([column.remove_metadata() for column in get_arrow_schema(type(rows[0]))])
    columns: list[Any] = list(zip(*map(msgspec.structs.astuple, rows), strict=True))
    for index, column in enumerate(schema):
        if pa.types.is_list(column.type) and pa.types.is_struct(column.type.value_type):
            columns[index] = [items and list(map(msgspec.structs.asdict, items)) for items in columns[index]]
    return pa.table(columns, schema=schema)


def _to_arrow_type(field_type: inspect.Type) -> pa.DataType:
    match field_type:
        case inspect.Metadata():
            return _to_arrow_type(field_type.type)
        case inspect.UnionType():
            return _to_arrow_type(next(item for item in field_type.types if not isinstance(item, inspect.NoneType)))
        case inspect.VarTupleType():
            return pa.list_(_to_arrow_type(field_type.item_type))
        case inspect.StructType():
            return pa.struct([_to_arrow_field(field) for field in field_type.fields])
    return _SCALAR_TYPES[type(field_type)]


def _to_arrow_field(field: inspect.Field) -> pa.Field:
    json_schema = field.type.extra_json_schema if isinstance(field.type, inspect.Metadata) else None
    metadata = {"comment": json_schema["description"]} if json_schema else None
    return pa.field(field.name, _to_arrow_type(field.type), metadata=metadata)
