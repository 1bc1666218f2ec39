"""`funicular tasks`: list the procedural tasks."""

import argparse
import json

from ...processors.exact.tasks.protocol import Task
from ...processors.exact.tasks.registry import list_tasks
from ...processors.plugins import load_plugins
from ..config.flags import add_location_flags
from ..config.loading import load_settings
lazy from ..teacher_tasks import list_teacher_tasks  # imports the lake


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="Print one JSON object per task")
    add_location_flags(parser)


def main(args: argparse.Namespace) -> int:
    settings = load_settings(args)
    load_plugins(settings.teaching)
    tasks = list_tasks()
    if settings.lake or settings.home_path.exists():
        tasks += list_teacher_tasks(settings)
    if args.json:
        print("\n".join(json.dumps(_describe_task(task)) for task in tasks))
        return 0
    rows = [("NAME", "SUBJECT", "SOURCE", "DESCRIPTION")]
    rows += [(task.name, task.subject, task.source, task.description) for task in tasks]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())
    return 0


def _describe_task(task: Task) -> dict[str, object]:
    return {
        "name": task.name,
        "subject": task.subject,
        "source": task.source,
        "description": task.description,
        "skills": task.skills,
        "max_complexity": task.max_complexity,
        "has_checker": task.check is not None,
        "has_inverse": task.invert is not None,
    }
