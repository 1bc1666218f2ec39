"""Validation of setting values, and construction of `Settings` from them."""

import difflib
from typing import Any

import msgspec
from msgspec import inspect

from ...schemas.errors import UserError
from ...schemas.settings import ROLES, Settings
from ...schemas.settings.fields import get_setting_fields
from .prices import PRICE_FIELDS

type SettingValues = dict[str, Any]  # by dotted name, such as "solve.lead"

LIMIT_SETTINGS = ("max_tokens", "max_cost", *(name for name in get_setting_fields() if name.startswith("order.")))
PRICE_SETTINGS = tuple(f"{role}.{field}" for role in ROLES for field in PRICE_FIELDS)
PROMPT_SETTINGS = tuple(name for name in get_setting_fields() if name.startswith("prompt."))
RESET_VALUE = "none"  # resets a saved limit, price or prompt to its default

_SHORT_NAMES = {role: f"{role}.model" for role in ROLES} | {"kafka": "kafka.hosts"}


def split_list(text: str) -> list[str]:
    """Split `text` at commas, dropping empty items."""
    return [item.strip() for item in text.split(",") if item.strip()]


def normalize_setting(name: str, value: Any, source: str) -> tuple[str, Any]:
    """Return the full dotted name and the value, with `RESET_VALUE` replaced by the default.

    The string value of a list setting is split at commas.
    Raise `UserError`, naming `source`, if the setting does not exist.
    """
    name = _SHORT_NAMES.get(name, name)
    fields = get_setting_fields()
    field = fields.get(name)
    if field is None or isinstance(field.type, inspect.StructType):
        similar_names = difflib.get_close_matches(
            name, [other_name for other_name in fields if other_name != name], n=1
        )
        hint = f"did you mean {similar_names[0]}?" if similar_names else "`funicular init` lists all settings"
        raise UserError(f"unknown setting {name!r} in {source}; {hint}")
    if isinstance(field.type, inspect.VarTupleType) and isinstance(value, str):
        value = split_list(value)
    if name in LIMIT_SETTINGS + PRICE_SETTINGS + PROMPT_SETTINGS and value in (RESET_VALUE, [RESET_VALUE]):
        value = field.default
    return name, value


def build_settings(values: SettingValues) -> Settings:
    """Convert `values` to `Settings`. Raise `UserError` if a value is invalid."""
    document: dict[str, Any] = {}
    for name, value in values.items():
        section, _, key = name.rpartition(".")
        (document.setdefault(section, {}) if section else document)[key] = value
    try:
        return msgspec.convert(document, Settings, strict=False)
    except msgspec.ValidationError as error:
        message, _, json_path = str(error).partition(" - at `$.")
        name = json_path.rstrip("`").partition("[")[0]
        assignment = f"{name} = {values[name]!r}" if name in values else name
        raise UserError(f"invalid setting {assignment}: {message}{_describe_choices(name)}") from error


def _describe_choices(name: str) -> str:
    """Return a clause that lists the values of an enum setting, or "" for any other setting."""
    field = get_setting_fields().get(name)
    value_type = field.type if field else None
    if isinstance(value_type, inspect.VarTupleType):
        value_type = value_type.item_type
    return f"; choose from {', '.join(map(str, value_type.cls))}" if isinstance(value_type, inspect.EnumType) else ""
