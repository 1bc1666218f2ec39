"""`funicular ingest`: add seeds to a running or stopped factory."""

import argparse
import logging

from ..config.flags import add_location_flags, add_seed_flags
from ..config.loading import load_settings
from ..config.saved_settings import save_settings
from ..reporting.json_lines import print_problem
from ..seed_files import SeedFiles
lazy from ...infra.kafka.cluster import connect_cluster
lazy from ...streams.operations.ingestion import ingest_seeds
lazy from ..config.home import open_or_create_lake

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "seeds",
        nargs="+",
        metavar="SEEDS",
        help="JSON Lines, JSON, CSV, TSV, xlsx, Parquet, Arrow, a directory, a Delta table or hf://datasets/OWNER/NAME",
    )
    parser.add_argument("--dry-run", action="store_true", help="Print each problem as a JSON line, and store nothing")
    add_seed_flags(parser)
    add_location_flags(parser)


def main(args: argparse.Namespace) -> int:
    settings = load_settings(args)
    seed_files = SeedFiles(args.seeds, settings.seeds)
    if args.dry_run:
        for seed in seed_files:
            print_problem(seed)
        return 0

    lake = open_or_create_lake(settings)
    with connect_cluster(settings) as cluster:
        save_settings(settings, include_run_settings=False)
        added_count, known_count = ingest_seeds(seed_files.interleave_files(), lake, cluster)
    log.info(
        "Added %s seeds (%s known already, %s bad rows)",
        f"{added_count:,}",
        f"{known_count:,}",
        f"{seed_files.invalid_row_count:,}",
    )
    return 0
