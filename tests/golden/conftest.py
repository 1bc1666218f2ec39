import os
from pathlib import Path

import pytest

EXPECTED_DIRECTORY = Path(__file__).with_name("expected")


@pytest.fixture
def assert_matches_golden():
    """A function that compares text with a file in `expected/`. With UPDATE_GOLDEN=1 it rewrites the file first."""

    def compare_text(file_name, actual):
        path = EXPECTED_DIRECTORY / file_name
        if os.environ.get("UPDATE_GOLDEN"):
            path.parent.mkdir(exist_ok=True)
            path.write_text(actual, encoding="utf-8")
        assert actual == path.read_text(encoding="utf-8")

    return compare_text
