"""Test extracting rows from JSON objects that represent tables."""

import json

import pytest

from support.seed_files import get_answers, read_path, write_json_lines

ROWS = [{"question": f"Double {n}.", "answer": str(2 * n)} for n in (1, 2, 3)]
ANSWERS = ["2", "4", "6"]
ROWS_BY_ID = {f"id-{index}": row for index, row in enumerate(ROWS)}
COLUMNS = {name: [row[name] for row in ROWS] for name in ROWS[0]}
JSON_SHAPES = {
    "keyed by id": ROWS_BY_ID,
    "keyed by id, in a wrapper": {"description": "A set.", "version": 1, "data": ROWS_BY_ID},
    "keyed by id, under a column's name": {"questions": ROWS_BY_ID},
    "keyed by split and id": {"easy": dict(list(ROWS_BY_ID.items())[:2]), "hard": {"id-2": ROWS[2]}},
    "pandas columns": {name: dict(enumerate(values)) for name, values in COLUMNS.items()},
    "pandas split": {"columns": list(COLUMNS), "index": [0, 1, 2], "data": [list(row.values()) for row in ROWS]},
    "pandas table": {"schema": {"fields": [{"name": "question"}], "primaryKey": ["index"]}, "data": ROWS},
    "lists": COLUMNS,
}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("shape", JSON_SHAPES)
def test_rows_are_extracted_from_each_json_table_shape(tmp_path, shape, indent):
    (tmp_path / "rows.json").write_text(json.dumps(JSON_SHAPES[shape], indent=indent))
    assert get_answers(read_path(tmp_path / "rows.json")) == ANSWERS


def test_a_row_with_nested_objects_is_one_row(tmp_path):
    question = {"stem": "Double 1.", "choices": [{"label": "A", "text": "2"}, {"label": "B", "text": "3"}]}
    [seed] = read_path(write_json_lines(tmp_path / "rows.jsonl", [{"question": question, "answerKey": "A"}]))
    assert (seed.statement, seed.answer) == ("Double 1.\n(A) 2\n(B) 3", "A")
