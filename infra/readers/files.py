"""Read one file in any supported format as a stream of records."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ...schemas.errors import UserError
from ...schemas.records import BadRow, ColumnMatcher, Record
from ..hub.data_files import get_format
from .delimited import read_delimited
from .json_text import read_json

_FORMAT_NAMES = "JSON Lines, JSON, CSV, TSV, xlsx, Parquet or Arrow"
_UNSUPPORTED_SUFFIXES = {".xls", ".xlsb", ".ods", ".numbers", ".zip"}


def _open_zstd(path: Path, mode: str) -> Any:
    import pyarrow

    return pyarrow.input_stream(str(path), compression="zstd")


_DECOMPRESSORS: dict[str, Callable[[Path, str], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": _open_zstd,
}


def read_file(path: str, file: Path, encoding: str, matcher: ColumnMatcher) -> Iterator[Record | BadRow]:
    """Yield the records of `file`. `path` is its name in error messages."""
    try:
        yield from _read_by_format(path, file, encoding, matcher)
    except FileNotFoundError:
        raise UserError(f"{path} does not exist. Pass a {_FORMAT_NAMES} file, a directory, or a Delta table.") from None
    except UnicodeError:
        raise UserError(
            f"{path} is not {encoding.removesuffix('-sig')} text. Save it in UTF-8, "
            "or pass its encoding, as in --encoding utf-16 or --encoding cp1252."
        ) from None
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise UserError(f"Cannot read {path}: {error}. Check that it is readable and not truncated.") from None


def _read_by_format(path: str, file: Path, encoding: str, matcher: ColumnMatcher) -> Iterator[Record | BadRow]:
    suffix = file.suffix.lower()
    if suffix in _UNSUPPORTED_SUFFIXES:
        raise UserError(f"{path} is a {suffix} file, which is not supported. Save or unpack it as {_FORMAT_NAMES}.")

    def open_bytes() -> Any:
        return _DECOMPRESSORS.get(suffix, open)(file, "rb")

    file_format = get_format(file.name)
    if file_format is None:
        with _decode_stream(open_bytes(), encoding) as text:
            file_format = "json" if text.read(1000).lstrip().startswith(("{", "[")) else "delimited"
    with open_bytes() as stream:
        if file_format == "json":
            yield from read_json(path, _decode_stream(stream, encoding), matcher)
        elif file_format == "delimited":
            yield from read_delimited(path, _decode_stream(stream, encoding), matcher)
        elif file_format == "workbook":
            from .workbooks import read_workbook

            yield from read_workbook(path, stream, matcher)
        else:
            from .columnar import read_arrow, read_parquet

            yield from (read_arrow if file_format == "arrow" else read_parquet)(path, stream)


def _decode_stream(stream: Any, encoding: str) -> io.TextIOWrapper:
    try:
        return io.TextIOWrapper(stream, encoding=encoding)
    except LookupError:
        raise UserError(f"--encoding {encoding} is unknown. Try utf-8, utf-16 or cp1252.") from None
