"""`funicular init`: write `funicular.toml`, with every setting described and commented out."""

import argparse
import logging
import textwrap
from pathlib import Path
from typing import Any

import msgspec
from msgspec import inspect

from ...infra.models.gpu_layout import plan_gpu_settings
from ...infra.models.gpus import Gpu, detect_gpus
from ...schemas.errors import UserError
from ...schemas.settings import ROLES
from ...schemas.settings.fields import SettingField, get_setting_fields
from ..config.flags import add_setting_flag, read_flag_values
from ..config.sources import SETTINGS_FILE
from ..config.values import SettingValues

# Example values in a file that does not set them, and the fallback for a machine without GPUs, such as a login node.
_EIGHT_GPU_VALUES = plan_gpu_settings([Gpu(number, "", 80, 80, "") for number in range(8)])
# These roles have the same settings as the teacher, so the file lists only their model.
_ABBREVIATED_ROLES = set(ROLES) - {"student", "teacher"}
_HEADER = """\
# Funicular's settings. A flag overrides a FUNICULAR_SECTION_NAME variable, which overrides this file.
# Each commented line shows its default, or has no value where there is none.
"""

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--gpu", action="store_true", help="Select models and GPUs that fit this machine")
    add_setting_flag(parser, "--home", "home", "DIR")


def main(args: argparse.Namespace) -> int:
    active_values = (_plan_detected_gpus() if args.gpu else {}) | read_flag_values(args)
    try:
        with Path(SETTINGS_FILE).open("x", encoding="utf-8") as file:
            file.write(_render_settings_file(active_values))
    except OSError as error:
        hint = "; rename or delete it to write a new one" if isinstance(error, FileExistsError) else ""
        raise UserError(f"cannot write {SETTINGS_FILE}: {error.strerror}{hint}") from error
    log.info("Wrote %s", SETTINGS_FILE)
    return 0


def _plan_detected_gpus() -> SettingValues:
    if not (gpus := detect_gpus()):
        log.warning("No NVIDIA GPU was detected, so the settings assume eight GPUs of 80 GiB")
        return _EIGHT_GPU_VALUES
    values = plan_gpu_settings(gpus)
    for role in ("teacher", "student"):
        log.info("%s: %s, GPUs %s", role, values[f"{role}.model"], values.get(f"{role}.gpus", "none"))
    log.info("training: GPUs %s", values["training.gpus"])
    if values["training.gpus"] == values["student.gpus"] and "student.vllm_args" not in values:
        log.warning("The GPU cannot hold the student's server and training at once, so stop the factory to train")
    return values


def _render_settings_file(active_values: SettingValues) -> str:
    """Return the text of the settings file. Every setting is commented out except those in `active_values`."""
    lines = [_HEADER]
    for name, field in get_setting_fields().items():
        if isinstance(field.type, inspect.StructType):
            note = " It takes the same settings as [teacher]." if name in _ABBREVIATED_ROLES else ""
            lines += ["", *_wrap_comment(f"{field.description}.{note}"), f"[{name}]"]
        elif field.path[0] not in _ABBREVIATED_ROLES or field.path[1] == "model":
            lines += _wrap_comment(field.description)
            if name in active_values:
                lines.append(_format_assignment(field, active_values[name]))
            else:
                lines.append(f"# {_format_assignment(field, field.default)}")
                if name in _EIGHT_GPU_VALUES:
                    example = _format_assignment(field, _EIGHT_GPU_VALUES[name])
                    lines.append(f"# {example}  # on a machine with eight GPUs")
    return "\n".join(lines) + "\n"


def _wrap_comment(text: str) -> list[str]:
    return textwrap.wrap(text, 117, initial_indent="## ", subsequent_indent="## ")


def _format_assignment(field: SettingField, value: Any) -> str:
    if value is None or value is msgspec.NODEFAULT:
        return f"{field.path[-1]} ="
    return f"{field.path[-1]} = {msgspec.json.encode(value).decode()}"  # JSON is valid TOML for these values
