"""Supervision of vLLM, with a fake `vllm` program and a fake `nvidia-smi`."""

import asyncio
import dataclasses
import json
import os
import signal
import sys

import pytest

from funicular.cli.doctor.models import check_model
from funicular.infra.models import ModelManager
from funicular.infra.models.manager import build_backend_config
from funicular.infra.models.vllm import server
from funicular.schemas.errors import UserError
from funicular.schemas.settings import Settings
from funicular.schemas.settings.models import RoleSettings
from support import fake_vllm
from support.fake_gpus import install_fake_nvidia_smi
from support.models import create_request, is_process_alive, open_student, start_student_process, wait_until_async
from support.wheels import write_wheel


def write_shell_script(path, commands):
    path.write_text(f"#!/bin/sh\n{commands}\n")
    path.chmod(0o755)
    return str(path)


@pytest.fixture(autouse=True)
def offline_machine_with_two_gpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(server, "POLL_INTERVAL_S", 0.05)
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path)
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_NO_CACHE", "1")
    install_fake_nvidia_smi(tmp_path, monkeypatch, [81_559] * 2)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    for name in ("small", "large"):  # cached configuration files prevent a download
        repository = tmp_path / f"models--org--{name}"
        for directory in ("refs", "snapshots/1"):
            (repository / directory).mkdir(parents=True)
        (repository / "refs" / "main").write_text("1")
        for file_name in ("config.json", "generation_config.json", "tokenizer_config.json"):
            (repository / "snapshots" / "1" / file_name).write_text("{}")


@pytest.fixture
def vllm_program(tmp_path):
    return write_shell_script(tmp_path / "fake", f'exec "{sys.executable}" -P "{fake_vllm.__file__}" "$@"')


async def fetch_report(model):
    """Return the fake server's arguments, process IDs, GPUs and requested model, which it sends as its completion."""
    return json.loads((await model.complete(create_request()))[0].text)


async def test_each_spec_gets_its_own_server_which_stops_with_the_manager(vllm_program):
    student = RoleSettings(model="vllm:org/small", vllm_program=vllm_program, gpus=(4,))
    teacher = RoleSettings(
        model="vllm:org/large",
        vllm_program=vllm_program,
        gpus=(0, 1, 2, 3),
        tensor_parallel=2,
        vllm_args=("--seed", "1"),
    )
    async with ModelManager(Settings(student=student, teacher=teacher)) as models:
        role_models = await asyncio.gather(*map(models.open_model, ("student", "teacher", "judge")))
        student_report, teacher_report, judge_report = await asyncio.gather(*map(fetch_report, role_models))
    assert (student_report["gpus"], teacher_report["gpus"]) == ("4", "0,1,2,3")
    assert "--enable-lora" in student_report["arguments"]
    expected = "serve org/large --tensor-parallel-size 2 --data-parallel-size 2 --max-model-len auto --seed 1"
    assert " ".join(teacher_report["arguments"]).startswith(expected)
    assert "--host 127.0.0.1" in " ".join(teacher_report["arguments"])
    assert judge_report["pids"] == teacher_report["pids"]
    await wait_until_async(lambda: not any(map(is_process_alive, student_report["pids"] + teacher_report["pids"])))


async def test_killed_server_is_restarted_with_its_adapter(vllm_program, tmp_path):
    (tmp_path / "adapter_config.json").write_text('{"base_model_name_or_path": "org/small"}')
    async with open_student("vllm:org/small", vllm_program=vllm_program) as model:
        await model.switch_checkpoint("round-1", str(tmp_path))
        server_pid, engine_pid = (await fetch_report(model))["pids"]
        os.kill(server_pid, signal.SIGKILL)
        report = await fetch_report(model)
        assert report["pids"] != [server_pid, engine_pid] and report["requested_model"].startswith("round-1")
        assert not is_process_alive(engine_pid)


async def test_spec_can_name_an_adapter(vllm_program, tmp_path):
    (tmp_path / "adapter_config.json").write_text('{"base_model_name_or_path": "org/small"}')
    async with open_student(f"vllm:{tmp_path}", vllm_program=vllm_program) as model:
        report = await fetch_report(model)
    assert report["arguments"][1] == "org/small" and report["requested_model"].startswith(tmp_path.name)


async def test_switch_to_full_model_restarts_server_without_losing_requests(vllm_program, tmp_path):
    async with open_student("vllm:org/small", vllm_program=vllm_program, concurrency=2) as model:
        earlier_reports = asyncio.gather(*(fetch_report(model) for _ in range(6)))
        await asyncio.sleep(0)
        switch_task = asyncio.create_task(model.switch_checkpoint("round-1", str(tmp_path)))
        await asyncio.sleep(0.01)
        assert (await fetch_report(model))["arguments"][1] == str(tmp_path)
        await switch_task
        assert {report["arguments"][1] for report in await earlier_reports} == {"org/small"}
        with pytest.raises(UserError, match="CUDA out of memory"):
            await model.switch_checkpoint("round-2", str(tmp_path / "broken"))
        assert (model.name, (await fetch_report(model))["arguments"][1]) == ("round-1", str(tmp_path))


async def test_second_command_shares_the_server_and_restarts_it_when_the_owner_exits(vllm_program, tmp_path, caplog):
    caplog.set_level("DEBUG")
    options = {"vllm_program": vllm_program}
    async with (
        start_student_process("vllm:org/small", gpus=[1], **options) as (owner, owner_pids),
        open_student("vllm:org/small", **options) as model,
    ):
        report = await fetch_report(model)
        assert report["pids"][0] in owner_pids and report["gpus"] == "1"
        settings = Settings(student=RoleSettings(model="vllm:org/small"))
        assert (await check_model(build_backend_config(settings, settings.student.spec), False)).status == "ok"
        with pytest.raises(UserError, match="serves vllm:org/small on GPU 1"):
            async with open_student("vllm:org/large", gpus=(1,), **options):
                pass
        owner.kill()
        await wait_until_async(lambda: not is_process_alive(report["pids"][0]))
        report = await fetch_report(model)
        assert report["pids"][0] not in owner_pids and report["gpus"] == "1"
    for path in tmp_path.glob(".funicular/vllm/*.json"):
        assert (path.stat().st_mode | path.parent.stat().st_mode) & 0o077 == 0
        assert json.loads(path.read_text())["api_key"] not in caplog.text + json.dumps(report)


async def test_shared_server_never_answers_with_another_checkpoint(vllm_program, tmp_path):
    async with (
        open_student("vllm:org/small", vllm_program=vllm_program) as factory_model,
        open_student("vllm:org/small") as evaluated_model,
    ):
        await factory_model.switch_checkpoint("round-1", str(tmp_path))
        with pytest.raises(UserError, match="not org/small"):
            await fetch_report(evaluated_model)
        with pytest.raises(UserError, match="stop that command"):
            await evaluated_model.switch_checkpoint("round-2", str(tmp_path / "other"))
        await evaluated_model.switch_checkpoint("round-1", str(tmp_path))
        assert await fetch_report(evaluated_model) == await fetch_report(factory_model)


async def test_server_exits_when_parent_is_killed(vllm_program):
    async with start_student_process("vllm:org/small", vllm_program=vllm_program) as (parent, descendant_pids):
        assert len(descendant_pids) == 3  # the server, its engine and the watchdog
        parent.kill()
        await wait_until_async(lambda: not any(map(is_process_alive, descendant_pids)))


async def test_invalid_gpu_settings_are_reported_before_installation(tmp_path, monkeypatch):
    async def get_error_message(**roles):
        with pytest.raises(UserError) as error_info:
            async with ModelManager(Settings(**roles)) as models:
                await models.open_model("student")
        return str(error_info.value)

    student = RoleSettings(model="vllm:a")
    assert "this machine has 2" in await get_error_message(student=RoleSettings(model="vllm:a", gpus=(2,)))
    assert "does not divide" in await get_error_message(
        student=RoleSettings(model="vllm:a", gpus=(0,), tensor_parallel=2)
    )
    assert "memory of GPU 0" in await get_error_message(student=student, judge=RoleSettings(model="vllm:b"))
    install_fake_nvidia_smi(tmp_path, monkeypatch, [])
    assert "none was detected" in await get_error_message(student=student)
    assert not list(tmp_path.glob("environments/*"))


async def test_vllm_is_installed_once_in_a_separate_environment(vllm_program, tmp_path, monkeypatch):
    source = f"import os, sys\ndef main(): os.execv({vllm_program!r}, sys.argv)"
    wheel_path = write_wheel(tmp_path, "vllm", "0.36.0", source)
    monkeypatch.setenv("UV_FIND_LINKS", str(tmp_path))
    monkeypatch.setattr(server, "VLLM_ENVIRONMENT", dataclasses.replace(server.VLLM_ENVIRONMENT, python=sys.executable))
    for _ in range(2):
        async with open_student("vllm:org/small") as model:
            assert (await fetch_report(model))["gpus"] == "0"
        wheel_path.unlink(missing_ok=True)
