"""Write seed files and summarize what the reader returns."""

import json

from funicular.schemas.records import BadRow
from funicular.schemas.settings.seeds import SeedSettings
from funicular.streams.operations.seed_loading import read_seeds


def write_json_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_path(path, need_answer=True, **settings):
    return list(read_seeds(str(path), SeedSettings(**settings), need_answer=need_answer))


def get_answers(results):
    """Return each seed's answer, and None for each bad row."""
    return [None if isinstance(result, BadRow) else result.answer for result in results]
