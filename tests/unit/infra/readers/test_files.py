"""Test that every file format gives the same seeds, and that malformed files are reported."""

import bz2
import gzip
import json
import lzma
import tracemalloc

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

from funicular.schemas.errors import UserError
from funicular.schemas.records import BadRow
from funicular.schemas.settings.seeds import SeedSettings
from funicular.streams.operations.seed_loading import read_seeds

QUESTION_ANSWER_PAIRS = [("When, exactly?", "2:30"), ("Pad 7.", "007"), ("Halve 1.", "1/2")]
ROWS = [{"question": question, "answer": answer} for question, answer in QUESTION_ANSWER_PAIRS]
JSONL = "".join(json.dumps(row) + "\n" for row in ROWS)
CSV = 'question,answer\n"When, exactly?",2:30\nPad 7.,007\nHalve 1.,1/2\n'
UNQUOTED_ROWS = "When, exactly?{0}2:30\nPad 7.{0}007\nHalve 1.{0}1/2\n"


@pytest.fixture
def read_content(tmp_path):
    def write_and_read(name, content, *, need_answer=True, **settings):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_seeds(str(tmp_path / name), SeedSettings(**settings), need_answer=need_answer))

    return write_and_read


def summarize_rows(rows):
    """Return (statement, answer) for each seed, and the location of each bad row."""
    return [row.location if isinstance(row, BadRow) else (row.statement, row.answer) for row in rows]


FILE_CONTENTS = {
    "plain.jsonl": JSONL,
    "bom-crlf-blank-lines.jsonl": "\ufeff\r\n" + JSONL.replace("\n", "\r\n\r\n"),
    "lines.json": JSONL,
    "no-suffix": JSONL,
    "array.json": json.dumps(ROWS),
    "array.jsonl": json.dumps(ROWS, indent=2),
    "indented-rows.jsonl": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "rows-with-arrays.json": "\n".join(json.dumps(row | {"tries": [{"text": "1"}]}, indent=2) for row in ROWS),
    "wrapped.json": json.dumps({"version": 1, "data": ROWS}),
    "splits.json": json.dumps({"train": ROWS[:2], "test": ROWS[2:]}, indent=1),
    "named-as-a-column.json": json.dumps({"questions": ROWS}),
    "compressed.jsonl.gz": gzip.compress(JSONL.encode()),
    "compressed.jsonl.zst": pa.compress(JSONL.encode(), "zstd", asbytes=True),
    "compressed.csv.bz2": bz2.compress(CSV.encode()),
    "compressed.json.xz": lzma.compress(json.dumps(ROWS).encode()),
    "plain.csv": CSV,
    "old-mac.CSV": CSV.replace("\n", "\r"),
    "excel.csv": "\ufeffsep=;\nQUESTION;Final Answer\n" + UNQUOTED_ROWS.format(";") + ";\n;\n",
    "titled.csv": "Questions, week 3\n\n" + CSV,
    "titled-with-a-column-name.csv": "Problems,\n" + CSV,
    "concatenated.csv": CSV.replace("Pad", "question,answer\nPad"),
    "tabs.tsv": "Problem\tAnswer\n" + UNQUOTED_ROWS.format("\t"),
    "pipes.txt": " question | answer \n" + UNQUOTED_ROWS.format(" | "),
}


@pytest.mark.parametrize("name", FILE_CONTENTS)
def test_every_text_format_gives_same_seeds(read_content, name):
    assert summarize_rows(read_content(name, FILE_CONTENTS[name])) == QUESTION_ANSWER_PAIRS


def test_parquet_and_delta_give_same_seeds(tmp_path, read_content):
    table = pa.Table.from_pylist(ROWS)
    pq.write_table(table, tmp_path / "a.parquet", compression="zstd")
    write_deltalake(tmp_path / "delta", table)
    content = (tmp_path / "a.parquet").read_bytes()
    assert summarize_rows(read_content("b.parquet", content)) == QUESTION_ANSWER_PAIRS
    assert summarize_rows(read_content("b.parquet.gz", gzip.compress(content))) == QUESTION_ANSWER_PAIRS
    assert summarize_rows(read_content("b.parquet.gzip", content)) == QUESTION_ANSWER_PAIRS
    seeds = list(read_seeds(str(tmp_path / "delta")))
    assert summarize_rows(seeds) == QUESTION_ANSWER_PAIRS
    assert seeds[1].source == "delta, row 2"


def test_delta_table_is_read_at_latest_version_with_partition_columns(tmp_path):
    table = pa.Table.from_pylist([row | {"subject": "geometry"} for row in ROWS])
    write_deltalake(tmp_path, table, partition_by=["subject"])
    DeltaTable(tmp_path).delete("answer = '007'")
    seeds = list(read_seeds(str(tmp_path)))
    assert [(seed.answer, seed.subject) for seed in seeds] == [("2:30", "geometry"), ("1/2", "geometry")]


def test_numbers_keep_their_digits(tmp_path, read_content):
    number_literals = ["1.10", "0", "1e3", "12345678901234567890.5"]
    text = "".join(f'{{"question": "Q", "answer": {number}}}\n' for number in number_literals)
    assert [seed.answer for seed in read_content("a.jsonl", text)] == number_literals
    pq.write_table(pa.table({"question": ["Q"], "answer": pa.array([0.1], pa.float32())}), tmp_path / "a.parquet")
    assert next(read_seeds(str(tmp_path / "a.parquet"))).answer == "0.1"


def test_invalid_json_lines_are_reported_and_reading_continues(read_content, monkeypatch):
    monkeypatch.setattr("funicular.infra.readers.json_text.MAX_ROW_CHARS", 600_000)
    bad_lines = ['{"question": "cut', "[1]", '{"question": "Q"}', '{"a":' * 100_000, "x" * 700_000]
    rows = read_content("a.jsonl", "\n".join([*bad_lines, JSONL]))
    assert summarize_rows(rows) == ["line 1", "line 2", "line 3", "line 4", "line 5", *QUESTION_ANSWER_PAIRS]
    assert str(rows[2]).endswith("a.jsonl, line 3: no answer")
    assert rows[-1].source == "a.jsonl, line 8"


def test_malformed_csv_row_does_not_affect_other_rows(read_content):
    rows = read_content(
        "a.csv", 'question,answer\n"Two\nlines",1\nAdd 1, 2,3\n"Open quote,4\nPad 7.,007\n"Halve 1.",1/2\n'
    )
    assert summarize_rows(rows) == [("Two\nlines", "1"), "line 4", "line 5", *QUESTION_ANSWER_PAIRS[1:]]


def test_quotes_are_literal_in_unquoted_tsv(read_content):
    assert summarize_rows(read_content("a.tsv", 'question\tanswer\n"Two" is what?\t2\n')) == [('"Two" is what?', "2")]


def test_holdout_file_may_have_one_column(read_content):
    rows = read_content("a.csv", "question\nAdd 1, 2 and 3.\n\nHalve 1.\n", need_answer=False)
    assert summarize_rows(rows) == [("Add 1, 2 and 3.", ""), ("Halve 1.", "")]


def test_encoding_setting_is_applied(read_content):
    assert summarize_rows(read_content("a.csv", CSV.encode("utf-16"), encoding="utf-16")) == QUESTION_ANSWER_PAIRS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", "", "has no readable rows"),
        ("a.json", "[]", "has no readable rows"),
        ("a.csv", "question,answer\n", "has no readable rows"),
        ("a.csv", "frage;antwort\nWas?;1\n", "'frage', 'antwort'.*--statement-column NAME and --answer-column NAME"),
        ("a.jsonl", '{"question": "Q", "x": 1}', "'question', 'x'. Pass --answer-column"),
        ("a.csv", "question,answer\nQ,\n", "line 2: no answer"),
        ("a.csv", "question,answer,answer\nQ,1,2\n", "two columns are named 'answer'"),
        ("a.csv", CSV.encode("utf-16"), "--encoding"),
        ("a.json", '[\n{"question": "Q", "answer": 1},\n{"question": oops}]', "line 3: not valid JSON"),
        ("a.json", '[{"question": "Q", "answer": 1}', "not valid JSON"),
        ("a.jsonl.gz", gzip.compress(JSONL.encode())[:-12], "not truncated"),
        ("a.parquet", "nonsense", "as Parquet"),
        ("a.xls", "PK", "Save or unpack"),
        ("a.xlsx", "PK", "as an xlsx workbook"),
        ("a.arrow", "nonsense", "as Arrow"),
    ],
)
def test_unusable_file_raises_error_with_cause(read_content, name, content, message):
    with pytest.raises(UserError, match=message):
        read_content(name, content)


def test_invalid_path_raises_error_with_cause(tmp_path):
    with pytest.raises(UserError, match="does not exist"):
        list(read_seeds(str(tmp_path / "none.csv")))
    with pytest.raises(UserError, match="not a Delta table"):
        list(read_seeds(str(tmp_path)))


@pytest.mark.parametrize("indent", [None, 1])
def test_a_json_array_is_streamed(tmp_path, indent):
    path = tmp_path / "a.json"
    path.write_text(json.dumps([{"question": f"{n} " + "q" * 2000, "answer": n} for n in range(3000)], indent=indent))
    tracemalloc.start()
    in_order_count = sum(seed.answer == str(n) for n, seed in enumerate(read_seeds(str(path))))
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert in_order_count == 3000
    assert peak_bytes < path.stat().st_size / 3
