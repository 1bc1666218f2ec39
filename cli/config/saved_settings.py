"""The settings that a run saves in the home directory, so that later commands need not repeat them."""

import os
from operator import attrgetter

import msgspec

from ...infra.files import write_atomically
from ...schemas.model_spec import TRAINER_STUDENT
from ...schemas.settings import ROLES, Settings
from ...schemas.settings.fields import get_setting_fields
from .values import LIMIT_SETTINGS, PRICE_SETTINGS, PROMPT_SETTINGS, SettingValues

_FILE_NAME = "factory.json"
_LOCATION_SETTINGS = ("lake", "kafka.hosts", "kafka.prefix")
_MODEL_SETTINGS = tuple(f"{role}.model" for role in ROLES)


def read_saved_values(settings: Settings) -> SettingValues:
    path = settings.home_path / _FILE_NAME
    return msgspec.json.decode(path.read_bytes()) if path.is_file() else {}


def save_settings(settings: Settings, include_run_settings: bool) -> None:
    """Save the lake and the cluster, and with `include_run_settings` also the models, prompt, prices and limits."""
    run_settings = _MODEL_SETTINGS + PROMPT_SETTINGS + PRICE_SETTINGS + LIMIT_SETTINGS if include_run_settings else ()
    _save_values(settings, _LOCATION_SETTINGS + run_settings)


def save_limits(settings: Settings) -> None:
    """Save only `max_tokens`, `max_cost` and the `[order]` filters, for a run that has not opened its models."""
    _save_values(settings, LIMIT_SETTINGS)


def resolve_directory(value: str | None) -> str | None:
    """Return `value` as an absolute path if it names a directory, and otherwise unchanged."""
    return os.path.abspath(value) if value and value != TRAINER_STUDENT and os.path.isdir(value) else value


def _save_values(settings: Settings, names: tuple[str, ...]) -> None:
    values = read_saved_values(settings)
    for name in names:
        value = attrgetter(name)(settings)
        if value == get_setting_fields()[name].default:
            values.pop(name, None)
        else:
            values[name] = resolve_directory(value) if name in ("lake", *_MODEL_SETTINGS) else value
    with write_atomically(settings.home_path / _FILE_NAME) as file:
        file.write(msgspec.json.format(msgspec.json.encode(values)))
