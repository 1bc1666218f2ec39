"""`funicular vacuum`: delete the files of old table versions, except versions that are pinned or used in training."""

import argparse
from contextlib import suppress
from pathlib import Path

import msgspec

from ...infra.lake import Lake
from ...infra.lake.disk_history import DiskHistory, Store
from ...infra.lake.retention import read_retention_hours, save_retention_hours, update_pinned_versions
from ...infra.lake.vacuum import vacuum_tables
from ...schemas.errors import ServiceUnavailableError, UserError
from ...schemas.settings import Settings
from ...schemas.settings.retention import DEFAULT_LAKE_HOURS, MAX_LAKE_HOURS
from ...training.plan import RoundPlan
from ..config.flags import add_location_flags
from ..config.home import open_existing_lake
from ..config.loading import load_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--keep-hours",
        type=int,
        metavar="H",
        help=f"Retain the versions of the last H hours (default: retention.lake_hours, initially {DEFAULT_LAKE_HOURS})",
    )
    for flag, description in (
        ("--keep-version", "Pin this version of problems, so that every vacuum retains it until it is released"),
        ("--release-version", "Unpin a version that --keep-version pinned"),
    ):
        parser.add_argument(flag, type=int, action="append", default=[], metavar="V", help=description)
    parser.add_argument("--pin-only", action="store_true", help="Update and list the pins, and delete nothing")
    parser.add_argument("--dry-run", action="store_true", help="Count the files without deleting them")
    add_location_flags(parser)


def main(args: argparse.Namespace) -> int:
    if args.keep_hours is not None and not 0 <= args.keep_hours <= MAX_LAKE_HOURS:
        raise UserError(f"--keep-hours must be from 0 to {MAX_LAKE_HOURS:,}, not {args.keep_hours}")
    settings = load_settings(args)
    lake = open_existing_lake(settings)
    pinned_versions = update_pinned_versions(lake, args.keep_version, args.release_version, args.dry_run)
    if args.pin_only:
        print(f"Pinned versions: {', '.join(map(str, sorted(pinned_versions))) or 'none'}")
        return 0
    retention_hours = _resolve_retention_hours(lake, settings, args)
    # Read the unfinished rounds before `vacuum_tables` reads the checkpoints. In the opposite order, a round that
    # finishes between the two reads would appear in neither, and its table version could be deleted.
    keep_versions = [*pinned_versions, *_read_unfinished_round_versions(settings)]
    results = vacuum_tables(lake, retention_hours, keep_versions, args.dry_run)
    if not args.dry_run:
        with suppress(ServiceUnavailableError):  # the disk can still be full
            DiskHistory(lake, Store.LAKE).add_sample(sum(result.remaining_byte_count for result in results))
    print("Would delete:" if args.dry_run else "Deleted:")
    for result in results:
        versions = ", ".join(map(str, result.retained_versions))
        note = f"  retaining versions {versions}" if versions else ""
        print(f"  {result.table_name:<12}{result.file_count:>9,} files{result.byte_count / 1e6:>12,.1f} MB{note}")
    return 0


def _resolve_retention_hours(lake: Lake, settings: Settings, args: argparse.Namespace) -> int:
    """Return the period of this vacuum. Save a longer one, since the automatic vacuum would delete what it retains."""
    automatic_hours = settings.retention.lake_hours or read_retention_hours(lake)
    if args.keep_hours is None:
        return automatic_hours
    if args.keep_hours > automatic_hours and settings.retention.lake_hours is None and not args.dry_run:
        save_retention_hours(lake, args.keep_hours)
        print(f"Later vacuums also retain {args.keep_hours:,} hours, until retention.lake_hours is set.")
    return args.keep_hours


def _read_unfinished_round_versions(settings: Settings) -> list[int]:
    """Return the table version of each training round that has started and has no checkpoint yet."""
    directory = Path(settings.training.folder or settings.home_path / "checkpoints").expanduser()
    plan_paths = directory.glob("*.unfinished/plan.json")
    return [msgspec.json.decode(path.read_bytes(), type=RoundPlan).table_version for path in plan_paths]
