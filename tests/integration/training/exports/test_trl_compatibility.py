"""TRL's trainers accept each export as `datasets` loads it, with no preprocessing."""

import math

import pytest

from funicular.client import reward
from harness.runtime import call_in_runtime
from harness.tiny_model import save_tiny_model
from support.rows import create_child, create_seed


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
@pytest.mark.parametrize(("format_name", "method"), [("sft", "SFT"), ("dpo", "DPO"), ("rl", "GRPO")])
def test_trainer_runs_one_step_on_export(exporter, tmp_path, format_name, method, suffix):
    exporter.write_rows(
        create_seed(solution="It is 1."), *(create_child(create_seed(), number=number) for number in range(3))
    )
    answers = []

    def compute_rewards(columns):
        answers.extend(columns["answer"])
        return reward(**columns)

    arguments = (
        method,
        save_tiny_model(tmp_path / "model"),
        exporter.export_file(format_name, name=f"train.{suffix}"),
        tmp_path / "work",
    )
    row_count, step_count, loss = call_in_runtime("support.torch_training:train_one_step", *arguments, compute_rewards)
    assert (row_count, step_count) == (4, 1) and math.isfinite(loss)
    assert answers == (["1", "1"] if format_name == "rl" else [])
