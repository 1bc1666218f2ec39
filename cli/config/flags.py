"""Command-line flags for settings."""

import argparse
from typing import Any

from msgspec import inspect

from ...schemas.settings.fields import get_setting_fields
from .sources import SETTINGS_FILE
from .values import SettingValues, normalize_setting, split_list

_DEST_PREFIX = "setting:"  # distinguishes settings from other arguments in an `argparse.Namespace`


def add_setting_flag(parser: argparse.ArgumentParser, flag: str, name: str, metavar: str | None = None) -> None:
    """Add `flag` for the setting with the dotted `name`. A list flag accepts commas and can be repeated."""
    field = get_setting_fields()[name]
    options: dict[str, Any] = {"dest": _DEST_PREFIX + name, "help": field.description.replace("%", "%%")}
    if isinstance(field.type, inspect.BoolType):
        options["action"] = argparse.BooleanOptionalAction
    else:
        options["metavar"] = metavar or field.path[-1].upper()
        if isinstance(field.type, inspect.VarTupleType):
            options |= {"action": "extend", "type": split_list}
    parser.add_argument(flag, **options)


def add_location_flags(parser: argparse.ArgumentParser) -> None:
    """Add `--home`, `--kafka`, `--lake` and `--set`."""
    add_setting_flag(parser, "--home", "home", "DIR")
    add_setting_flag(parser, "--kafka", "kafka.hosts", "HOSTS")
    add_setting_flag(parser, "--lake", "lake", "URI")
    add_set_flag(parser)


def add_set_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help=f"Any setting of {SETTINGS_FILE}"
    )


def add_seed_flags(parser: argparse.ArgumentParser) -> None:
    """Add a flag for each setting in the `seeds` section."""
    for name, field in get_setting_fields().items():
        if name.startswith("seeds."):
            add_setting_flag(parser, "--" + field.path[-1].replace("_", "-"), name, "NAME")


def read_flag_values(args: argparse.Namespace) -> SettingValues:
    """Return the values on the command line. A dedicated flag overrides `--set`."""
    entries = [assignment.partition("=")[::2] for assignment in getattr(args, "set", [])]
    entries += [
        (key.removeprefix(_DEST_PREFIX), value) for key, value in vars(args).items() if key.startswith(_DEST_PREFIX)
    ]
    return dict(normalize_setting(name, value, "the command line") for name, value in entries if value is not None)
