import pytest

from support.seed_files import read_path, write_json_lines


@pytest.fixture
def read_rows(tmp_path):
    """A function that writes its rows to a JSON Lines file, and reads the file with the given seed settings."""
    return lambda *rows, **settings: read_path(write_json_lines(tmp_path / "rows.jsonl", rows), **settings)
