"""Test reading Arrow files, directories and pipes."""

import json
import os
import threading

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from funicular.schemas.errors import UserError
from support.seed_files import get_answers, read_path, write_json_lines

ROWS = [{"question": f"Double {n}.", "answer": str(2 * n)} for n in (1, 2, 3)]
ANSWERS = ["2", "4", "6"]
COLUMNS = {name: [row[name] for row in ROWS] for name in ROWS[0]}


@pytest.mark.parametrize("create_writer", [pa.ipc.new_file, pa.ipc.new_stream])
def test_arrow_class_labels_are_read_as_names(tmp_path, create_writer):
    features = {"answer": {"_type": "ClassLabel", "names": ["6", "4", "2"]}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    table = pa.table(COLUMNS | {"answer": [2, 1, 0]}, metadata=metadata)
    with create_writer(tmp_path / "rows.arrow", table.schema) as writer:
        writer.write_table(table, max_chunksize=2)
    assert get_answers(read_path(tmp_path / "rows.arrow")) == ANSWERS


def test_directory_is_read_as_shards_of_one_split(tmp_path):
    partition = tmp_path / "shards" / "subject=geometry"
    partition.mkdir(parents=True)
    for index, row in enumerate(ROWS):
        pq.write_table(pa.Table.from_pylist([row]), partition / f"train-{index}.parquet")
    for name in ("README.md", "dataset_info.json", "_SUCCESS", ".train-0.parquet"):
        (partition / name).write_text("{}")
    seeds = read_path(tmp_path / "shards")
    assert [(seed.answer, seed.subject) for seed in seeds] == [(answer, "geometry") for answer in ANSWERS]
    assert seeds[1].source == "shards, row 1 of subject=geometry/train-1.parquet"
    write_json_lines(partition / "test.jsonl", ROWS)
    with pytest.raises(UserError, match=r"several splits: test .*, train"):
        read_path(tmp_path / "shards")


def test_pipe_supports_second_pass_for_level_scale(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=write_json_lines, args=(pipe, [row | {"level": 5} for row in ROWS * 100]))
    writer.start()
    assert [seed.level for seed in read_path(pipe)] == [4] * 300
    writer.join()
