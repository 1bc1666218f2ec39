"""Locates the files that describe a model: in a directory, in the Hugging Face cache or on the hub."""

import logging
import os
import re
from pathlib import Path

from ....schemas.errors import ServiceUnavailableError
from ..adapters import read_adapter_base

log = logging.getLogger(__name__)

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_REQUIRED_FILES = ("config.json", "generation_config.json", "tokenizer_config.json")
_OPTIONAL_FILES = ("chat_template.jinja", "tokenizer.json")
_DOWNLOAD_FUNCTION = f"{__package__}.hub_download:download_files"


def find_model_directory(weights: str) -> Path | None:
    """Return the directory with the configuration of `weights`, or of an adapter's base model. Use no network."""
    name = read_adapter_base(weights) or weights
    directory = Path(os.path.expanduser(name))  # `Path.expanduser` raises for a served name such as "~org/model"
    if os.path.isdir(directory):
        return directory
    if not _HUB_NAME.fullmatch(name):
        return None
    repository = _get_hub_cache_directory() / f"models--{name.replace('/', '--')}"
    try:
        return repository / "snapshots" / (repository / "refs" / "main").read_text(encoding="utf-8").strip()
    except OSError:
        return None


def download_profile_files(weights: str, runtime: str | None = None) -> None:
    """Download the small files that `read_profile` needs, unless they are present. Log a warning on failure.

    `runtime` is `Settings.runtime`. The call blocks, so run it in a thread if there is an event loop.
    """
    name = read_adapter_base(weights) or weights
    directory = find_model_directory(name)
    is_cached = directory is not None and all((directory / file_name).is_file() for file_name in _REQUIRED_FILES)
    if is_cached or os.path.isdir(name) or not _HUB_NAME.fullmatch(name):
        return
    # The model runtime imports this module, and lacks the dependencies of these two.
    from ...runtime.environment import HUB_ENVIRONMENT
    from ...runtime.process import RuntimeProcess

    try:
        with RuntimeProcess(HUB_ENVIRONMENT, runtime) as process:
            process.call_function(_DOWNLOAD_FUNCTION, name, _REQUIRED_FILES + _OPTIONAL_FILES)
    except ServiceUnavailableError as error:
        log.warning("The reasoning format of %s is unknown: %s", name, error)


def _get_hub_cache_directory() -> Path:
    """Resolve the cache as huggingface-hub does. That library cannot be installed beside Faust."""
    cache_home = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    hub_home = os.environ.get("HF_HOME") or os.path.join(cache_home, "huggingface")
    hub_cache = os.environ.get("HF_HUB_CACHE") or os.environ.get("HUGGINGFACE_HUB_CACHE")
    return Path(os.path.expandvars(os.path.expanduser(hub_cache or os.path.join(hub_home, "hub"))))
