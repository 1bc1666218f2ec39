"""Classification of the `FUNICULAR_*` environment variables: settings, other known variables and typos."""

import logging
import os
import re
from collections.abc import Collection
from difflib import get_close_matches

from ...schemas.errors import UserError
from ...schemas.settings.fields import get_setting_fields

_PREFIX = "FUNICULAR_"
_OTHER_NAMES = ("DASHBOARD_TOKEN", "FEED_TOKEN", "FEED_URL")  # documented variables that are not settings
# What Kubernetes and Docker links inject for a service named `funicular` or `funicular-*`, as NAME=VALUE.
_SERVICE_ASSIGNMENT = re.compile(
    r"FUNICULAR_(\w+_)?(SERVICE_(HOST|PORT\w*)=|PORT=(tcp|udp|sctp)://|PORT_\d+_(TCP|UDP|SCTP)\w*=|NAME=/|ENV_\w+=)"
)
_SECRET_SUFFIXES = ("_KEY", "_PASSWORD", "_SECRET", "_TOKEN")
_MIN_SIMILARITY = 0.75
_MIN_SECRET_SIMILARITY = 0.9  # MAX_TOKEN is a typo of MAX_TOKENS, but HF_TOKEN is not one of FEED_TOKEN

log = logging.getLogger(__name__)


def get_variable_name(setting_name: str) -> str:
    return _PREFIX + setting_name.replace(".", "_").upper()


def read_variables() -> dict[str, str]:
    """Return the non-empty `FUNICULAR_*` variables, except those that describe a Kubernetes or Docker service."""
    return {
        name: value
        for name, value in os.environ.items()
        if name.startswith(_PREFIX) and value and not _SERVICE_ASSIGNMENT.match(f"{name}={value}")
    }


def check_variable_names(secret_variables: Collection[str]) -> None:
    """Raise `UserError` for an unknown variable that resembles a known one, and log a warning for any other.

    `secret_variables` are those that settings such as `api_key_env` name. No message contains a variable's value.
    """
    known_names = [get_variable_name(name).removeprefix(_PREFIX) for name in get_setting_fields()] + [*_OTHER_NAMES]
    sections = tuple({f"{field.path[0].upper()}_" for field in get_setting_fields().values() if len(field.path) > 1})
    for variable in sorted(read_variables()):
        name = variable.removeprefix(_PREFIX)
        # A key is usually exported for the whole shell, while `api_key_env` may be passed to only one command.
        if name in known_names or variable in secret_variables or f"{name}_ENV" in known_names:
            continue
        is_secret = name.endswith(_SECRET_SUFFIXES)
        cutoff = _MIN_SECRET_SIMILARITY if is_secret else _MIN_SIMILARITY
        if similar_names := get_close_matches(name.upper(), known_names, n=1, cutoff=cutoff):
            raise UserError(f"unknown environment variable {variable}; did you mean {_PREFIX}{similar_names[0]}?")
        if is_secret:
            continue
        if name.startswith(sections):
            raise UserError(f"unknown environment variable {variable}; `funicular init` lists all settings")
        log.warning("Ignoring the environment variable %s, which names no setting", variable)
