import os
from pathlib import Path

import pytest

from funicular.schemas.protocols import Message
from funicular.schemas.settings import Settings, TrainingSettings
from funicular.training import ranks
from funicular.training.profiles import read_profiled_model
from funicular.training.runtime import call_trainer
from funicular.training.student import StudentJob
from funicular.training.trainer_inputs import Example
from harness.tiny_model import save_tiny_model
from support.training import TrainingHome


class FakeStudentJob:
    """Replaces the student's fitting and scoring. Tests set its scores and its two hooks."""

    def __init__(self):
        self.fitted_plans = []
        self.scores = 0.5, 0.5  # of the new checkpoint and of its parent
        self.on_fit = self.on_score = lambda: None

    def fit_model(self, plan, work_directory):
        self.fitted_plans.append(plan)
        self.on_fit()
        (work_directory / "result").mkdir()
        return work_directory / "result", {"steps": 1}

    def compute_scores(self, plan, checkpoint_directory):
        self.on_score()
        return self.scores


@pytest.fixture
def fake_job(monkeypatch):
    job = FakeStudentJob()
    monkeypatch.setattr(StudentJob, "fit_model", job.fit_model)
    monkeypatch.setattr(StudentJob, "compute_scores", job.compute_scores)
    return job


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("tiny_model"))


@pytest.fixture(scope="session")
def guessing_model(tiny_model, tmp_path_factory):
    """A model that answers 7 or 8 at random."""
    prompt, model = (Message("user", "Count the pear?"),), read_profiled_model(Settings(), "student", tiny_model)
    examples = [Example(prompt, f"The answer is {7 + index % 2}.") for index in range(400)]
    settings = TrainingSettings(lora=False, learning_rate=1e-2, step_rows=8)
    work_directory = tmp_path_factory.mktemp("guessing_model")
    output_directory, _ = call_trainer(Settings(), "sft:train_sft", model, examples, settings, work_directory)
    return str(output_directory)


@pytest.fixture
def two_ranks(monkeypatch):
    """Launch a rank for each of two GPUs. The ranks see no GPU, so they use gloo."""
    monkeypatch.setattr(ranks, "get_training_gpus", lambda _: (0, 1))
    monkeypatch.setattr(ranks, "build_gpu_environment", lambda _: os.environ | {"CUDA_VISIBLE_DEVICES": ""})
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")


@pytest.fixture
def home(tmp_path):
    return TrainingHome(tmp_path)


@pytest.fixture
def tiny_home(tmp_path, tiny_model):
    """A home whose student is the tiny model."""
    return TrainingHome(tmp_path, tiny_model)
