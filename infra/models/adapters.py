"""Reads the configuration of LoRA adapters."""

import json
import os
from pathlib import Path

from ...schemas.errors import UserError


def read_adapter_base(directory: str) -> str | None:
    """Return the base model of the LoRA adapter in `directory`, or None if it contains no adapter."""
    config_path = Path(os.path.expanduser(directory)) / "adapter_config.json"
    if not config_path.is_file():
        return None
    try:
        return json.loads(config_path.read_bytes())["base_model_name_or_path"] or ""
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{config_path} is not a LoRA adapter's configuration: it names no base model") from None
