"""Downloads single files of a model into the Hugging Face cache. Runs in the `HUB_ENVIRONMENT` virtualenv."""

from collections.abc import Iterable
from contextlib import suppress

import httpx2
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError

from ....schemas.errors import ServiceUnavailableError


def download_files(model_name: str, file_names: Iterable[str]) -> None:
    """Download `config.json`, and each of `file_names` that the model has."""
    try:
        hf_hub_download(model_name, "config.json")
        for file_name in file_names:
            with suppress(EntryNotFoundError):
                hf_hub_download(model_name, file_name)
    except (OSError, ValueError, EntryNotFoundError, httpx2.HTTPError) as error:
        raise ServiceUnavailableError(f"cannot download its configuration ({type(error).__name__})") from None
