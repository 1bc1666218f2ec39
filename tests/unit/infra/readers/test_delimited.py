"""Test reading CSV and TSV files as spreadsheets write them."""

import csv

import pytest

from funicular.schemas.errors import UserError
from support.seed_files import get_answers, read_path


@pytest.mark.parametrize(
    ("separator", "cells", "settings", "expected"),
    [
        (";", ["1,125", "-2,5", "1.234,5", "2.350", "12,5 %"], {}, ["1.125", "-2.5", "1234.5", "2350", "12.5 %"]),
        (";", ["2,5", "1, 2", "(1,2)", "1,2,3", "2 350"], {}, ["2.5", "1, 2", "(1,2)", "1,2,3", "2350"]),
        (";", ["1,080", "7.5"], {}, ["1,080", "7.5"]),
        (";", ["1,080", "7"], {}, [None, "7"]),
        (";", ["1,080"], {"decimal_mark": "comma"}, ["1.080"]),
        (";", ["2,5", "7.5"], {}, [None, "7.5"]),
        (",", ["1 234,625", "2,5"], {}, ["1234.625", "2.5"]),
        (";", ["1 234.625", "1,080"], {}, ["1 234.625", "1,080"]),
        ("\t", ["2,5", "0,75"], {}, ["2.5", "0.75"]),
        (",", ["2,5", "1,080", "1.125"], {}, [None, "1,080", "1.125"]),
        (",", ["2,5", "7.5"], {}, ["2,5", "7.5"]),
        (",", ["3-Apr", "1.23457E+11", "(2)", "2-", "2.5E+03"], {}, [None, None, None, None, "2.5E+03"]),
    ],
)
def test_decimal_mark_is_inferred_in_delimited_files(tmp_path, separator, cells, settings, expected):
    lines = [f"question{separator}answer", *(f'Solve it.{separator}"{cell}"' for cell in cells)]
    (tmp_path / "rows.csv").write_text("\n".join(lines))
    assert get_answers(read_path(tmp_path / "rows.csv", **settings)) == expected


def test_csv_text_escapes_are_removed_and_formulas_are_rejected(tmp_path):
    cells = ['="1/2"', "'3/4", "'a'", "f'(2)", "=B2*C2", "=SUM(1,2)"]
    with open(tmp_path / "rows.csv", "w", newline="") as file:
        csv.writer(file).writerows([["question", "answer"], *(["Solve it.", cell] for cell in cells)])
    assert get_answers(read_path(tmp_path / "rows.csv")) == ["1/2", "3/4", "'a'", "f'(2)", None, None]


@pytest.mark.parametrize("date", ["1/2/2026", "01.02.2026", "2026-01-02 00:00:00", "2-Jan-26", "01. Feb"])
def test_a_date_in_csv_is_an_answer_only_if_the_statement_asks_for_one(tmp_path, date):
    (tmp_path / "rows.csv").write_text(f"question,answer\nHalve 1.,{date}\nWhat is the date a week later?,{date}\n")
    assert get_answers(read_path(tmp_path / "rows.csv")) == [None, date]


def test_csv_header_may_span_lines_and_reorder_columns(tmp_path):
    content = (
        'Question #,"Question\ntext",Answer (number)\n1,Double 1.,2\nAnswer (number),Question #,"Question\ntext"\n'
    )
    (tmp_path / "rows.csv").write_text(content + "4,2,Double 2.\n")
    seeds = read_path(tmp_path / "rows.csv")
    assert [(seed.statement, seed.answer) for seed in seeds] == [("Double 1.", "2"), ("Double 2.", "4")]


def test_no_part_of_an_oversized_csv_cell_becomes_a_seed(tmp_path, monkeypatch):
    path = tmp_path / "rows.csv"
    path.write_text('question,answer\n"' + ("x" * 999 + "\n") * 4100 + 'Inside the cell?,1\nEnd.",1\nDouble 1.,2\n')
    assert get_answers(read_path(path)) == [None, "2"]
    monkeypatch.setattr("funicular.infra.readers.delimited.MAX_ROW_CHARS", 100_000)
    with pytest.raises(UserError, match="line 2: a row of over 100,000 characters"):
        read_path(path)
