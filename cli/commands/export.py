"""`funicular export`: write a training set and its dataset card from one version of the table."""

import argparse
import logging
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path

from ...infra.hub.reference import DATASET_PREFIX
from ...processors.agents.registry import BUILTIN_AGENTS
from ...schemas.errors import UserError
from ...schemas.problem import Agent, Domain, Engine, Evidence, Pool, Subject
from ...training.exports.chats import ReasoningStyle
from ...training.exports.dataset_card import ExportSummary
from ...training.exports.exporter import export_dataset, get_card_path
from ...training.exports.formats import FORMATS
from ...training.exports.selection import Selection, Split
from ..config.flags import add_location_flags, add_setting_flag, read_flag_values
from ..config.home import open_existing_lake
from ..config.loading import load_settings
lazy from ...training.exports.publishing import publish_dataset

# Each flag, its field of `Selection`, and the enum of its values.
_LIST_FLAGS = (
    ("--domain", "domains", Domain),
    ("--subject", "subjects", Subject),
    ("--evidence", "evidence", Evidence),
    ("--pool", "pools", Pool),
    ("--engine", "engines", Engine),
    ("--agents", "agents", None),  # a plug-in agent can have any name
)

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", required=True, choices=FORMATS, help="A TRL format, chains, or the verl format")
    parser.add_argument(
        "--out", required=True, metavar="PATH", help=f"A .jsonl or .parquet file, or {DATASET_PREFIX}OWNER/NAME"
    )
    parser.add_argument("--public", action="store_true", help="Publish to a public hub repository (default: private)")
    parser.add_argument("--version", type=int, metavar="V", help="Version of the problems table (default: the newest)")
    for flag, field_name, enum_type in _LIST_FLAGS:
        parser.add_argument(
            flag,
            dest=field_name,
            action="extend",
            default=[],
            type=_create_list_parser(enum_type),
            metavar="LIST",
            help=f"Any of {', '.join(enum_type or (Agent.SEED, *BUILTIN_AGENTS))}",
        )
    for prefix, label in (("min", "Minimum"), ("max", "Maximum")):
        parser.add_argument(f"--{prefix}-level", type=int, metavar="LEVEL", help=f"{label} level, from 1 to 10")
        parser.add_argument(
            f"--{prefix}-pass-rate", type=float, metavar="SHARE", help=f"{label} pass rate, from 0 to 1"
        )
    parser.add_argument(
        "--attempts",
        dest="min_attempts",
        type=int,
        metavar="N",
        help="Minimum attempts per problem for the pass rate filters (default: 8)",
    )
    parser.add_argument(
        "--measured-only", action="store_true", help="Omit problems with too few attempts, instead of failing"
    )
    parser.add_argument("--no-seeds", dest="seeds", action="store_false", help="Export only generated problems")
    parser.add_argument("--hints", action="store_true", help="Include problems whose statement ends in a hint")
    parser.add_argument("--reasoning-only", action="store_true", help="Export only rows with a solver's reasoning")
    parser.add_argument(
        "--reasoning",
        type=ReasoningStyle,
        choices=list(ReasoningStyle),
        help="Reasoning in think tags, in a thinking field, or omitted (default: as the student's template needs)",
    )
    parser.add_argument(
        "--split",
        choices=list(map(str, Split)),
        help="The split to export; each family belongs to one split (default: train; on the hub, both)",
    )
    add_setting_flag(parser, "--test-share", "training.held_out_share", "SHARE")
    parser.add_argument(
        "--keep-withdrawn", action="store_true", help="Keep rows of this version that were later rejected in review"
    )
    add_location_flags(parser)


def main(args: argparse.Namespace) -> int:
    settings = load_settings(args)
    is_hub_output = args.out.startswith("hf://")
    if "://" in args.out and not is_hub_output:
        raise UserError(f"--out takes a local path or {DATASET_PREFIX}OWNER/NAME, not {args.out}")
    if args.public and not is_hub_output:
        raise UserError(f"--public needs --out {DATASET_PREFIX}OWNER/NAME")
    split = Split(args.split or (Split.ALL if is_hub_output else Split.TRAIN))
    if split == Split.ALL and not is_hub_output and "training.held_out_share" in read_flag_values(args):
        raise UserError("--test-share needs --split train or --split test")
    list_filters = {field_name: tuple(sorted(set(getattr(args, field_name)))) for _, field_name, _ in _LIST_FLAGS}
    selection = Selection(
        **list_filters,  # pyright: ignore[reportArgumentType]
        seeds=args.seeds,
        hints=args.hints,
        reasoning_only=args.reasoning_only,
        min_level=args.min_level,
        max_level=args.max_level,
        min_pass_rate=args.min_pass_rate,
        max_pass_rate=args.max_pass_rate,
        min_attempts=args.min_attempts,
        measured_only=args.measured_only,
        split=split,
        test_share=None if split == Split.ALL else settings.training.held_out_share,
        keep_withdrawn=args.keep_withdrawn,
    )
    lake = open_existing_lake(settings)
    if is_hub_output:
        summaries, commit_url = publish_dataset(
            lake, args.format, args.out, selection, settings, args.version, args.reasoning, is_public=args.public
        )
        for split_name, summary in summaries.items():
            _log_summary(summary, f"the {split_name} split")
        log.info("Published %s: %s", "publicly" if args.public else "privately", commit_url)
        return 0
    output_path = Path(args.out).expanduser()
    summary = export_dataset(lake, args.format, output_path, selection, settings, args.version, args.reasoning)
    _log_summary(summary, str(output_path))
    log.info("The dataset card is at %s", get_card_path(output_path))
    return 0


def _log_summary(summary: ExportSummary, destination: str) -> None:
    log.info("Wrote %s records from version %d to %s", f"{summary.record_count:,}", summary.version, destination)
    for reason, row_count in summary.omission_counts.most_common():
        log.info("  omitted %s: %s", f"{row_count:,}", reason)


def _create_list_parser(enum_type: type[StrEnum] | None) -> Callable[[str], list[str]]:
    """Return an argparse type for a comma-separated list of `enum_type` values, or of any names if it is None."""

    def parse_list(text: str) -> list[str]:
        names = [name.strip() for name in text.split(",")]
        if enum_type and (unknown_names := [name for name in names if name not in list(enum_type)]):
            raise argparse.ArgumentTypeError(f"{unknown_names[0]!r} is not one of {', '.join(enum_type)}")
        return names

    return parse_list
