"""Test selecting the files of a hub data set by config, split and path."""

import pytest

from funicular.infra.hub.reference import parse_reference
from funicular.infra.hub.selection import select_files
from funicular.schemas.errors import UserError

URI = "hf://datasets/acme/sums"
FILES = ["README.md", "easy/train-0.csv", "easy/train-1.csv", "easy/test-0.csv", "hard/a.csv", "hard/old/b.csv"]
CONFIGS = [
    {"config_name": "easy", "data_dir": "easy"},
    {"config_name": "hard", "data_files": [{"split": "olympiad", "path": ["hard/*.csv"]}]},
]


@pytest.mark.parametrize(
    ("suffix", "configs", "expected"),
    [
        ("?config=easy&split=train", CONFIGS, ["easy/train-0.csv", "easy/train-1.csv"]),
        ("?config=hard", CONFIGS, ["hard/a.csv"]),
        ("@v2", [CONFIGS[0], CONFIGS[1] | {"default": True}], ["hard/a.csv"]),
        ("?split=test", [], ["easy/test-0.csv"]),
        ("/easy/test-0.csv", CONFIGS, ["easy/test-0.csv"]),
        ("/hard", CONFIGS, ["hard/a.csv", "hard/old/b.csv"]),
    ],
)
def test_files_are_selected_by_config_split_and_path(suffix, configs, expected):
    assert select_files(parse_reference(URI + suffix), FILES, configs) == expected


@pytest.mark.parametrize(
    ("suffix", "message"),
    [
        ("", "several configs. Choose from easy, hard"),
        ("?config=medium", "no config 'medium'. Choose from easy, hard"),
        ("?config=easy", r"several splits. Choose from test, train, as in '.*\?config=easy&split=test'"),
        ("?config=hard&split=test", "no split 'test'. Choose from olympiad"),
        ("/absent.csv", "has no JSON"),
        ("?subset=easy", "not of the form"),
    ],
)
def test_missing_or_ambiguous_selection_lists_choices(suffix, message):
    with pytest.raises(UserError, match=message):
        select_files(parse_reference(URI + suffix), FILES, CONFIGS)
