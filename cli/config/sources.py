"""Setting values from the settings file and from environment variables."""

import tomllib
from pathlib import Path

from ...schemas.errors import UserError
from ...schemas.settings.fields import get_setting_fields
from .values import SettingValues, normalize_setting
from .variables import get_variable_name, read_variables

SETTINGS_FILE = "funicular.toml"


def read_file_values() -> SettingValues:
    """Return the values in the settings file of the working directory, if it exists."""
    path = Path(SETTINGS_FILE)
    if not path.is_file():
        return {}
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{path}: {error}") from error
    values = {}
    for key, value in document.items():
        entries = {f"{key}.{name}": item for name, item in value.items()} if isinstance(value, dict) else {key: value}
        values |= dict(normalize_setting(name, item, SETTINGS_FILE) for name, item in entries.items())
    return values


def read_environment_values() -> SettingValues:
    """Return the values of the non-empty `FUNICULAR_SECTION_NAME` variables."""
    variables = read_variables()
    return dict(
        normalize_setting(name, variables[variable], variable)
        for name in get_setting_fields()
        if (variable := get_variable_name(name)) in variables
    )
