"""`funicular eval` with a simulated student."""

import json

import pytest

from funicular.infra.simulation.server import SimulatedServer


@pytest.fixture
def student():
    """A model server that passes algebra problems on the first sample only, and never passes geometry."""

    def generate_response(messages, random_seed, sample_index):
        return f"The answer is {7 if 'algebra' in messages[-1]['content'] and sample_index == 0 else 8}."

    with SimulatedServer(generate_response) as server:
        yield server


def run_eval(home, student, *flags):
    rows = [
        {"problem": f"Solve {subject} problem {number}.", "answer": "7", "subject": subject}
        for subject in ("algebra", "geometry")
        for number in range(20)
    ]
    path = home.directory / "test.jsonl"
    path.write_text("\n".join(map(json.dumps, rows)))
    return home.run_command("eval", path, "--student", student.url, *flags)


def test_pass_at_k_is_reported_by_subject(home, student, capsys):
    assert run_eval(home, student, "--k", "1", "--k", "4", "--json") == 0
    scores = {(score["group"], score["k"]): score for score in map(json.loads, capsys.readouterr().out.splitlines())}
    rates = {group: [scores[group, k]["rate"] for k in (1, 4)] for group in ("all", "algebra", "geometry")}
    assert rates == {"all": [0.125, 0.5], "algebra": [0.25, 1], "geometry": [0, 0]}
    assert (scores["all", 4]["low"], scores["all", 4]["high"]) == pytest.approx((0.352, 0.648), abs=0.001)


@pytest.mark.parametrize(("reasoning", "expected_sampling"), [("think", (0.7, 32_768)), ("none", (0, 16_384))])
def test_only_non_reasoning_student_decodes_greedily(home, student, reasoning, expected_sampling):
    assert run_eval(home, student, "--set", f"student.reasoning={reasoning}", "--set", "prompt.system=Be brief.") == 0
    body = student.request_bodies[-1]
    assert (body["temperature"], body["max_tokens"]) == expected_sampling
    assert body["messages"][0] == {"role": "system", "content": "Be brief."}


def test_limit_scores_fixed_sample_and_holds_out_whole_file(home, student, capsys):
    run_eval(home, student, "--limit", "9")
    first_output = capsys.readouterr().out
    run_eval(home, student, "--limit", "9")
    assert capsys.readouterr().out == first_output and "95% interval" in first_output
    assert student.sample_count == 18
    assert len(home.read_ids("holdouts")) == 40


@pytest.mark.parametrize(
    "flags", [("--k", "0"), ("--k", "4", "--samples", "2"), ("--limit", "0"), ("--checkpoint", "x")]
)
def test_invalid_flags_exit_2_before_any_request(home, student, flags):
    assert run_eval(home, student, *flags) == 2 and student.request_count == 0
