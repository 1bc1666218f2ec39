"""The checks that run before a model is moved to a GPU."""

import pytest
import torch

from funicular.infra.models.local.engine.loading import load_scheduler
from funicular.infra.models.local.messages import WorkerConfig
from funicular.schemas.errors import UserError
from funicular.schemas.settings import TrainingSettings
from funicular.training.trainers.loading import get_device, load_trainable_model
from funicular.training.trainers.training_loop import check_gpu_memory, limit_device_rows
from support.fake_gpus import install_fake_nvidia_smi


def test_gpu_that_torch_cannot_use_is_an_error_unless_hidden(tmp_path, monkeypatch):
    install_fake_nvidia_smi(tmp_path, monkeypatch, [81_920], driver_version="535.104.05")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(UserError, match=r"driver 535\.104\.05"):
        load_trainable_model("some/model", 16, is_sharded=False)
    with torch.no_grad(), pytest.raises(UserError, match=r"driver 535\.104\.05"):
        load_scheduler(WorkerConfig("some/model", None, "auto", 1, False, 1))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert get_device() == "cpu"


def test_full_training_of_8b_model_needs_two_80_gib_gpus(monkeypatch):
    with pytest.raises(UserError, match=r"at least 2 GPUs in training\.gpus"):
        check_gpu_memory(8_200_000_000, 80 << 30)
    monkeypatch.setenv("WORLD_SIZE", "2")
    check_gpu_memory(8_200_000_000, 80 << 30)


@pytest.mark.parametrize(("token_count", "expected_rows"), [(500, 8), (3000, 4), (32_768, 1)])
def test_long_sequences_lower_device_rows(token_count, expected_rows):
    assert limit_device_rows(TrainingSettings(), token_count).device_rows == expected_rows
