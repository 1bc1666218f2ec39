import json

import pytest

from funicular.cli.main import main
from funicular.infra.lake.writer import LakeWriter
from funicular.schemas.events import CuratedEvent, RejectedEvent
from funicular.schemas.settings.pipeline import OrderSettings
from support.rows import create_curated_event


class ExportFixture:
    """Writes to a lake through the sink's writer, and runs commands on it in this process."""

    def __init__(self, lake, directory):
        self.lake, self.directory = lake, directory
        self._writer = LakeWriter(lake, OrderSettings())

    def write_rows(self, *problems_or_events):
        """Write `problems_or_events` in one commit, and return the new version of `problems`."""
        events = [
            item if isinstance(item, CuratedEvent | RejectedEvent) else create_curated_event(item)
            for item in problems_or_events
        ]
        self._writer.write_events(events)
        return self.lake.get_version("problems")

    def run_command(self, *args):
        return main([*map(str, args), "--lake", self.lake.uri, "--home", str(self.directory / "home")])

    def export_file(self, format_name, *flags, name="out.jsonl"):
        """Export both splits, unless `flags` selects one, and return the file's path."""
        path = self.directory / "exports" / name
        assert self.run_command("export", "--format", format_name, "--out", path, "--split", "all", *flags) == 0
        return path

    def export_records(self, format_name, *flags):
        return [json.loads(line) for line in self.export_file(format_name, *flags).read_bytes().splitlines()]

    def export_ids(self, format_name, *flags):
        return {record["id"] for record in self.export_records(format_name, *flags)}


@pytest.fixture
def exporter(lake, tmp_path):
    return ExportFixture(lake, tmp_path)
