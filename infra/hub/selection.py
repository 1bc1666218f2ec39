"""Select the files of one config and split of a data set."""

import re
from typing import Any

from ...schemas.errors import UserError
from .data_files import DEFAULT_SPLIT, group_by_split, is_data_file
from .reference import DatasetReference

_DEFAULT_CONFIG = "default"
_GLOB_TOKENS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def select_files(reference: DatasetReference, file_names: list[str], configs: list[dict[str, Any]]) -> list[str]:
    """Return the `file_names` that `reference` selects. `configs` comes from the data set card, and may be empty."""
    names = sorted(filter(is_data_file, file_names))
    if reference.path:
        names = _match_patterns(names, [reference.path, reference.path + "/**"])
    if not names:
        raise UserError(f"{reference.uri} has no JSON, CSV, TSV, xlsx, Parquet or Arrow file.")
    configs_by_name = {str(config.get("config_name", _DEFAULT_CONFIG)): config for config in configs}
    if not configs_by_name or (reference.path and not reference.config):
        configs_by_name = {_DEFAULT_CONFIG: {}}
    default_name = next(
        (name for name, config in configs_by_name.items() if config.get("default") or name == _DEFAULT_CONFIG), None
    )
    config_name = _choose_name(reference, "config", reference.config or default_name, list(configs_by_name))
    splits = _list_splits(configs_by_name[config_name], names)
    split = _choose_name(reference, "split", reference.split, list(splits))
    if not splits[split]:
        raise UserError(f"{reference.uri} has no file in a supported format for config {config_name}, split {split}.")
    return splits[split]


def _choose_name(reference: DatasetReference, parameter: str, requested_name: str | None, choices: list[str]) -> str:
    """Return `requested_name`, or the only choice if it is None. Otherwise raise `UserError` listing `choices`."""
    if requested_name in choices or (not requested_name and len(choices) == 1):
        return requested_name or choices[0]
    cause = f"has no {parameter} {requested_name!r}" if requested_name else f"has several {parameter}s"
    config = f"config={reference.config}&" if parameter == "split" and reference.config else ""
    example = f"{reference.uri.partition('?')[0]}?{config}{parameter}={choices[0]}"
    raise UserError(f"{reference.uri} {cause}. Choose from {', '.join(choices)}, as in '{example}'.")


def _list_splits(config: dict[str, Any], names: list[str]) -> dict[str, list[str]]:
    directory = f"{config['data_dir'].strip('/')}/" if config.get("data_dir") else ""
    relative_names = [name.removeprefix(directory) for name in names if name.startswith(directory)]
    data_files = config.get("data_files")
    if isinstance(data_files, list) and data_files and isinstance(data_files[0], dict):
        data_files = {entry["split"]: entry["path"] for entry in data_files}
    if not data_files:
        splits = group_by_split(relative_names) or {DEFAULT_SPLIT: []}
    else:
        patterns = data_files if isinstance(data_files, dict) else {DEFAULT_SPLIT: data_files}
        splits = {str(split): _match_patterns(relative_names, pattern) for split, pattern in patterns.items()}
    return {split: [directory + name for name in files] for split, files in splits.items()}


def _match_patterns(names: list[str], patterns: str | list[str]) -> list[str]:
    expressions = [_translate_glob(pattern) for pattern in ([patterns] if isinstance(patterns, str) else patterns)]
    return [name for name in names if any(re.fullmatch(expression, name) for expression in expressions)]


def _translate_glob(pattern: str) -> str:
    """Convert the glob `pattern` to a regular expression.

    Unlike in `fnmatch`, `*` does not match a slash, because it would then match the files of other configs.
    """
    tokens = re.findall(r"\*\*/?|\[[\w-]+]|.", pattern.removeprefix("./"))
    return "".join(_GLOB_TOKENS.get(token) or (token if len(token) > 1 else re.escape(token)) for token in tokens)
