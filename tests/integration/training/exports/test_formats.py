import hashlib
import json
import subprocess
import sys

import pyarrow.parquet as pq
import pytest
from msgspec.structs import replace

from funicular.client import compute_score, reward
from funicular.schemas.events import RejectedEvent
from funicular.schemas.outcomes import Attempt, Rejection, RejectionReason, Verdict
from funicular.schemas.problem import Domain, Problem, Route
from funicular.streams.operations.seed_loading import read_seeds
from funicular.training.exports.formats import FORMATS
from support.rows import create_child, create_curated_event, create_seed
from support.training import reject_in_review

PROGRAM, TESTS = "def double(n):\n    return 2 * n", "assert double(4) == 8"


def create_code_seed(tests=TESTS, statement="Write double(n)."):
    return Problem.create_seed(statement, PROGRAM, domain=Domain.CODE, tests=tests).with_difficulty(1)


def create_attempted_event(problem, *attempts, **fields):
    return replace(create_curated_event(problem, **fields), attempts=attempts)


def create_wrong_attempt(response, **fields):
    return Attempt(response=response, verdict=Verdict.WRONG, **fields)


def test_sft_record_has_reference_completion_and_code_tests(exporter):
    math_seed = create_seed(1, solution="3 - 2 = <<3-2=1>>1")
    exporter.write_rows(math_seed, create_seed(2), create_code_seed())
    records = {record["id"]: record for record in exporter.export_records("sft")}
    assert records.keys() == {math_seed.id, create_code_seed().id}
    assert records[math_seed.id]["messages"] == [
        {"role": "user", "content": math_seed.statement},
        {"role": "assistant", "content": "3 - 2 = 1\nThe answer is 1."},
    ]
    assert records[create_code_seed().id]["messages"][1]["content"] == f"```python\n{PROGRAM}\n```"
    assert (records[create_code_seed().id]["tests"], records[math_seed.id]["tests"]) == (TESTS, "")


def test_rl_and_verl_omit_untestable_and_guessable_problems(exporter):
    exporter.write_rows(
        create_seed(),
        create_code_seed(),
        create_code_seed(None, "Write twice(n)."),
        Problem.create_seed("Is 91 prime?", "No").with_difficulty(1),
    )
    assert {(record["answer"], record["tests"]) for record in exporter.export_records("rl")} == {
        ("1", ""),
        (PROGRAM, TESTS),
    }
    rows = pq.read_table(exporter.export_file("verl", name="train.parquet")).to_pylist()
    assert list(rows[0]) == ["data_source", "prompt", "ability", "reward_model", "extra_info"]
    assert {row["ability"]: row["reward_model"]["ground_truth"] for row in rows} == {"math": "1", "code": TESTS}
    assert [row["extra_info"]["index"] for row in rows] == [0, 1]


def test_dpo_uses_newest_complete_wrong_response_as_rejected(exporter):
    complete_problem, truncated_problem, passed_problem, unusable_problem, retested_problem = (
        create_child(create_seed(), number=number) for number in range(5)
    )
    ungraded_attempt = Attempt(response="Hm.", verdict=Verdict.UNKNOWN)
    exporter.write_rows(
        create_attempted_event(
            complete_problem,
            create_wrong_attempt("It goes on", truncated=True),
            create_wrong_attempt("It is 2."),
            create_wrong_attempt(" \n"),
        ),
        create_attempted_event(truncated_problem, create_wrong_attempt("It goes on", truncated=True)),
        create_curated_event(passed_problem, Route.UP),
        create_attempted_event(
            unusable_problem,
            create_wrong_attempt("By luck, 1.", lucky=True),
            ungraded_attempt,
            create_wrong_attempt(""),
        ),
        create_attempted_event(retested_problem, create_wrong_attempt("It is 3.")),
    )
    exporter.write_rows(
        create_attempted_event(retested_problem, create_wrong_attempt("It is 4."), checkpoint="student-1", retest=True),
        create_attempted_event(
            complete_problem, create_wrong_attempt("And on", truncated=True), checkpoint="student-1", retest=True
        ),
        create_seed(),
    )
    records = exporter.export_records("dpo")
    assert {record["id"]: (record["rejected"][0]["content"], record["rejected_truncated"]) for record in records} == {
        complete_problem.id: ("It is 2.", False),
        retested_problem.id: ("It is 4.", False),
    }
    assert all(record["chosen"] == [{"role": "assistant", "content": "The answer is 1."}] for record in records)


def test_chains_are_maximal_increase_paths_with_end_reason(exporter):
    root = create_seed()
    child = create_child(root, "increase")
    grandchild, forked_grandchild = (
        create_child(child, "increase"),
        create_child(child, "increase", 1, chain_end="last_round"),
    )
    diversified_problem = create_child(grandchild, "diversify")
    diversified_child = create_child(diversified_problem, "increase")
    rejected_event = RejectedEvent.from_problem(
        create_child(grandchild, "increase"), "rank", Rejection(RejectionReason.WRONG_DIRECTION)
    )
    exporter.write_rows(
        root,
        child,
        grandchild,
        forked_grandchild,
        diversified_problem,
        diversified_child,
        create_child(root),
        replace(rejected_event, chain_end="easier"),
    )

    def export_chains(*flags):
        records = exporter.export_records("chains", *flags)
        return {(*(step["id"] for step in record["rounds"]), record["chain_end"]) for record in records}

    assert export_chains() == {
        (root.id, child.id, grandchild.id, "easier"),
        (root.id, child.id, forked_grandchild.id, "last_round"),
        (diversified_problem.id, diversified_child.id, ""),
    }
    assert (child.id, grandchild.id, "easier") in export_chains("--no-seeds")
    reject_in_review(exporter.lake, grandchild.id)
    assert export_chains() == {(root.id, child.id, forked_grandchild.id, "last_round")}


@pytest.mark.parametrize("format_name", FORMATS)
def test_parquet_and_json_lines_have_same_records(exporter, format_name):
    special_text_seed = create_seed(solution='Line\u2028break, "quotes", \\ and 数学 😀')
    exporter.write_rows(special_text_seed, create_child(special_text_seed, "increase"), create_code_seed())
    parquet_records = pq.read_table(exporter.export_file(format_name, name="out.parquet")).to_pylist()
    assert parquet_records == exporter.export_records(format_name)


@pytest.mark.parametrize("format_name", ["sft", "rl", "verl"])
def test_export_can_be_read_as_seed_file(exporter, format_name):
    exporter.write_rows(problem := create_child(create_seed()))
    (seed,) = read_seeds(str(exporter.export_file(format_name, name="out.parquet")))
    assert (seed.statement, seed.answer) == (problem.statement, problem.answer)


def test_card_reports_counts_provenance_and_hash(exporter):
    root = create_seed(source="my|`set`.csv, row 3")
    teacher_child = replace(create_child(root), engine="model", source="big/teacher")
    version = exporter.write_rows(
        root, teacher_child, create_child(root, number=1), create_seed(1, source="unused.csv, row 1")
    )
    path = exporter.export_file("sft")
    card = path.with_name("out.jsonl.card.md").read_text()
    for line in (
        "| Records | 2 |",
        "| Families | 1 |",
        f"| SHA-256 | `{hashlib.sha256(path.read_bytes()).hexdigest()}` |",
        f"| Version | {version}, of 4 rows",
        "| `derived` | 2 |",
        "| `my\\|'set'.csv` | 2 |",
        "| `big/teacher` | 1 |",
        "| `base` | 2 |",
        "| no worked solution | 2 |",
    ):
        assert line in card
    assert "unused" not in card


def test_export_in_subprocess_is_identical_and_does_not_import_torch(exporter):
    exporter.write_rows(*(create_child(create_seed(), number=number) for number in range(30)))
    expected_path, subprocess_path = exporter.export_file("dpo", name="out.parquet"), exporter.directory / "sub.parquet"
    args = ["export", "--format", "dpo", "--out", str(subprocess_path), "--lake", exporter.lake.uri]
    script = (
        f"import sys; from funicular.cli.main import main; sys.exit(main({json.dumps(args)}) or 'torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, cwd=exporter.directory)
    assert expected_path.read_bytes() == subprocess_path.read_bytes()


def test_client_reward_functions_grade_exported_rows(exporter):
    program = "def sum(a, b):\n    return a + b"  # only the reference program shows that `sum` is not the built-in
    problem = Problem.create_seed("Write sum(a, b).", program, domain=Domain.CODE, tests="assert sum(3, 4) == 7")
    exporter.write_rows(create_seed(), problem.with_difficulty(1))
    completions = {
        "math": ("The answer is 1.", "The answer is 2."),
        "code": (f"```python\n{program}\n```", "The answer is True."),
    }
    verl_rows, rl_rows = exporter.export_records("verl"), exporter.export_records("rl")
    assert len(verl_rows) == len(rl_rows) == 2
    for row in verl_rows:
        ground_truth, extra_info = row["reward_model"]["ground_truth"], row["extra_info"]
        assert [
            compute_score("funicular", completion, ground_truth, extra_info)
            for completion in completions[row["ability"]]
        ] == [1, 0]
    for row in rl_rows:
        columns = {name: [value] * 2 for name, value in row.items()}
        assert reward(prompts=columns.pop("prompt"), completions=list(completions[row["domain"]]), **columns) == [1, 0]
