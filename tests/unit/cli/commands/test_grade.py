"""Input parsing, output and error messages of `funicular grade`."""

import io
import json

import pytest

from funicular.cli.main import main

CASES = [
    '{"id": 7, "reference": "4", "response": "The answer is 4."}',
    '{"reference": 27.0, "response": "\\\\boxed{27}", "question": null}',
    '{"reference": 90000000000000001.0, "response": "90000000000000000"}',
    '{"reference": "4", "response": null}',
    '{"reference": "4", "response": "\\\\boxed{\\\\zeta\\\\oplus 3}"}',
    '{"reference": "3", "response": "3 minutes\u2028", "question": "How many hours?"}',
    '{"reference": [2, "1/2"], "response": "\\\\boxed{0.5, 2}"}',
]
EXPECTED_VERDICTS = ["correct", "correct", "wrong", "wrong", "unknown", "wrong", "correct"]


def run_grade_command(tmp_path, content):
    path = tmp_path / "cases.jsonl"
    path.write_bytes(content)
    return main(["grade", str(path)])


@pytest.mark.parametrize(("prefix", "line_separator"), [("", "\n"), ("\ufeff", "\r\n"), ("\n", "\n \n\n"), ("", "\r")])
def test_prints_one_result_per_case_in_input_order(tmp_path, capsys, prefix, line_separator):
    assert run_grade_command(tmp_path, (prefix + line_separator.join(CASES)).encode()) == 0
    results = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [result["verdict"] for result in results] == EXPECTED_VERDICTS
    assert results[0] == {"id": 7, "verdict": "correct", "answer": "4"}


def test_dash_argument_reads_standard_input(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CASES[1].encode())))
    assert main(["grade", "-"]) == 0
    assert json.loads(capsys.readouterr().out) == {"verdict": "correct", "answer": "27"}


@pytest.mark.parametrize(
    ("line", "expected_message"),
    [
        (b'{"reference": "4"', "is not JSON"),
        (b"[" * 100_000, "is not JSON"),
        (b"[1]", "is not a JSON object"),
        (b'{"answer": "4", "response": "4"}', 'has no "reference", only ["answer", "response"]'),
        (b'{"reference": {"value": 4}, "response": "4"}', '"reference" must be text or a number'),
        (b'{"reference": "4", "response": "caf\xe9"}', "is not UTF-8"),
    ],
    ids=range(6),
)
def test_invalid_line_error_includes_line_number(tmp_path, capsys, line, expected_message):
    assert run_grade_command(tmp_path, CASES[0].encode() + b"\n\n" + line) == 2
    output = capsys.readouterr()
    assert "cases.jsonl, line 3" in output.err
    assert expected_message in output.err
    assert len(output.out.splitlines()) == 1


def test_missing_file_error_includes_path(tmp_path, capsys):
    assert main(["grade", str(tmp_path / "absent.jsonl")]) == 2
    assert "absent.jsonl: No such file" in capsys.readouterr().err
