"""`funicular holdout`: add, list or remove holdouts, in a running or stopped factory."""

import argparse
import logging
from collections import Counter

from ...infra.lake import Lake
from ...schemas.errors import UserError
from ...schemas.problem import Problem
from ...schemas.tables import HoldoutRow, get_file_name
from ...streams.operations.holdouts import add_holdouts, remove_holdouts
from ..config.flags import add_location_flags, add_seed_flags
from ..config.home import open_existing_lake, open_lake_for_holdouts
from ..config.loading import load_settings
from ..seed_files import SeedFiles

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=("add", "list", "remove"))
    parser.add_argument(
        "files", nargs="*", metavar="FILE", help="Files of statements, in any format that `run` accepts"
    )
    parser.add_argument(
        "--name", action="append", default=[], help="For remove: the name that `list` prints for a deleted file"
    )
    add_seed_flags(parser)
    add_location_flags(parser)


def main(args: argparse.Namespace) -> int:
    settings = load_settings(args)
    if args.name and args.action != "remove":
        raise UserError("--name applies only to `holdout remove`")
    if (args.action == "list") == bool(args.files or args.name):
        raise UserError("`holdout add` and `holdout remove` need a FILE, and `holdout list` takes none")
    problems = list(SeedFiles(args.files, settings.seeds, need_answer=False))
    match args.action:
        case "add":
            log.info("Holding out %s more problems", f"{add_holdouts(open_lake_for_holdouts(settings), problems):,}")
        case "list":
            sources = open_existing_lake(settings).read_values("holdouts", ["source"])
            for file_name, count in sorted(Counter(get_file_name(source) for (source,) in sources).items()):
                print(f"{count}\t{file_name}")
        case _:
            lake = open_existing_lake(settings)
            if not (holdouts := _select_holdouts(lake, problems, args.name)):
                raise UserError("no holdout comes from these files; `funicular holdout list` prints the file names")
            remove_holdouts(lake, holdouts)
            log.info("Removed %s holdouts. The factory retries the problems that they rejected", f"{len(holdouts):,}")
    return 0


def _select_holdouts(lake: Lake, problems: list[Problem], file_names: list[str]) -> list[HoldoutRow]:
    """Return the holdouts that come from `file_names`, or that match one of `problems`."""
    # The key includes the statement's id, because different benchmarks often use the same file name.
    keys = {(problem.id, get_file_name(problem.source)) for problem in problems}
    rows = ((row, get_file_name(row.source)) for row in lake.read_rows("holdouts"))
    return [row for row, file_name in rows if file_name in file_names or (row.id, file_name) in keys]
