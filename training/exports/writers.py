"""Writes records as JSON Lines or Parquet."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from io import BufferedRandom
from itertools import batched
from pathlib import Path
from typing import BinaryIO

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq
from msgspec import Struct

from ...infra.files import write_atomically
from ...infra.lake.columns import get_arrow_schema
from ...schemas.errors import UserError

type RecordWriter = Callable[[BinaryIO, Iterable[Struct], type[Struct]], None]

_ROW_GROUP_SIZE = 2048  # fixed, so that a file's bytes do not depend on how the lake's rows were batched


def get_writer(path: Path) -> RecordWriter:
    """Return the writer for the extension of `path`."""
    writer = {".jsonl": _write_json_lines, ".parquet": _write_parquet}.get(path.suffix.lower())
    if writer is None:
        raise UserError(f"{path} has an unsupported extension; use .jsonl or .parquet")
    return writer


@contextmanager
def open_output_file(path: Path) -> Iterator[BufferedRandom]:
    """Open a temporary file that replaces `path` if the block succeeds. Convert any OSError to UserError."""
    try:
        if path.exists() and not path.is_file():
            raise UserError(f"{path} is not a regular file; choose another name")
        with write_atomically(path) as file:
            yield file
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror or error}") from error


def _write_json_lines(file: BinaryIO, records: Iterable[Struct], _: type[Struct]) -> None:
    file.writelines(msgspec.json.encode(record) + b"\n" for record in records)


def _write_parquet(file: BinaryIO, records: Iterable[Struct], record_type: type[Struct]) -> None:
    schema = get_arrow_schema(record_type)
    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for row_group in batched(records, _ROW_GROUP_SIZE):
            writer.write_table(pa.Table.from_pylist(msgspec.to_builtins(list(row_group)), schema))
