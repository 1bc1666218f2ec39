"""What a vacuum must retain. It is stored in the lake, so that all machines and later runs apply the same rules."""

import logging
from collections.abc import Callable, Collection, Iterable
from compression import zstd

from deltalake import DeltaTable

from ...schemas.errors import ServiceUnavailableError, UserError
from ...schemas.settings.retention import DEFAULT_LAKE_HOURS
from .client import AUTO_VACUUM_KEY, Lake
from .metadata import MetadataDirectory

# Each version is one file, so that concurrent updates commute.
_PINNED_DIRECTORY = "pinned_versions"
_USED_DIRECTORY = "used_versions"
RETENTION_DIRECTORY = "retention"
_HOURS_FILE = "hours"

log = logging.getLogger(__name__)


def read_pinned_versions(lake: Lake) -> set[int]:
    return _read_versions(lake, _PINNED_DIRECTORY)


def update_pinned_versions(
    lake: Lake, versions_to_pin: Collection[int], versions_to_release: Collection[int], dry_run: bool
) -> set[int]:
    """Pin and release versions of `problems`, and return all that are then pinned. `dry_run` saves no change."""
    directory, pinned_versions = MetadataDirectory(lake, _PINNED_DIRECTORY), read_pinned_versions(lake)
    for version in set(versions_to_pin) - pinned_versions:
        _check_version_is_readable(lake, version)
    if conflicting_versions := set(versions_to_pin) & set(versions_to_release):
        raise UserError(f"version {min(conflicting_versions)} is named by both --keep-version and --release-version")
    if unpinned_versions := set(versions_to_release) - pinned_versions:
        raise UserError(
            f"cannot release version {min(unpinned_versions)}: the pinned versions are {sorted(pinned_versions)}"
        )
    if not dry_run:
        for version in set(versions_to_pin) - pinned_versions:
            directory.write_file(str(version), b"Release it with `funicular vacuum --release-version`.\n")
        for version in versions_to_release:
            directory.delete_file(str(version))
    return pinned_versions.union(versions_to_pin).difference(versions_to_release)


def read_used_versions(lake: Lake) -> set[int]:
    """Return the versions of `problems` that an export or a training round has read."""
    return _read_versions(lake, _USED_DIRECTORY)


def record_used_version(lake: Lake, version: int) -> None:
    """Make the automatic vacuum retain `version` of `problems`. On a read-only lake, only log a warning."""
    try:
        if version not in read_used_versions(lake):
            MetadataDirectory(lake, _USED_DIRECTORY).write_file(str(version), b"Only `funicular vacuum` deletes it.\n")
    except ServiceUnavailableError as error:
        log.warning("Version %d can expire unless `funicular vacuum --keep-version` pins it: %s", version, error)


def release_used_versions(lake: Lake, oldest_retained_version: int) -> None:
    """Release the used versions below `oldest_retained_version`."""
    directory = MetadataDirectory(lake, _USED_DIRECTORY)
    for version in read_used_versions(lake):
        if version < oldest_retained_version:
            directory.delete_file(str(version))


def read_retention_hours(lake: Lake) -> int:
    content = MetadataDirectory(lake, RETENTION_DIRECTORY).read_file(_HOURS_FILE)
    if content is None:
        return DEFAULT_LAKE_HOURS
    if not content.strip().isdigit():
        path = f"{lake.uri}/{RETENTION_DIRECTORY}/{_HOURS_FILE}"
        raise UserError(f"{path} does not contain a number of hours; set retention.lake_hours")
    return int(content)


def save_retention_hours(lake: Lake, hours: int) -> None:
    MetadataDirectory(lake, RETENTION_DIRECTORY).write_file(_HOURS_FILE, b"%d\n" % hours)


def load_preexisting_paths(lake: Lake, table: DeltaTable, list_paths: Callable[[], Iterable[str]]) -> set[str]:
    """Return the files that `table` had before its first automatic vacuum, which the first call records.

    Release 0.1.0 guaranteed that only `funicular vacuum` deletes a version, so its users had no reason to pin any.
    The set is empty for a table that a later release created.
    """
    metadata = table.metadata()
    if AUTO_VACUUM_KEY in metadata.configuration:
        return set()
    directory, file_name = MetadataDirectory(lake, RETENTION_DIRECTORY), f"preexisting-{metadata.id}.zst"
    if (content := directory.read_file(file_name)) is None:
        directory.write_file(file_name, content := zstd.compress("\n".join(list_paths()).encode()))
    return set(zstd.decompress(content).decode().splitlines())


def _read_versions(lake: Lake, directory_name: str) -> set[int]:
    return {int(name) for name in MetadataDirectory(lake, directory_name).list_names() if name.isdecimal()}


def _check_version_is_readable(lake: Lake, version: int) -> None:
    if not 0 <= version <= (newest_version := lake.get_version("problems")):
        raise UserError(f"cannot retain version {version}: problems has versions 0 to {newest_version}")
    file_names = {uri.rpartition("/")[2] for uri in lake.open_table("problems", version).file_uris()}
    if not file_names.issubset(MetadataDirectory(lake, "problems").list_names()):
        raise UserError(f"cannot retain version {version}: a vacuum has deleted its data files")
