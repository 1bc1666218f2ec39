"""Test reading data sets from a mock Hugging Face hub."""

import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from funicular.cli.main import main
from funicular.infra.simulation.server import SimulatedServer
from funicular.schemas.errors import ServiceUnavailableError, UserError
from support.hub import PRIVATE_TOKEN, serve_hub
from support.seed_files import read_path

URI = "hf://datasets/acme/sums"
CARD = b"""---
configs:
- config_name: easy
  data_files:
  - split: train
    path: easy/train-*
  - split: test
    path: easy/test-*
- config_name: hard
  data_files: hard/*.parquet
---
# Sums
"""


def encode_shard(number):
    buffer = io.BytesIO()
    pq.write_table(pa.table({"question": [f"Double {number}."], "answer": [2 * number]}), buffer)
    return buffer.getvalue()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    names = ["easy/train-0.parquet", "easy/train-1.parquet", "easy/test-0.parquet", "hard/all.parquet"]
    files = {"README.md": CARD} | {name: encode_shard(number) for number, name in enumerate(names, 1)}
    for name in ("HF_TOKEN", "HF_HUB_CACHE", "HF_HUB_OFFLINE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", str(10**9))
    monkeypatch.chdir(tmp_path)
    with serve_hub({"acme/sums": files, "private/sums": {"test.parquet": encode_shard(9)}}) as endpoint:
        monkeypatch.setenv("HF_ENDPOINT", endpoint)
        yield


def test_only_the_selected_split_is_downloaded_and_read(hub, tmp_path, capsys):
    assert main(["ingest", f"{URI}?config=easy&split=train", "--dry-run"]) == 0
    seeds = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [seed["answer"] for seed in seeds] == ["2", "4"]
    assert seeds[1]["source"] == "acme/sums?config=easy&split=train, row 1 of easy/train-1.parquet"
    assert sorted(path.name for path in tmp_path.rglob("*.parquet")) == ["train-0.parquet", "train-1.parquet"]


def test_eval_scores_hub_data_set_and_adds_it_as_holdout(hub, lake, tmp_path, capsys):
    with SimulatedServer(lambda *_: "The answer is 6.") as server:
        arguments = ["--home", str(tmp_path), "--student", server.url, "--json"]
        assert main(["eval", f"{URI}?config=easy&split=test", *arguments]) == 0
    assert json.loads(capsys.readouterr().out.splitlines()[0])["rate"] == 1
    assert lake.read_arrow("holdouts")["statement"].to_pylist() == ["Double 3."]


def test_private_data_set_requires_token(hub, monkeypatch):
    with pytest.raises(UserError, match="HF_TOKEN"):
        read_path("hf://datasets/private/sums", need_answer=False)
    monkeypatch.setenv("HF_TOKEN", PRIVATE_TOKEN)
    assert [seed.statement for seed in read_path("hf://datasets/private/sums", need_answer=False)] == ["Double 9."]


def test_unreachable_hub_raises_service_unavailable(hub, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(ServiceUnavailableError, match="Cannot download"):
        read_path(URI)
