"""The `settings` argument of the API's functions."""

import os
from collections.abc import Mapping

from ..cli.config.loading import merge_settings
from ..cli.config.values import normalize_setting
from ..schemas.settings import Settings

type SettingOverrides = Mapping[str, object]  # by the dotted names that `--set` takes


def resolve_settings(overrides: SettingOverrides | None) -> Settings:
    """Return the settings that a command would use in the working directory, with `overrides` as its flags."""
    return merge_settings(
        dict(
            normalize_setting(name, os.fspath(value) if isinstance(value, os.PathLike) else value, "`settings`")
            for name, value in (overrides or {}).items()
        )
    )
