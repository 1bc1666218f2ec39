import json

import pytest
from blind import score_blind_audit


def write_audit_files(directory, answers_text):
    """Write `answers_text`, and a key of two problems whose answers are 5 and 7."""
    rows = [{"agent": "reduce", "statement": f"What is {answer} + 0?", "answer": answer} for answer in ("5", "7")]
    (directory / "key.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows), "utf-8")
    (directory / "answers.txt").write_text(answers_text, "utf-8")


@pytest.mark.parametrize("blank_line", ["", " ", " \t "])
def test_blank_line_is_ignored(tmp_path, capsys, blank_line):
    write_audit_files(tmp_path, f"1 5\n{blank_line}\n2. 7\n")
    score_blind_audit(tmp_path, "agent")
    assert capsys.readouterr().out == "2 of 2 pass: {'reduce': 2}\n"


@pytest.mark.parametrize("number_line", ["1", "1.", " 1 \t"])
def test_number_without_answer_counts_as_unanswered(tmp_path, capsys, number_line):
    write_audit_files(tmp_path, f"{number_line}\n2 7\n")
    score_blind_audit(tmp_path, "agent")
    assert capsys.readouterr().out.splitlines() == [
        "1. reduce: label 5; flawed unanswered",
        "  What is 5 + 0?",
        "1 of 2 pass: {'reduce': 1}",
    ]
