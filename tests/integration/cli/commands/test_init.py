"""`funicular init --gpu`, with a fake `nvidia-smi`."""

from argparse import Namespace

import pytest

from funicular.cli.config.loading import load_settings
from funicular.cli.main import main
from funicular.infra.models.gpus import check_gpu_overlap
from support.fake_gpus import install_fake_nvidia_smi

MIB_80, MIB_24, MIB_16 = 81_559, 24_564, 15_360


@pytest.fixture
def initialize(tmp_path, monkeypatch):
    def initialize(memory_mib, visible_devices=None):
        install_fake_nvidia_smi(tmp_path, monkeypatch, memory_mib)
        if visible_devices:
            monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible_devices)
        assert main(["init", "--gpu"]) == 0
        return load_settings(Namespace())

    monkeypatch.chdir(tmp_path)
    return initialize


@pytest.mark.parametrize("gpu_count", range(1, 9))
@pytest.mark.parametrize("memory_mib", [MIB_16, MIB_80])
def test_every_gpu_is_used_and_servers_do_not_compete(initialize, gpu_count, memory_mib, capsys):
    settings = initialize([memory_mib] * gpu_count)
    assert {*settings.teacher.gpus, *settings.student.gpus, *settings.training.gpus} == set(range(gpu_count))
    if settings.teacher.gpus:
        check_gpu_overlap(settings.teacher, settings.student)
    if set(settings.training.gpus) & set(settings.student.gpus):
        assert "--gpu-memory-utilization" in settings.student.vllm_args or "stop the factory" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("memory_mib", "expected_teacher", "expected_student"),
    [
        ([MIB_24], "exact", "vllm:Qwen/Qwen3-1.7B"),
        ([MIB_80], "vllm:Qwen/Qwen3-14B", "vllm:Qwen/Qwen3-4B"),
        ([MIB_24] * 4, "vllm:Qwen/Qwen3-14B", "vllm:Qwen/Qwen3-4B"),
        ([MIB_80] * 8, "vllm:Qwen/Qwen3-32B", "vllm:Qwen/Qwen3-8B"),
        ([], "vllm:Qwen/Qwen3-32B", "vllm:Qwen/Qwen3-8B"),
    ],
)
def test_models_follow_gpu_memory(initialize, memory_mib, expected_teacher, expected_student):
    settings = initialize(memory_mib)
    assert (settings.teacher.model, settings.student.model) == (expected_teacher, expected_student)


def test_hidden_and_small_gpus_are_not_used(initialize):
    settings = initialize([MIB_80, 4096, MIB_80, MIB_80], visible_devices="1,GPU-3a,2")
    assert (settings.teacher.gpus, settings.student.gpus) == ((1,), (2,))


def test_no_file_is_written_if_no_model_fits(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    install_fake_nvidia_smi(tmp_path, monkeypatch, [4096])
    assert main(["init", "--gpu"]) == 2
    assert "4 GiB" in capsys.readouterr().err
    assert not (tmp_path / "funicular.toml").exists()
