"""Training on two gloo ranks that `funicular train` launches itself, and rollouts through a fake vLLM."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from funicular.schemas.errors import UserError
from funicular.schemas.protocols import Message
from funicular.training import ranks
from funicular.training.event_loop import open_event_loop
from funicular.training.profiles import read_profiled_model
from funicular.training.reference_completion import build_example
from funicular.training.rollouts import GrpoRunner, RolloutServer
from funicular.training.student import fit_student
from funicular.training.trainer_inputs import RolloutRequest
from harness.runtime import call_in_runtime
from support import fake_rollout_server


@pytest.fixture
def rollout_settings(tiny_home, tmp_path, monkeypatch):
    program = tmp_path / "vllm"
    program.write_text(f'#!/bin/sh\nexec {sys.executable} -P {fake_rollout_server.__file__} "$@"\n')
    program.chmod(0o755)
    monkeypatch.setenv("ROLLOUT_LOG", str(tmp_path / "rollouts.jsonl"))
    settings = tiny_home.create_settings(rollouts="vllm", generations=4, step_rows=8, learning_rate=1e-2)
    return replace(settings, student=replace(settings.student, vllm_program=str(program)))


def read_rollout_log(key):
    records = map(json.loads, Path(os.environ["ROLLOUT_LOG"]).read_text().splitlines())
    return [record for record in records if key in record]


def run_grpo(settings, work_directory):
    """Train for two steps, and check that each completion is graded with its own prompt."""
    words = "oak", "pear", "fern", "moss"
    prompts = [(Message("user", f" {word}"),) for word in words]

    async def compute_rewards(indexes, completions):
        assert [completion.text.split()[0] for completion in completions] == [words[index] for index in indexes]
        return [float(completion.completion_tokens) for completion in completions]

    model = read_profiled_model(settings, "student", settings.student.model)
    with open_event_loop() as (runner, exit_stack):
        grpo = GrpoRunner(settings, "student", runner, exit_stack)
        _, metrics = grpo.train_policy(model, prompts, compute_rewards, 16, work_directory)
    assert 0 < metrics["importance_ratio"] < 1  # the server's probabilities exceed those of a random model
    requests = read_rollout_log("body")
    assert len({request["body"]["seed"] for request in requests}) == len(requests) == 16
    hashes = [request["weights_hash"] for request in requests]
    assert hashes == [hashes[0]] * 8 + [hashes[8]] * 8 and hashes[0] != hashes[8]


def test_two_ranks_sample_from_one_vllm_with_current_adapter(rollout_settings, two_ranks, tmp_path):
    run_grpo(rollout_settings, tmp_path / "work")
    (start_record,) = read_rollout_log("arguments")
    assert "--enable-lora" in start_record["arguments"]


def test_full_training_restarts_vllm_with_current_weights(rollout_settings, tmp_path):
    run_grpo(replace(rollout_settings, training=replace(rollout_settings.training, lora=False)), tmp_path / "work")
    assert len(read_rollout_log("arguments")) == 2


async def test_rejected_rollout_request_names_settings(rollout_settings):
    server = RolloutServer(rollout_settings, rollout_settings.student)
    try:
        with pytest.raises(UserError, match=r"maximum context length exceeded.*rollout_gpus"):
            await server.sample_rollouts(Path(rollout_settings.student.model), [RolloutRequest([1], 2000, [1], 0)])
    finally:
        await server.close()


def test_fsdp_resumes_and_matches_single_process_training(tiny_home, tiny_model, two_ranks, tmp_path, monkeypatch):
    problems = [tiny_home.create_problem() for _ in range(16)]
    settings = tiny_home.create_settings(lora=False, step_rows=4, save_steps=2, learning_rate=1e-3)
    model = read_profiled_model(settings, "student", tiny_model)
    examples = [build_example(problem, settings.prompt) for problem in problems]
    target, arguments = (
        "support.torch_training:run_sharded_sft",
        (model, examples, settings.training, tmp_path / "fsdp"),
    )
    sharded_directory, metrics = ranks.launch_ranks(settings.runtime, (0, 1), target, *arguments)

    monkeypatch.undo()
    expected_directory, expected_metrics = fit_student(settings, tiny_model, problems, tmp_path / "single")
    assert metrics["steps"] == 4 and metrics["loss"] == pytest.approx(expected_metrics["loss"], rel=0.01)
    initial_weights, sharded_weights, expected_weights = (
        call_in_runtime("harness.torch_models:read_weights", directory)
        for directory in (tiny_model, sharded_directory, expected_directory)
    )
    assert np.corrcoef(sharded_weights - initial_weights, expected_weights - initial_weights)[0, 1] > 0.95


def test_failure_of_one_rank_stops_the_others(two_ranks):
    script = "import os, time\nif os.environ['RANK'] == '1': raise OSError('disk is full')\ntime.sleep(600)"
    with pytest.raises(OSError, match="disk is full"):
        ranks.launch_ranks(None, (0, 1), "builtins:exec", script)
