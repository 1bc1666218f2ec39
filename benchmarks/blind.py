"""Scoring of a blind audit, in which a model answers sampled problems from their statements alone."""

import json
from collections import Counter

import msgspec

from funicular.processors.exact.tasks.checking import check_response
from funicular.processors.grader import compare
from funicular.schemas.outcomes import Verdict


def write_blind_audit(directory, problems):
    """Write `statements.jsonl` for the auditor, and `key.jsonl` with the labels."""
    directory.mkdir(parents=True, exist_ok=True)
    statements = [{"number": number, "statement": problem.statement} for number, problem in enumerate(problems, 1)]
    for name, rows in {"statements": statements, "key": map(msgspec.structs.asdict, problems)}.items():
        (directory / f"{name}.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(rows))
    print(f"Wrote {len(problems)} problems to {directory}")


def grade_answer(row, answer):
    if row.get("checker"):
        return check_response(row["checker"], rf"\boxed{{{answer}}}")
    return compare(row["answer"], answer, row["statement"])


def score_blind_audit(directory, group_column):
    """Grade `answers.txt` against `key.jsonl`. Print each failure, and the pass count per value of `group_column`.

    A line of `answers.txt` is a problem number, followed by the answer or by `flawed` and a reason. Blank lines
    are ignored. A problem whose line is missing or has only the number fails as unanswered.

    Return each row with whether it passed.
    """
    rows = [json.loads(line) for line in (directory / "key.jsonl").read_text("utf-8").splitlines()]
    lines = (directory / "answers.txt").read_text("utf-8").splitlines()
    split_lines = (line.split(maxsplit=1) for line in lines)
    answers = {int(fields[0].rstrip(".")): fields[1] for fields in split_lines if len(fields) == 2}
    pass_counts, results = Counter(), []
    for number, row in enumerate(rows, 1):
        answer = answers.get(number, "flawed unanswered")
        results.append((row, not answer.startswith("flawed") and grade_answer(row, answer) is Verdict.CORRECT))
        if results[-1][1]:
            pass_counts[row[group_column]] += 1
        else:
            print(f"{number}. {row['agent']}: label {row['answer']}; {answer}\n  {row['statement']}")
    print(f"{pass_counts.total()} of {len(rows)} pass: {dict(pass_counts)}")
    return results
