"""Test how the reference program and the tests of a code row are read."""

import csv
import logging

from support.seed_files import read_path

PROGRAM = "def triple(n):\n    return 3 * n\n"
CODE_ROW = {"prompt": "Write triple(n).", "code": PROGRAM}


def test_a_pytest_suite_is_stored_unchanged(read_rows):
    tests = "import pytest\n@pytest.mark.parametrize('n', [1, 2])\ndef test_a(n):\n    assert triple(n) == 3 * n\n"
    [seed] = read_rows(CODE_ROW | {"test": tests})
    assert seed.tests == tests


def test_the_full_test_suite_is_used_or_its_omission_is_reported(read_rows, caplog):
    row = CODE_ROW | {"test_list": ["assert triple(1) == 3"]}
    full_suite = "for n in range(9):\n    assert triple(n) == 3 * n"
    with caplog.at_level(logging.WARNING):
        full_suite_seed, reduced_suite_seed = read_rows(
            row | {"test": full_suite}, row | {"test": "import numpy\n" + full_suite}
        )
    assert full_suite in full_suite_seed.tests
    assert full_suite_seed.statement == reduced_suite_seed.statement
    assert reduced_suite_seed.tests == "assert triple(1) == 3\n"
    assert "'test' is omitted" in caplog.text


def test_a_function_body_keeps_its_indentation_in_csv(tmp_path):
    row = {
        "prompt": "def triple(n):\n    'Return 3n.'\n",
        "canonical_solution": "    return 3 * n\n",
        "test": "from solution import triple\ndef test_triple():\n    assert triple(1) == 3",
    }
    with open(tmp_path / "rows.csv", "w", newline="") as file:
        csv.writer(file).writerows([row.keys(), row.values()])
    [seed] = read_path(tmp_path / "rows.csv")
    assert seed.answer == row["prompt"] + row["canonical_solution"]
    exec(seed.answer + seed.tests, {})
