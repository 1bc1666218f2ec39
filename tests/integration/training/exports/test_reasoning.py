"""Exports carry the stored reasoning and the student's prompt."""

import pyarrow.parquet as pq
import pytest
from msgspec.structs import replace

from funicular.client import reward
from funicular.processors.text.reasoning import prepend_reasoning
from funicular.schemas.outcomes import Attempt, Verdict
from support.rows import create_child, create_curated_event, create_seed

SOLUTION, REASONING = "The answer is 1.", "Let me check."
WITH_REASONING = create_child(create_seed(), number=0, reasoning=REASONING)
WITHOUT_REASONING = create_child(create_seed(), number=1)


def create_failed_event(problem, reasoning, text="It is 2."):
    attempt = Attempt(response=prepend_reasoning(reasoning, text), verdict=Verdict.WRONG)
    return replace(create_curated_event(problem), attempts=(attempt,))


def test_sft_for_reasoning_student_has_no_empty_thought(exporter):
    exporter.write_rows(create_failed_event(WITH_REASONING, "Hm."), WITHOUT_REASONING)
    records = exporter.export_records("sft")
    assert {record["solver_reasoning"]: record["messages"][-1]["content"] for record in records} == {
        REASONING: f"<think>\n{REASONING}\n</think>\n\n{SOLUTION}",
        "": f"<think>\n{SOLUTION}\n</think>\n\n{SOLUTION}",
    }
    assert exporter.export_ids("sft", "--reasoning-only") == {WITH_REASONING.id}


def test_sft_for_other_student_has_reasoning_only_in_its_column(exporter):
    exporter.write_rows(WITH_REASONING)
    (record,) = exporter.export_records("sft")
    assert (record["messages"][-1]["content"], record["solver_reasoning"]) == (SOLUTION, REASONING)


@pytest.mark.parametrize(("format_name", "column"), [("sft", "messages"), ("dpo", "chosen")])
def test_harmony_student_gets_thinking_field(exporter, format_name, column):
    exporter.write_rows(create_failed_event(WITH_REASONING, "Hm."))
    path = exporter.export_file(format_name, "--set", "student.reasoning=harmony", name="out.parquet")
    (messages,) = pq.read_table(path)[column].to_pylist()
    assert messages[-1] == {"role": "assistant", "content": SOLUTION, "thinking": REASONING}


def test_rl_export_lets_reward_recognize_unfinished_reasoning(exporter):
    exporter.write_rows(WITHOUT_REASONING)
    (record,) = exporter.export_records("rl", "--set", "student.reasoning=think_open")
    columns = {name: [value] * 2 for name, value in record.items()}
    assert reward(completions=[SOLUTION, f"Hm.</think>{SOLUTION}"], **columns) == [0, 1]


def test_dpo_pair_has_reasoning_in_both_replies_or_in_neither(exporter):
    only_chosen, only_thought = (create_child(create_seed(), number=number, reasoning=REASONING) for number in (2, 3))
    exporter.write_rows(
        create_failed_event(WITH_REASONING, "Hm."),
        create_failed_event(WITHOUT_REASONING, "Hm."),
        create_failed_event(only_chosen, ""),
        create_failed_event(only_thought, "Hm.", text=""),
    )
    pairs = {
        record["id"]: (record["chosen"][0]["content"], record["rejected"][0]["content"])
        for record in exporter.export_records("dpo")
    }
    assert pairs == {
        WITH_REASONING.id: (prepend_reasoning(REASONING, SOLUTION), prepend_reasoning("Hm.", "It is 2.")),
        WITHOUT_REASONING.id: (SOLUTION, "It is 2."),
        only_chosen.id: (SOLUTION, "It is 2."),
    }


@pytest.mark.parametrize(
    ("format_name", "column"), [("sft", "messages"), ("rl", "prompt"), ("dpo", "prompt"), ("verl", "prompt")]
)
def test_export_uses_student_prompt(exporter, format_name, column):
    exporter.write_rows(WITHOUT_REASONING)
    flags = "--set", "prompt.system=Be brief.", "--set", "prompt.template=Solve: {problem}"
    (record,) = exporter.export_records(format_name, *flags)
    assert [message["content"] for message in record[column][:2]] == [
        "Be brief.",
        f"Solve: {WITHOUT_REASONING.statement}",
    ]
