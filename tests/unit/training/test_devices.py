import pytest

from funicular.infra.models.gpus import Gpu
from funicular.schemas.errors import UserError
from funicular.schemas.settings import RoleSettings, Settings, TrainingSettings
from funicular.training import devices
from funicular.training.pass_rate_predictor import build_scorer_environment
from funicular.training.rollouts import create_rollout_role

SERVER = RoleSettings(model="http://127.0.0.1:8000/v1")


@pytest.fixture
def install_gpus(monkeypatch):
    def install(*free_gib):
        gpus = [Gpu(number, "Fake", 80, gib, "580") for number, gib in enumerate(free_gib)]
        monkeypatch.setattr(devices, "detect_gpus", lambda: gpus)
        devices._select_gpus.cache_clear()

    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    yield install
    devices._select_gpus.cache_clear()


@pytest.mark.parametrize(
    ("free_gib", "teacher", "expected_gpus"),
    [
        ((), SERVER, ()),
        ((5, 80, 5), SERVER, (1,)),
        ((80, 80), RoleSettings(model="vllm:teacher"), (1,)),
        ((30, 5), RoleSettings(model="vllm:teacher"), (0,)),
    ],
)
def test_default_is_one_gpu_that_no_server_uses(install_gpus, free_gib, teacher, expected_gpus):
    install_gpus(*free_gib)
    assert devices.get_training_gpus(Settings(student=SERVER, teacher=teacher)) == expected_gpus


def test_missing_or_repeated_gpu_is_an_error(install_gpus):
    install_gpus(80)
    with pytest.raises(UserError, match="this machine has 1"):
        devices.get_training_gpus(Settings(training=TrainingSettings(gpus=(0, 1))))
    with pytest.raises(UserError, match="twice"):
        TrainingSettings(gpus=(0, 0))


@pytest.mark.parametrize(("scorer_device", "expected_devices"), [("auto", "1"), ("cpu", "")])
def test_scorer_avoids_gpu_of_student(install_gpus, scorer_device, expected_devices):
    install_gpus(80, 80)
    settings = Settings(student=RoleSettings(model="vllm:a"), training=TrainingSettings(scorer_device=scorer_device))
    assert build_scorer_environment(settings)["CUDA_VISIBLE_DEVICES"] == expected_devices


@pytest.mark.parametrize(("spec", "expected_spec"), [("vllm:a", "vllm:/new"), (SERVER.model, "/new")])
def test_scoring_role_keeps_sampling_settings_and_uses_training_gpus(install_gpus, spec, expected_spec):
    install_gpus(80, 80, 80)
    student = RoleSettings(model=spec, max_tokens=9000, extra_body={"chat_template_kwargs": {"enable_thinking": False}})
    settings = Settings(student=student, training=TrainingSettings(gpus=(1, 2)))
    role = devices.create_scoring_role(settings, "student", "/new")
    assert (role.model, role.gpus, role.max_tokens, role.extra_body) == (
        expected_spec,
        (1, 2),
        9000,
        student.extra_body,
    )


def test_rollout_server_limits_memory_only_on_training_gpu(install_gpus):
    def create_role(**options):
        return create_rollout_role(Settings(training=TrainingSettings(**options)), "student")

    install_gpus(80, 80)
    assert create_role(gpus=(0,)).vllm_args[-2:] == ("--gpu-memory-utilization", "0.4")
    separate_role = create_role(gpus=(0,), rollout_gpus=(1,), lora_rank=100)
    assert (separate_role.gpus, separate_role.vllm_args) == ((1,), ("--max-lora-rank", "128"))
    assert create_role(rollouts="transformers") is None
    install_gpus()
    assert create_role() is None
