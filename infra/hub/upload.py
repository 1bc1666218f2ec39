"""Publish an export as a data set. Runs in a subprocess, in the `HUB_ENVIRONMENT` virtualenv."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx2
from huggingface_hub import CommitOperationAdd, CommitOperationDelete, DatasetCard, DatasetCardData, HfApi
from huggingface_hub.errors import HfHubHTTPError, OfflineModeIsEnabled, RepositoryNotFoundError
from huggingface_hub.hf_api import DatasetInfo
from huggingface_hub.utils.tqdm import disable_progress_bars

from ...schemas.errors import ServiceUnavailableError, UserError
from .data_files import CARD_FILE, is_data_file
from .reference import DatasetReference

_TIMEOUT_S = 30
_EXPORT_TAG = "funicular"
_EXPORT_FILE = re.compile(r"data/(train|test)-\d{5}-of-\d{5}\.parquet")
_DERIVED_METADATA = ("dataset_info", "size_categories")  # these describe the files that an export replaces
_ERROR_MESSAGES_BY_STATUS = {
    401: "the hub needs a valid token; set HF_TOKEN to one with write access",
    403: "the token has no write access to it; check the owner's name and HF_TOKEN",
    404: "the hub has no such owner or repository; check the name",
    412: "another commit was made during the upload; rerun this command",
}


def check_destination(reference: DatasetReference, is_public: bool) -> None:
    """Raise `UserError` if the token is invalid, or `upload_dataset` would refuse the repository. Change nothing."""
    api = HfApi()
    with _translate_errors(api, reference):
        try:
            _inspect_repository(api, reference, is_public)
        except RepositoryNotFoundError as error:
            if error.response.status_code != 404:  # the hub answers 401 to a request with no valid token
                raise


def upload_dataset(
    reference: DatasetReference,
    is_public: bool,
    files_by_split: dict[str, Path],
    metadata: dict[str, Any],
    card_text: str,
    commit_message: str,
) -> str:
    """Replace the card and the files of any earlier export in one commit, and return the commit's URL.

    Create the repository if it does not exist. Keep other files, and other card metadata such as the licence.
    """
    if not sys.stderr.isatty():  # they would corrupt a log file, and the output of --log-json
        disable_progress_bars()
    api = HfApi()
    paths = {split: f"data/{split}-00000-of-00001.parquet" for split in files_by_split}
    configs = [{"config_name": "default", "data_files": [{"split": split, "path": paths[split]} for split in paths]}]
    metadata = metadata | {"configs": configs}
    with _translate_errors(api, reference):
        api.create_repo(reference.repository, repo_type="dataset", private=not is_public, exist_ok=True)
        # `create_repo` ignores `private` for a repository that was created since `check_destination`.
        dataset_info, kept_metadata = _inspect_repository(api, reference, is_public)
        header = DatasetCardData(**kept_metadata | metadata).to_yaml()
        stale_paths = set(filter(_EXPORT_FILE.fullmatch, _list_files(dataset_info))) - set(paths.values())
        operations = [
            CommitOperationAdd(CARD_FILE, f"---\n{header}\n---\n\n{card_text}".encode()),
            *(CommitOperationAdd(paths[split], file) for split, file in files_by_split.items()),
            *(CommitOperationDelete(path) for path in sorted(stale_paths)),
        ]
        return api.create_commit(
            reference.repository,
            operations,
            commit_message=commit_message,
            repo_type="dataset",
            parent_commit=dataset_info.sha,
        ).commit_url


def _inspect_repository(api: HfApi, reference: DatasetReference, is_public: bool) -> tuple[DatasetInfo, dict[str, Any]]:
    """Return the repository and the card metadata to keep. Raise `UserError` if an export must not be written to it."""
    dataset_info = api.dataset_info(reference.repository, timeout=_TIMEOUT_S)
    if not dataset_info.private and not is_public:
        raise UserError(
            f"{reference.uri} is public, so nothing was uploaded. Pass --public, or choose a private or new repository"
        )
    if dataset_info.private and is_public:
        raise UserError(
            f"{reference.uri} is private, and making it public would also publish its earlier commits. "
            "Omit --public, choose a new repository, or change its visibility on the hub"
        )
    file_names, card = _list_files(dataset_info), DatasetCard("---\n{}\n---\n")
    if CARD_FILE in file_names:
        card_path = api.hf_hub_download(reference.repository, CARD_FILE, repo_type="dataset", revision=dataset_info.sha)
        card = DatasetCard(Path(card_path).read_text(encoding="utf-8"))
    metadata = card.data.to_dict()
    if _EXPORT_TAG not in (metadata.get("tags") or ()) and (card.text.strip() or any(map(is_data_file, file_names))):
        raise UserError(
            f"{reference.uri} has a card or data files that are not from an export, so nothing was uploaded. "
            "Choose an empty or new repository"
        )
    return dataset_info, {key: value for key, value in metadata.items() if key not in _DERIVED_METADATA}


def _list_files(dataset_info: DatasetInfo) -> list[str]:
    return [sibling.rfilename for sibling in dataset_info.siblings or ()]


@contextmanager
def _translate_errors(api: HfApi, reference: DatasetReference) -> Iterator[None]:
    try:
        yield
    except (HfHubHTTPError, httpx2.TransportError, OfflineModeIsEnabled) as error:
        if isinstance(error, HfHubHTTPError) and (cause := _ERROR_MESSAGES_BY_STATUS.get(error.response.status_code)):
            raise UserError(f"cannot publish {reference.uri}: {cause}") from None
        raise ServiceUnavailableError(f"cannot publish {reference.uri} to {api.endpoint}: {error}") from None
    except ValueError as error:  # an invalid repository name or card metadata
        raise UserError(f"cannot publish {reference.uri}: {error}") from None
