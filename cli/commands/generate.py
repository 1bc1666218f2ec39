"""`funicular generate`: print problems of procedural tasks, without a broker or a student."""

import argparse

from ...processors.exact.tasks.protocol import MAX_COMPLEXITY
from ..config.flags import add_location_flags
from ..config.loading import load_settings
from ..reporting.json_lines import print_problem
from ..task_problems import generate_task_problems


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "tasks", nargs="+", metavar="TASK", help="A task, a subject, all (built-in), reasoning-gym or teacher"
    )
    parser.add_argument(
        "--complexity", type=int, default=0, metavar="N", help=f"From 0 to {MAX_COMPLEXITY} (default: 0)"
    )
    parser.add_argument("--count", type=int, default=1, metavar="K", help="Problems per task (default: 1)")
    parser.add_argument("--seed", default="0", metavar="S", help="Random seed (default: 0)")
    add_location_flags(parser)


def main(args: argparse.Namespace) -> int:
    for problem in generate_task_problems(args.tasks, args.complexity, args.count, args.seed, load_settings(args)):
        print_problem(problem)
    return 0
