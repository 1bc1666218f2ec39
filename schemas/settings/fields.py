"""The settings as a flat list, for flags, environment variables and the settings file."""

from functools import cache
from typing import Any

from msgspec import Struct, inspect

from .root import Settings


class SettingField(Struct, frozen=True):
    path: tuple[str, ...]  # (name,) or (section, name)
    description: str
    default: Any
    type: inspect.Type


def _unwrap_field(field: inspect.Field) -> tuple[str, inspect.Type]:
    if isinstance(field.type, inspect.Metadata):
        return (field.type.extra_json_schema or {}).get("description", ""), field.type.type
    return "", field.type


def _collect_fields(section: inspect.StructType, defaults: Struct, path: tuple[str, ...]) -> list[SettingField]:
    setting_fields = []
    for field in section.fields:
        description, field_type = _unwrap_field(field)
        default = getattr(defaults, field.name)
        setting_fields.append(SettingField((*path, field.name), description, default, field_type))
        if isinstance(field_type, inspect.StructType):
            setting_fields += _collect_fields(field_type, default, (*path, field.name))
    return setting_fields


@cache
def get_setting_fields() -> dict[str, SettingField]:
    """Return every section and setting by dotted name. A section precedes its settings."""
    root = inspect.type_info(Settings)
    assert isinstance(root, inspect.StructType)
    return {".".join(field.path): field for field in _collect_fields(root, Settings(), ())}
