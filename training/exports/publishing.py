"""Publishes the splits of an export as a data set on the Hugging Face hub."""

import logging
import tempfile
from pathlib import Path

from msgspec.structs import replace

from ...infra.hub.reference import DATASET_PREFIX, parse_reference
from ...infra.lake import Lake
from ...infra.runtime.environment import HUB_ENVIRONMENT
from ...infra.runtime.process import RuntimeProcess
from ...schemas.errors import UserError
from ...schemas.settings import Settings
from .chats import ReasoningStyle
from .dataset_card import ExportSummary, get_card_metadata, render_hub_card
from .exporter import EmptyExportError, export_dataset
from .selection import Selection, Split

_UPLOAD_MODULE = "funicular.infra.hub.upload"

log = logging.getLogger(__name__)


def publish_dataset(
    lake: Lake,
    format_name: str,
    uri: str,
    selection: Selection,
    settings: Settings,
    version: int | None = None,
    reasoning_style: ReasoningStyle | None = None,
    *,
    is_public: bool = False,
) -> tuple[dict[str, ExportSummary], str]:
    """Upload one table version to `uri` in one commit. Return the summary of each split, and the commit's URL.

    `Split.ALL` publishes the train and test splits separately, and omits one that is empty.
    """
    reference = parse_reference(uri)
    if reference.revision or reference.path or reference.config or reference.split:
        raise UserError(f"--out takes a whole repository, as in {DATASET_PREFIX}{reference.repository}, not {uri}")
    splits = (Split.TRAIN, Split.TEST) if selection.split == Split.ALL else (selection.split,)
    with RuntimeProcess(HUB_ENVIRONMENT) as process, tempfile.TemporaryDirectory() as directory:
        process.call_function(f"{_UPLOAD_MODULE}:check_destination", reference, is_public)
        summaries: dict[str, ExportSummary] = {}
        files: dict[str, Path] = {}
        empty_errors: dict[str, EmptyExportError] = {}
        for split in splits:
            path = Path(directory, f"{split}.parquet")
            split_selection = replace(selection, split=split, test_share=settings.training.held_out_share)
            try:
                summary = export_dataset(lake, format_name, path, split_selection, settings, version, reasoning_style)
            except EmptyExportError as error:
                empty_errors[split.value] = error
            else:
                summaries[split.value], files[split.value] = summary, path
                version = summary.version  # a running factory may commit before the next split is read
        if not summaries:
            raise empty_errors[splits[0]]
        for split_name in empty_errors:
            log.warning("The %s split has no records, so it is not published", split_name)
        commit_url = process.call_function(
            f"{_UPLOAD_MODULE}:upload_dataset",
            reference,
            is_public,
            files,
            get_card_metadata(format_name),
            render_hub_card(format_name, reference.repository, summaries),
            f"Export version {version} of problems as {format_name}",
        )
    return summaries, commit_url
