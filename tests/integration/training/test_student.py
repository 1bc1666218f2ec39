"""Real training of a tiny, randomly initialized model."""

import json
import math
import subprocess
from pathlib import Path
from statistics import mode

import numpy as np
import pytest
from msgspec.structs import replace

from funicular.schemas.errors import UserError
from funicular.schemas.problem import Problem
from funicular.schemas.protocols import FinishReason, Message
from funicular.schemas.settings import Settings, TrainingSettings
from funicular.schemas.settings.prompt import PromptSettings
from funicular.training import student
from funicular.training.profiles import read_profiled_model
from funicular.training.reference_completion import build_example
from funicular.training.rounds import train
from funicular.training.runtime import call_trainer
from funicular.training.student import StudentJob, fit_student
from funicular.training.trainer_inputs import Example
from harness.factory import FUNICULAR_EXECUTABLE
from harness.runtime import call_in_runtime

WITHOUT_SCORING = {"promote": "always", "held_out_rows": 0}
PROMPT = (Message("user", "Count the pear?"),)


def read_weights(directory):
    return call_in_runtime("harness.torch_models:read_weights", directory)


def describe_model(directory):
    return read_profiled_model(Settings(), "student", directory)


def get_loss(checkpoint):
    return json.loads(checkpoint.metrics)["loss"]


def test_improved_checkpoint_is_promoted_and_used_by_eval(tiny_home, tmp_path, capsys):
    tiny_home.add_problems(120)
    checkpoint = train("student", tiny_home.create_settings(lora=False, learning_rate=1e-2, epochs=3))
    assert (checkpoint.promoted, checkpoint.score, checkpoint.parent_score) == (True, 1.0, 0.0)
    assert json.loads(checkpoint.metrics)["tokens_per_s"] > 0
    assert capsys.readouterr().out == ""

    test_rows = [
        {"question": tiny_home.create_problem().statement, "answer": 7 + index % 2, "difficulty": 1 + index % 2}
        for index in range(10)
    ]
    (tmp_path / "test.jsonl").write_text("\n".join(map(json.dumps, test_rows)))
    assert tiny_home.run_command("eval", tmp_path / "test.jsonl", "--json", "--student", tiny_home.student_model) == 0
    scores = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert {score["group"]: score["rate"] for score in scores} == {"all": 0.5, "level 1": 1.0, "level 2": 0.0}
    assert scores[0]["checkpoint"] == checkpoint.id and len(tiny_home.read_ids("holdouts")) == 10


def test_lora_rounds_continue_one_adapter_and_full_training_merges_it(tiny_home):
    tiny_home.add_problems(64)
    lora_settings = tiny_home.create_settings(learning_rate=1e-2, **WITHOUT_SCORING)
    first_checkpoint, second_checkpoint = (train("student", lora_settings) for _ in range(2))
    adapter_config = json.loads(Path(second_checkpoint.path, "adapter_config.json").read_text())
    assert adapter_config["base_model_name_or_path"] == tiny_home.student_model
    assert get_loss(second_checkpoint) < get_loss(first_checkpoint) - 0.1
    merged_checkpoint = train("student", tiny_home.create_settings(lora=False, **WITHOUT_SCORING))
    assert get_loss(merged_checkpoint) < get_loss(second_checkpoint)
    assert len(read_weights(merged_checkpoint.path)) == len(read_weights(tiny_home.student_model))


@pytest.mark.parametrize("lora", [True, False])
def test_resumed_training_gives_same_weights_as_uninterrupted_training(tiny_home, tiny_model, tmp_path, lora):
    problems = [tiny_home.create_problem() for _ in range(48)]
    settings = tiny_home.create_settings(lora=lora, step_rows=8, save_steps=2)
    expected_directory, _ = fit_student(settings, tiny_model, problems, tmp_path / "uninterrupted")

    saved_steps = []

    def interrupt_second_save(step, directory):
        saved_steps.append(step)
        if saved_steps == [2, 4]:
            Path(directory, "checkpoint-4", "optimizer.pt").write_bytes(b"")
            raise KeyboardInterrupt

    examples = [build_example(problem, settings.prompt) for problem in problems]
    arguments = interrupt_second_save, describe_model(tiny_model), examples, settings.training, tmp_path / "interrupted"
    with pytest.raises(KeyboardInterrupt):
        call_in_runtime("support.torch_training:run_sft_with_save_hook", *arguments)
    resumed_directory, metrics = call_in_runtime("support.torch_training:run_sft_with_save_hook", *arguments)
    assert saved_steps == [2, 4, 4, 6] and metrics["steps"] == 6
    assert np.array_equal(read_weights(resumed_directory), read_weights(expected_directory))


def test_packing_does_not_change_loss(guessing_model, tiny_home, tmp_path):
    problems = [tiny_home.create_problem(solution=f"{'oak ' * length}The answer is 7.") for length in range(8)]

    def measure_loss(packing):
        settings = tiny_home.create_settings(packing=packing)
        _, metrics = fit_student(settings, guessing_model, problems, tmp_path / f"packing-{packing}")
        return metrics["loss"]

    assert measure_loss(packing=True) == pytest.approx(measure_loss(packing=False), rel=0.005)


def test_rows_over_max_length_are_skipped_instead_of_truncated(tiny_home, tiny_model, tmp_path):
    long_problems = [tiny_home.create_problem(solution="oak " * 100) for _ in range(4)]
    settings = tiny_home.create_settings(max_length=50, step_rows=1)
    _, metrics = fit_student(settings, tiny_model, [*long_problems, tiny_home.create_problem()], tmp_path / "mixed")
    assert metrics["steps"] == 1
    with pytest.raises(UserError, match="max_length"):
        fit_student(settings, tiny_model, long_problems, tmp_path / "all_long")


def test_grpo_reward_increases_across_tiers(guessing_model, tiny_home, tmp_path):
    problems = [tiny_home.create_problem(reasoning_tokens=token_count) for token_count in [4] * 24 + [8] * 5]
    settings = tiny_home.create_settings(method="grpo", lora=False, learning_rate=2e-3, tiers=(10, 20))
    _, metrics = fit_student(settings, guessing_model, problems, tmp_path / "work")
    assert (metrics["tier_10_steps"], metrics["tier_20_steps"]) == (12, 3)
    assert metrics["tier_10_reward"] < metrics["tier_20_reward"] > 0.8


@pytest.mark.parametrize(("max_tokens", "expected_reason"), [(2, FinishReason.LENGTH), (30, FinishReason.STOP)])
def test_grpo_passes_finish_reason_to_reward_function(guessing_model, tmp_path, max_tokens, expected_reason):
    finish_reasons = []

    def record_finish_reasons(indexes, completions):
        finish_reasons.extend(completion.finish for completion in completions)
        return [None] * len(completions)

    model = describe_model(guessing_model)
    arguments = model, [PROMPT], record_finish_reasons, max_tokens, TrainingSettings(), tmp_path
    call_trainer(Settings(), "grpo:train_grpo", *arguments)
    assert mode(finish_reasons) == expected_reason


def test_torchrun_trains_on_two_ranks_and_records_one_checkpoint(tiny_home):
    tiny_home.add_problems(32)
    command = [
        *(Path(FUNICULAR_EXECUTABLE).with_name("torchrun"), "--standalone", "--local-addr=127.0.0.1"),
        *("--nproc-per-node=2", "--no-python", FUNICULAR_EXECUTABLE, "train", "student"),
        *("--home", tiny_home.path, "--student", tiny_home.student_model),
        *("--promote", "always", "--set", "training.held_out_rows=0"),
    ]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    (checkpoint,) = tiny_home.lake.read_rows("checkpoints")
    assert json.loads(result.stdout)["id"] == checkpoint.id and checkpoint.promoted
    # Each rank processes half of every 16-row step.
    assert json.loads(checkpoint.metrics)["steps"] == math.ceil(checkpoint.rows / 16)


def test_batch_has_stored_reasoning_and_trainer_gets_student_prompt(home, tmp_path, monkeypatch):
    (problem,) = home.add_problems(1, reasoning="Count them.")
    prompt = PromptSettings(system="Be brief.", template="Solve: {problem}")
    settings = replace(home.create_settings(held_out_share=0), prompt=prompt)
    (row,) = StudentJob(settings, home.lake).select_batch(home.lake.get_version("problems"), {}, 0).rows
    monkeypatch.setattr(student, "call_on_all_ranks", lambda settings, target, model, examples, *_: examples)
    messages = Message("system", "Be brief."), Message("user", f"Solve: {problem.statement}")
    examples = fit_student(settings, str(tmp_path), [row.problem], tmp_path)
    assert examples == [Example(messages, problem.solution, "Count them.")]


def test_grpo_batch_excludes_guessable_problems(home):
    statements = [f"Is {number} even? Answer yes or no." for number in range(0, 40, 2)]
    home.write_problems([Problem.create_seed(statement, "yes").with_difficulty(0.3) for statement in statements])
    expected_problems = home.add_problems(20)
    job = StudentJob(home.create_settings(method="grpo", held_out_share=0), home.lake)
    batch = job.select_batch(home.lake.get_version("problems"), {}, 0)
    assert {row.problem.id for row in batch.rows} == {problem.id for problem in expected_problems}
