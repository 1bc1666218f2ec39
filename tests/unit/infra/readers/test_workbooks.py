"""Test reading xlsx workbooks."""

import datetime
import re
import zipfile

import pytest
from openpyxl import Workbook
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from funicular.infra.readers.workbooks import read_cell
from support.seed_files import get_answers, read_path

ROWS = [{"question": f"Double {n}.", "answer": str(2 * n)} for n in (1, 2, 3)]
ANSWERS = ["2", "4", "6"]


def test_every_visible_sheet_of_problems_is_read(tmp_path):
    workbook = Workbook()
    workbook.active.append(["Notes", "Written in May"])
    for title, rows in [("First", ROWS[:2]), ("Hidden", ROWS), ("Second", ROWS[2:])]:
        sheet = workbook.create_sheet(title)
        for cells in [["Week 3"], [], [None, "Question", "Answer"], *([None, *row.values(), "note"] for row in rows)]:
            sheet.append(cells)
    workbook["Hidden"].sheet_state = "hidden"
    workbook.save(tmp_path / "rows.xlsx")
    seeds = read_path(tmp_path / "rows.xlsx")
    assert get_answers(seeds) == ANSWERS
    assert seeds[2].source == "rows.xlsx, row 4 of sheet Second"


def test_workbook_cells_use_their_number_format(tmp_path):
    cases = [
        (42.0, "General", "42"),
        (0.1 + 0.2, "General", "0.3"),
        (1.125, "0.0", "1.125"),
        (0.07, "0%", "7%"),
        (7, '0"%"', "7"),
        (1 / 3, "# ?/?", "1/3"),
        (7, "000", "007"),
        (datetime.time(2, 30), "h:mm", "2:30"),
        (datetime.date(2026, 1, 3), "d-mmm", None),
        (2.0**70, "General", None),
        ("#DIV/0!", "General", None),
    ]
    workbook = Workbook()
    workbook.active.append(["question", "answer", "created"])
    for row_number, (value, number_format, _) in enumerate(cases, 2):
        workbook.active.append(["What is it?", value, datetime.date(2026, 5, 1)])
        workbook.active.cell(row_number, 2).number_format = number_format
    workbook.save(tmp_path / "rows.xlsx")
    assert get_answers(read_path(tmp_path / "rows.xlsx")) == [expected for *_, expected in cases]


def create_workbook(*rows):
    workbook = Workbook()
    for cells in rows:
        workbook.active.append(cells)
    return workbook


def replace_in_archive(path, pattern, replacement):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert any(re.search(pattern, content) for content in members.values())
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, re.sub(pattern, replacement, content))


def test_a_superscript_becomes_an_exponent(tmp_path):
    text = CellRichText("x", TextBlock(InlineFont(vertAlign="superscript"), "2"), " + 1")
    workbook = create_workbook(["question", "answer"], ["Integrate 2x.", text])
    assert read_cell(workbook.active["B2"]) == "x^{2} + 1"  # as for a shared string
    workbook.save(tmp_path / "rows.xlsx")  # as an inline string
    assert get_answers(read_path(tmp_path / "rows.xlsx")) == ["x^{2} + 1"]


@pytest.mark.parametrize(
    ("saved_value", "requests_recalculation", "expected"),
    [(b"", True, None), (b"", False, None), (b"0", True, None), (b"0", False, "0"), (b"5", True, "5")],
)
def test_formula_without_calculated_value_is_rejected(tmp_path, saved_value, requests_recalculation, expected):
    path = tmp_path / "rows.xlsx"
    create_workbook(["question", "answer", "check"], ["Double 0.", 0, "=B2"], ["Subtract.", "=D3-E3"]).save(path)
    replace_in_archive(path, rb"<v ?/>|<v></v>", b"<v>%s</v>" % saved_value)
    if not requests_recalculation:
        replace_in_archive(path, rb' fullCalcOnLoad="1"', b"")
    results = read_path(path)
    assert get_answers(results) == ["0", expected]
    assert expected or "formula has no saved value" in results[1].cause


def test_a_merged_passage_and_subject_apply_to_each_row(tmp_path):
    workbook = create_workbook(
        ["Week 3"],
        ["Question", "Answer", "Passage", "Subject"],
        ["Find its perimeter.", 12, "A square has side 3.", "Geometry"],
        [],
        ["Find its area.", 9],
        ["Double 1.", 2],
        [None, 3],
    )
    for cell_range in ("C3:C5", "D3:D5", "A6:A7"):
        workbook.active.merge_cells(cell_range)
    workbook.save(tmp_path / "rows.xlsx")
    results = read_path(tmp_path / "rows.xlsx")
    assert get_answers(results) == ["12", "9", "2", None]
    assert [(seed.statement, seed.subject) for seed in results[1:3]] == [
        ("A square has side 3. Find its area.", "geometry"),
        ("Double 1.", "other"),
    ]
