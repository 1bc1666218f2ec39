"""The base class of settings sections."""

from typing import Annotated

from msgspec import Meta, Struct

PositiveInt = Annotated[int, Meta(ge=1)]
PositiveFloat = Annotated[float, Meta(gt=0)]


class SettingsSection(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Each field has a default and a description, from which `funicular init` writes the settings file."""
