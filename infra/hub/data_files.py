"""Classify the files of a repository or directory by name: their format, and the split that they belong to."""

import re
from pathlib import PurePosixPath

_FORMATS_BY_SUFFIX = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".csv", ".tsv"), "delimited"),
    **dict.fromkeys((".xlsx", ".xlsm"), "workbook"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".arrow", ".feather", ".ipc"), "arrow"),
}
_COMPRESSION_SUFFIX = re.compile(r"\.(?:gz|gzip|bz2|xz|zst|snappy)$")
_METADATA_FILES = {"config.json", "state.json", "dataset_info.json", "dataset_infos.json", "dataset_dict.json"}
_SHARD_NAME = re.compile(r"data/(\w+)-\d{5}-of-\d{5}[^/]*")
_SPLIT_KEYWORDS = {
    "train": {"train", "training"},
    "validation": {"validation", "valid", "dev", "val"},
    "test": {"test", "testing", "eval", "evaluation"},
}
DEFAULT_SPLIT = "train"
CARD_FILE = "README.md"


def get_format(name: str) -> str | None:
    return _FORMATS_BY_SUFFIX.get(PurePosixPath(_COMPRESSION_SUFFIX.sub("", name.lower())).suffix)


def is_data_file(name: str) -> bool:
    """Return whether `name` has a supported format and is not a metadata, hidden, temporary or Excel lock file."""
    parts = name.split("/")
    is_hidden = any(part.startswith((".", "_", "~$")) for part in parts)
    return get_format(name) is not None and parts[-1] not in _METADATA_FILES and not is_hidden


def group_by_split(names: list[str]) -> dict[str, list[str]]:
    """Group relative paths by the hub's naming conventions. A path that names no split belongs to `train`."""
    splits: dict[str, list[str]] = {}
    for name in names:
        splits.setdefault(_infer_split(name), []).append(name)
    return splits


def _infer_split(name: str) -> str:
    if shard := _SHARD_NAME.fullmatch(name):
        return shard[1]
    words = re.findall(r"[a-z]+", name.lower())
    splits = (split for word in words for split, keywords in _SPLIT_KEYWORDS.items() if word in keywords)
    return next(splits, DEFAULT_SPLIT)
