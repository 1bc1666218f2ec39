"""`funicular run`: run the factory, or some of its stages, until a limit is reached."""

import argparse
import logging

from ...schemas.settings import ROLES
from ..config.flags import add_location_flags, add_seed_flags, add_setting_flag
from ..config.loading import describe_saved_limits, load_settings
from ..config.values import split_list
lazy from ..pipeline_run import run_pipeline

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "seeds",
        nargs="*",
        metavar="SEEDS",
        help="Seed files (default for a new factory: the starter set and every task)",
    )
    parser.add_argument(
        "--tasks",
        action="extend",
        type=split_list,
        metavar="LIST",
        help="Procedural tasks to add as seeds: names, subjects, all (built-in) or reasoning-gym",
    )
    add_setting_flag(parser, "--rows", "rows", "N")
    add_setting_flag(parser, "--minutes", "minutes", "M")
    add_setting_flag(parser, "--max-tokens", "max_tokens", "T")
    add_setting_flag(parser, "--max-cost", "max_cost", "AMOUNT")
    for role in ROLES:
        add_setting_flag(parser, f"--{role}", f"{role}.model", "SPEC")
    add_setting_flag(parser, "--feed-port", "feed.port", "P")
    add_setting_flag(parser, "--feed-host", "feed.host", "ADDRESS")
    parser.add_argument(
        "--holdout",
        action="append",
        default=[],
        metavar="FILE",
        help="Problems to exclude from the training data, until `funicular holdout remove`",
    )
    parser.add_argument("--stages", metavar="LIST", help="Stages to run, such as solve,route (default: all)")
    add_setting_flag(parser, "--attempts", "solve.attempts", "N")
    add_setting_flag(parser, "--measure", "measure")
    add_setting_flag(parser, "--min-level", "order.min_level", "LEVEL")
    add_setting_flag(parser, "--max-level", "order.max_level", "LEVEL")
    add_setting_flag(parser, "--subject", "order.subjects", "LIST")
    add_setting_flag(parser, "--engine", "order.engines", "LIST")
    add_setting_flag(parser, "--agents", "order.agents", "LIST")
    add_setting_flag(parser, "--min-pass-rate", "order.min_pass_rate", "SHARE")
    add_setting_flag(parser, "--max-pass-rate", "order.max_pass_rate", "SHARE")
    add_seed_flags(parser)
    add_location_flags(parser)


def main(args: argparse.Namespace) -> int:
    settings = load_settings(args)
    if saved_limits := describe_saved_limits(args):
        log.info("%s", saved_limits)
    return run_pipeline(settings, args.seeds, args.holdout, args.stages, args.tasks)
