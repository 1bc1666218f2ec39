"""Read Parquet files, Arrow files and Delta tables in batches."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from ...schemas.errors import UserError
from ...schemas.records import Record

_BATCH_ROW_COUNT = 1024
_ARROW_FILE_SIGNATURE = b"ARROW1"


def read_parquet(path: str, stream: BinaryIO) -> Iterator[Record]:
    try:
        yield from _create_records(_read_parquet_rows(stream))
    except pa.ArrowException as error:
        raise UserError(f"Cannot read {path} as Parquet: {error}") from None


def read_arrow(path: str, stream: BinaryIO) -> Iterator[Record]:
    """Read the file format of Feather and Polars, or the stream format of Hugging Face `datasets`."""
    is_file_format = stream.read(len(_ARROW_FILE_SIGNATURE)) == _ARROW_FILE_SIGNATURE
    stream.seek(0)
    try:
        if is_file_format:
            reader = pa.ipc.open_file(stream)
            batches = map(reader.get_batch, range(reader.num_record_batches))
        else:
            batches = reader = pa.ipc.open_stream(stream)
        yield from _create_records(_convert_batches(batches, reader.schema))
    except pa.ArrowException as error:
        raise UserError(f"Cannot read {path} as Arrow: {error}") from None


def read_delta(path: str) -> Iterator[Record]:
    from deltalake import DeltaTable
    from deltalake.exceptions import DeltaError
    from pyarrow.dataset import get_partition_keys

    try:
        # Arrow's dataset scanner would read a whole file ahead of a slow consumer.
        files = DeltaTable(path).to_pyarrow_dataset().get_fragments()
        partitioned_files = ((get_partition_keys(file.partition_expression), file) for file in files)
        yield from _create_records(
            keys | row for keys, file in partitioned_files for row in _read_parquet_rows(file.open())
        )
    except (DeltaError, pa.ArrowException) as error:
        raise UserError(f"Cannot read {path} as a Delta table: {error}") from None


def _read_parquet_rows(stream: BinaryIO) -> Iterator[dict[str, Any]]:
    # Without a buffer size, Arrow loads a whole row group, which can be the whole file.
    file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
    return _convert_batches(file.iter_batches(_BATCH_ROW_COUNT, use_threads=False), file.schema_arrow)


def _convert_batches(batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> Iterator[dict[str, Any]]:
    class_names = _read_class_names(schema)
    has_maps = any(map(pa.types.is_map, schema.types))  # converting maps slows down every other type
    for batch in batches:
        for row in _cast_float32_to_text(batch).to_pylist(maps_as_pydicts="lossy" if has_maps else None):
            for column, names in class_names.items():
                row[column] = names.get(row[column])
            yield row


def _read_class_names(schema: pa.Schema) -> dict[str, dict[int, str]]:
    """Return the names of each `ClassLabel` column, whose cells `datasets` stores as indexes."""
    features = json.loads((schema.metadata or {}).get(b"huggingface", b"{}")).get("info", {}).get("features", {})
    return {
        column: dict(enumerate(feature["names"]))
        for column, feature in features.items()
        if column in schema.names and isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
    }


def _create_records(rows: Iterable[dict[str, Any]]) -> Iterator[Record]:
    for row_number, cells in enumerate(rows, 1):
        yield Record(f"row {row_number}", cells)


def _cast_float32_to_text(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Cast float32 columns to strings, since Python would widen 0.1 to 0.10000000149011612."""
    columns = [column.cast(pa.string()) if column.type == pa.float32() else column for column in batch.columns]
    return pa.RecordBatch.from_arrays(columns, names=batch.schema.names)
