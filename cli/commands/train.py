"""`funicular train`: run one round, run rounds periodically, or roll back. Prints each checkpoint row as JSON."""

import argparse
import logging
import math
import re
from time import monotonic, sleep
from typing import NoReturn

import msgspec
from msgspec.structs import replace

from ...infra.lake import Lake
from ...processors.plugins import load_plugins
from ...schemas.checkpoints import CheckpointKind, CheckpointRow
from ...schemas.errors import ServiceUnavailableError, UserError
from ...schemas.settings import Settings
from ...training.distributed import is_main_process
from ...training.registry import PREVIOUS_CHECKPOINT_NAME, RoundSkippedError, roll_back_checkpoint
from ...training.rounds import train
from ..config.flags import add_location_flags, add_setting_flag
from ..config.loading import load_settings

_SECONDS_PER_UNIT = {"s": 1, "m": 60, "h": 3600, "d": 86_400}

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kind", choices=[kind.value for kind in CheckpointKind], help="The model to train")
    parser.add_argument("--every", metavar="DURATION", help="Interval between rounds, such as 90s, 30m, 6h or 1d")
    parser.add_argument(
        "--rollback",
        nargs="?",
        const=PREVIOUS_CHECKPOINT_NAME,
        metavar="CHECKPOINT",
        help="Activate a checkpoint id, a round number or base, without training (default: the active one's parent)",
    )
    parser.add_argument("--base", metavar="NAME", help="The transformers name or directory of the initial weights")
    for name in ("promote", "method", "lora", "rows", "epochs", "learning_rate", "min_new_rows", "gpus"):
        add_setting_flag(parser, "--" + name.replace("_", "-"), f"training.{name}")
    add_setting_flag(parser, "--student", "student.model", "SPEC")
    add_setting_flag(parser, "--teacher", "teacher.model", "SPEC")
    add_location_flags(parser)


def main(args: argparse.Namespace) -> int:
    settings = load_settings(args)
    load_plugins(settings.teaching)  # a plug-in task grades the attempts at its problems
    if args.base:
        field_name = "generator_base" if args.kind == CheckpointKind.GENERATOR else "student_base"
        settings = replace(settings, training=replace(settings.training, **{field_name: args.base}))
    if not is_main_process():
        logging.getLogger("funicular").setLevel(logging.ERROR)
    if args.rollback is not None:
        if args.every:
            raise UserError("--rollback cannot be combined with --every")
        _print_checkpoint(roll_back_checkpoint(Lake(settings.lake_uri), args.kind, args.rollback))
    elif args.every is not None:
        _train_periodically(args.kind, settings, _parse_duration(args.every))
    else:
        _print_checkpoint(train(args.kind, settings))
    return 0


def _train_periodically(kind: str, settings: Settings, interval_s: float) -> NoReturn:
    while True:
        started_at = monotonic()
        try:
            _print_checkpoint(train(kind, settings, settings.training.min_new_rows))
        except (RoundSkippedError, ServiceUnavailableError) as error:
            log.info("Skipped: %s", error)
        sleep(max(0.0, started_at + interval_s - monotonic()))


def _print_checkpoint(row: CheckpointRow) -> None:
    if is_main_process():
        log.info("%s is %s: %s", row.id, "active" if row.promoted else "not promoted", row.note)
        print(msgspec.json.encode(row).decode(), flush=True)


def _parse_duration(duration: str) -> float:
    """Return the seconds in a `duration` such as "1h30m"."""
    components = re.findall(r"(\d{1,6}(?:\.\d+)?)([smhd])", duration)
    seconds = math.fsum(float(number) * _SECONDS_PER_UNIT[unit] for number, unit in components)
    is_fully_parsed = "".join(number + unit for number, unit in components) == duration
    if not is_fully_parsed or not 1 <= seconds <= 365 * _SECONDS_PER_UNIT["d"]:
        raise UserError(f"--every {duration!r} is not a duration from 1s to 365d, such as 90s, 30m or 1h30m")
    return seconds
