"""The entry point of the `funicular` command. It imports only the selected subcommand, to keep start-up short."""

import argparse
import importlib
import logging
import os
import sys
lazy from importlib.metadata import version

from ..schemas.errors import ServiceUnavailableError, UserError
from .reporting.logs import set_up_logging
lazy from ..infra.disk import is_disk_full_error

COMMANDS = {
    "run": "run the factory until a limit is reached",
    "estimate": "project a run's tokens, cost and duration from a small sample",
    "ingest": "add seeds to a running or stopped factory",
    "preview": "apply one agent to a few seeds and print the children",
    "tasks": "list the procedural tasks",
    "generate": "print problems of procedural tasks",
    "grade": "grade responses against reference answers",
    "status": "show lag, the funnel and token usage",
    "export": "write a training set from one version of the table",
    "train": "train a student, generator or scorer",
    "eval": "score a model on seed files",
    "holdout": "add, list or remove files that are excluded from the training data",
    "dashboard": "serve the web dashboard",
    "audit": "check that no seed or event is lost or duplicated",
    "retry": "replay dead letters and unverified problems",
    "vacuum": "delete the table files that no retained version needs",
    "init": "write a commented settings file",
    "doctor": "check the models, GPUs, Kafka and the lake",
    "install": "build the model runtime before its first use",
}

log = logging.getLogger(__name__)


def main(argv: list[str] | None = None) -> int:
    os.environ.setdefault("RUST_LOG", "error")  # deltalake would log a warning for each retried commit
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        prog="funicular", description="A streaming factory for verified maths and code training data."
    )
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    command_parsers = {
        name: subparsers.add_parser(name, help=text, description=text) for name, text in COMMANDS.items()
    }
    if not argv or argv[0] not in COMMANDS:
        # Importing `importlib.metadata` would slow down `--help`, which does not print the version.
        version_text = "" if argv in ([], ["-h"], ["--help"]) else version("funicular")
        parser.add_argument("--version", action="version", version=f"%(prog)s {version_text}")
        parser.parse_args(argv or ["--help"])  # exits with the help, the version or a usage error

    command = importlib.import_module(f".commands.{argv[0]}", __package__)
    command_parser = command_parsers[argv[0]]
    command.add_arguments(command_parser)
    command_parser.add_argument("-v", "--verbose", action="store_true", help="Log tracebacks and library warnings")
    command_parser.add_argument("--log-json", action="store_true", help="Log one JSON object per line")
    args = command_parser.parse_intermixed_args(argv[1:])
    set_up_logging(args.verbose, args.log_json)
    try:
        return command.main(args)
    except (UserError, ServiceUnavailableError) as error:
        log.error("funicular: %s", error)
        return 2 if isinstance(error, UserError) else 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # a reader such as `head` closed the pipe, and the flush at exit must not fail again
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        log.error("funicular: %s%s", "disk full: " if is_disk_full_error(error) else "", error, exc_info=args.verbose)
        return 1
