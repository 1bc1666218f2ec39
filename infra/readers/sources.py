"""Resolve a path or URI to records that can be read more than once."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from msgspec.structs import replace

from ...schemas.errors import UserError
from ...schemas.records import BadRow, ColumnMatcher, Record, RecordReader
from ...schemas.text import sanitize_text
from ..hub.data_files import group_by_split, is_data_file
from ..hub.reference import DATASET_PREFIX, parse_reference
from .files import read_file

_DELTA_LOG = "_delta_log"


def get_source_name(path: str) -> str:
    """Return the name of `path` for the `source` column."""
    is_hub_dataset = path.startswith(DATASET_PREFIX)
    return sanitize_text(path.removeprefix(DATASET_PREFIX) if is_hub_dataset else os.path.basename(path.rstrip("/")))


@contextmanager
def open_source(path: str, encoding: str, matcher: ColumnMatcher) -> Iterator[RecordReader]:
    """Yield a function that reads `path` from the start on every call."""
    location = Path(path)
    if path.startswith("hf://"):
        yield partial(_read_shards, path, _download_shards(path), encoding, matcher)
    elif path.startswith(("http://", "https://")):
        raise UserError(
            f"{path} is an HTTP URL, which is not supported. Download it, or use {DATASET_PREFIX}OWNER/NAME."
        )
    elif "://" in path or (location / _DELTA_LOG).is_dir():
        from .columnar import read_delta

        yield partial(read_delta, path)
    elif location.is_dir():
        yield partial(_read_shards, path, _list_shards(location), encoding, matcher)
    elif location.is_fifo() or location.is_char_device() or location.is_socket():  # readable only once
        with tempfile.TemporaryDirectory() as directory:
            with location.open("rb") as pipe, (copy := Path(directory, location.name)).open("wb") as file:
                shutil.copyfileobj(pipe, file)
            yield partial(read_file, path, copy, encoding, matcher)
    else:
        yield partial(read_file, path, location, encoding, matcher)


def _download_shards(uri: str) -> dict[str, Path]:
    """Download a hub data set, and return the local path of each file by its path in the repository."""
    from ..runtime.environment import HUB_ENVIRONMENT
    from ..runtime.process import RuntimeProcess

    reference = parse_reference(uri)
    with RuntimeProcess(HUB_ENVIRONMENT) as process:
        files = process.call_function("funicular.infra.hub.download:download_dataset", reference)
    return {name: Path(file) for name, file in files.items()}


def _list_shards(directory: Path) -> dict[str, Path]:
    """Return the data files under `directory` by relative path."""
    if log_directory := next(directory.rglob(_DELTA_LOG), None):
        raise UserError(
            f"{directory} is not a Delta table, but contains Delta tables. Pass one, such as {log_directory.parent}."
        )
    names = sorted(file.relative_to(directory).as_posix() for file in directory.rglob("*") if file.is_file())
    splits = group_by_split(list(filter(is_data_file, names)))
    if not splits:
        raise UserError(f"{directory} is not a Delta table, and contains no file in a supported format.")
    if len(splits) > 1:  # reading them together would train on the test split
        examples = ", ".join(f"{split} ({files[0]})" for split, files in splits.items())
        raise UserError(f"{directory} contains several splits: {examples}. Pass the files or directory of one.")
    return {name: directory / name for name in filter(is_data_file, names)}


def _read_shards(
    path: str, shards: dict[str, Path], encoding: str, matcher: ColumnMatcher
) -> Iterator[Record | BadRow]:
    for name, file in shards.items():
        # Spark and Arrow store a partition column only in the directory's name.
        pairs = (part.partition("=") for part in PurePosixPath(name).parent.parts if "=" in part)
        partition_values = {column: unquote(value) for column, _, value in pairs}
        for row in read_file(f"{name} in {path}", file, encoding, matcher):
            location = f"{row.location} of {sanitize_text(name)}"
            if isinstance(row, BadRow):
                yield BadRow(path, location, row.cause)
            else:
                yield replace(row, location=location, cells=partition_values | row.cells)
