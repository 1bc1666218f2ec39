"""Download a data set into the Hugging Face cache. Runs in a subprocess, in the `HUB_ENVIRONMENT` virtualenv."""

import logging
from typing import Any

import httpx2
from huggingface_hub import HfApi
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, OfflineModeIsEnabled
from huggingface_hub.repocard import metadata_load

from ...schemas.errors import ServiceUnavailableError, UserError
from .data_files import CARD_FILE
from .reference import DatasetReference
from .selection import select_files

log = logging.getLogger(__name__)

_TIMEOUT_S = 30
_ERROR_MESSAGES_BY_STATUS = {
    401: "does not exist, or is private or gated; check the name, and set HF_TOKEN",
    403: "is private or gated; accept its terms on the hub, and set HF_TOKEN",
    404: "does not exist; check the name and the revision",
}


def download_dataset(reference: DatasetReference) -> dict[str, str]:
    """Return the local path of each selected file, by its path in the repository."""
    api = HfApi()
    try:
        return _download_files(api, reference)
    except HFValidationError as error:
        raise UserError(f"{reference.uri}: {error}") from None
    except (HfHubHTTPError, httpx2.TransportError, OfflineModeIsEnabled) as error:
        if isinstance(error, HfHubHTTPError) and (cause := _ERROR_MESSAGES_BY_STATUS.get(error.response.status_code)):
            raise UserError(f"{reference.uri} {cause}.") from None
        raise ServiceUnavailableError(f"Cannot download {reference.uri} from {api.endpoint}: {error}") from None


def _download_files(api: HfApi, reference: DatasetReference) -> dict[str, str]:
    dataset_info = api.dataset_info(reference.repository, revision=reference.revision, timeout=_TIMEOUT_S)

    def download_file(name: str) -> Any:
        # The commit hash pins the data set card and every shard to one revision.
        return api.hf_hub_download(reference.repository, name, repo_type="dataset", revision=dataset_info.sha)

    file_names = [sibling.rfilename for sibling in dataset_info.siblings or ()]
    card = metadata_load(download_file(CARD_FILE)) if CARD_FILE in file_names else None
    names = select_files(reference, file_names, (card or {}).get("configs") or [])
    log.info("Fetching %s (file count: %d)", reference.uri, len(names))
    return {name: download_file(name) for name in names}
