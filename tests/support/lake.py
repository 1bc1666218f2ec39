"""Writes of test events to a lake, and ageing of its files."""

import json
import os
from pathlib import Path

from funicular.infra.lake.writer import LakeWriter
from funicular.schemas.settings.pipeline import OrderSettings
from support.rows import create_curated_event

SECONDS_PER_DAY = 86_400


def write_events(lake, *events):
    LakeWriter(lake, OrderSettings()).write_events(list(events))


def write_problems(lake, *problems):
    """Store `problems` in one commit, each with the route `down`."""
    write_events(lake, *map(create_curated_event, problems))


def backdate_problems(lake, days):
    """Move the file times and deletion timestamps of `problems` back by `days`."""
    for path in Path(lake.get_table_uri("problems")).rglob("*"):
        modified_at = path.stat().st_mtime - days * SECONDS_PER_DAY
        if path.suffix == ".json":
            actions = [json.loads(line) for line in path.read_text().splitlines()]
            for removal in (action["remove"] for action in actions if "remove" in action):
                removal["deletionTimestamp"] -= days * SECONDS_PER_DAY * 1000
            path.write_text("\n".join(map(json.dumps, actions)))
        os.utime(path, (modified_at, modified_at))
