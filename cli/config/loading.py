"""Settings precedence: flags, then `FUNICULAR_*` variables, then `funicular.toml`, then the saved settings."""

import argparse

from ...schemas.errors import UserError
from ...schemas.settings import ROLES, Settings
from .flags import read_flag_values
from .prices import PRICE_FIELDS
from .saved_settings import read_saved_values, resolve_directory
from .sources import read_environment_values, read_file_values
from .values import LIMIT_SETTINGS, PRICE_SETTINGS, PROMPT_SETTINGS, RESET_VALUE, SettingValues, build_settings
from .variables import check_variable_names


def load_settings(args: argparse.Namespace) -> Settings:
    """Merge all sources into `Settings`. Raise `UserError` if a name or value is invalid."""
    return merge_settings(read_flag_values(args))


def merge_settings(overrides: SettingValues) -> Settings:
    """Return the settings of all other sources, with the normalized `overrides` instead of flags."""
    explicit_values = _read_explicit_values(overrides)
    check_variable_names([value for name, value in explicit_values.items() if name.endswith("_env")])
    inherited_values = _read_inherited_values(explicit_values)
    try:
        return build_settings(inherited_values | explicit_values)
    except UserError as error:  # the explicit values were valid alone, so they conflict with a saved value
        raise UserError(f"{error}. {_describe_limits(inherited_values)}") from error


def describe_saved_limits(args: argparse.Namespace) -> str:
    """Return a sentence that lists the limits and prices inherited from the last run, or "" if there are none."""
    return _describe_limits(_read_inherited_values(_read_explicit_values(read_flag_values(args))))


def _read_explicit_values(overrides: SettingValues) -> SettingValues:
    return read_file_values() | read_environment_values() | overrides


def _read_inherited_values(explicit_values: SettingValues) -> SettingValues:
    """Return the saved values that `explicit_values` does not override. Changing a role's model drops its prices."""
    saved_values = read_saved_values(build_settings(explicit_values))
    overridden_names = set(explicit_values)
    for role in ROLES:
        name = f"{role}.model"
        if name in explicit_values and resolve_directory(explicit_values[name]) != saved_values.get(name):
            overridden_names.update(f"{role}.{field}" for field in PRICE_FIELDS)
    return {name: value for name, value in saved_values.items() if name not in overridden_names}


def _describe_limits(values: SettingValues) -> str:
    assignments = [
        f"{name}={','.join(value) if isinstance(value, list) else value}"
        for name, value in values.items()
        if name in LIMIT_SETTINGS + PRICE_SETTINGS
    ]
    assignments += [f"{name}={values[name][:40]!r}" for name in PROMPT_SETTINGS if name in values]
    if not assignments:
        return ""
    return f"Restored from the last run: {' '.join(assignments)} (reset with `--set NAME={RESET_VALUE}`)."
