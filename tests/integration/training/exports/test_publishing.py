"""Test publishing an export to a mock Hugging Face hub on loopback."""

import io

import pyarrow.parquet as pq
import pytest

from funicular.schemas.problem import Problem
from support.hub import PRIVATE_TOKEN, serve_hub
from support.seed_files import read_path

NAME = "acme/sums"
URI = f"hf://datasets/{NAME}"
TRAIN_FILE, TEST_FILE = "data/train-00000-of-00001.parquet", "data/test-00000-of-00001.parquet"
SEED_COUNT = 20


@pytest.fixture
def repositories():
    return {}


@pytest.fixture
def private_names():
    return set()


@pytest.fixture
def publish(exporter, repositories, private_names, tmp_path, monkeypatch):
    """A function that exports to the mock hub with the given flags, and returns the exit code."""
    exporter.write_rows(*(Problem.create_seed(f"Double {n}.", str(2 * n)) for n in range(10, 10 + SEED_COUNT)))
    for name in ("HF_HUB_CACHE", "HF_HUB_OFFLINE"):
        monkeypatch.delenv(name, raising=False)
    with serve_hub(repositories, private_names) as endpoint:
        variables = {"HF_ENDPOINT": endpoint, "HF_TOKEN": PRIVATE_TOKEN, "HF_HOME": str(tmp_path / "cache")}
        for name, value in (variables | {"HF_HUB_DISABLE_XET": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}).items():
            monkeypatch.setenv(name, value)
        yield lambda *flags: exporter.run_command("export", "--format", "rl", "--out", URI, "--test-share", 0.4, *flags)


def read_ids(data):
    return set(pq.read_table(io.BytesIO(data))["id"].to_pylist())


def test_splits_are_published_privately_and_replace_an_earlier_export(publish, repositories, private_names, exporter):
    assert publish() == 0
    files = repositories[NAME]
    train_ids, test_ids = read_ids(files[TRAIN_FILE]), read_ids(files[TEST_FILE])
    assert private_names == {NAME}
    assert test_ids == exporter.export_ids("rl", "--split", "test")
    assert len(train_ids) + len(test_ids) == len(train_ids | test_ids) == SEED_COUNT
    assert {seed.id for seed in read_path(f"{URI}?split=test")} == test_ids  # parses the card's `configs`

    files["README.md"] = files["README.md"].replace(b"---\n", b"---\nlicense: mit\n", 1)
    files["LICENSE"] = b"MIT"
    assert publish("--split", "train") == 0
    assert files.keys() == {".gitattributes", "LICENSE", "README.md", TRAIN_FILE}
    card = files["README.md"].decode()
    assert "license: mit" in card and "## The train split" in card and TEST_FILE not in card


def test_public_repository_needs_the_public_flag(publish, repositories, private_names, capsys):
    repositories[NAME] = {"README.md": b"---\nlicense: mit\n---\n"}
    assert publish() == 2
    assert "is public" in capsys.readouterr().err
    assert list(repositories[NAME]) == ["README.md"]
    assert publish("--public", "--test-share", 0) == 0
    assert "The test split has no records" in capsys.readouterr().err
    assert repositories[NAME].keys() == {"README.md", TRAIN_FILE} and not private_names


@pytest.mark.parametrize(
    ("files", "flags", "message"),
    [({}, ["--public"], "earlier commits"), ({TRAIN_FILE: b"other"}, [], "not from an export")],
)
def test_private_repository_is_left_unchanged(publish, repositories, private_names, capsys, files, flags, message):
    repositories[NAME] = dict(files)
    private_names.add(NAME)
    assert publish(*flags) == 2
    assert message in capsys.readouterr().err
    assert repositories[NAME] == files


def test_failed_export_creates_no_repository(publish, repositories, monkeypatch, capsys):
    monkeypatch.delenv("HF_TOKEN")
    for flags, message in [
        ([], "set HF_TOKEN"),
        (["--no-seeds"], "nothing to export"),
        (["--out", f"{URI}/train.parquet"], "whole repository"),
        (["--out", "train.parquet", "--public"], "--public needs"),
    ]:
        assert publish(*flags) == 2
        assert message in capsys.readouterr().err
    assert not repositories
