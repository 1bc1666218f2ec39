"""Builds environments with the real uv, from wheels in a temporary directory."""

import asyncio
import logging
import os
import subprocess
import sys
from pathlib import Path

import pytest

from funicular.infra.runtime import environment
from funicular.infra.runtime.environment import EnvironmentSpec, find_program, prepare_environment
from funicular.schemas.errors import ServiceUnavailableError, UserError
from harness.factory import wait_until
from support.wheels import write_wheel

BUILD_SCRIPT = """
import asyncio, pathlib, sys
from funicular.infra.runtime import environment
if sys.argv[2:]:
    environment.find_uv_bin = lambda: sys.argv[2]
print(asyncio.run(environment.prepare_environment(environment.EnvironmentSpec("demo", pathlib.Path(sys.argv[1])))))
"""


@pytest.fixture
def spec(tmp_path, monkeypatch):
    for version in ("1.0", "2.0"):
        write_wheel(tmp_path, "demo", version, f"print({version})")
    for name, value in {"XDG_CACHE_HOME": tmp_path, "UV_FIND_LINKS": tmp_path, "UV_OFFLINE": 1}.items():
        monkeypatch.setenv(name, str(value))
    (tmp_path / "requirements.txt").write_text("demo==1.0")
    return EnvironmentSpec("demo", tmp_path / "requirements.txt")


def read_installed_version(python):
    return subprocess.check_output([python, "-c", "import demo"], text=True).strip()


def start_build(spec, *uv_program):
    command = sys.executable, "-c", BUILD_SCRIPT, spec.requirements_file, *uv_program
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


async def test_environment_is_built_once_and_rebuilt_when_requirements_change(spec, caplog):
    caplog.set_level(logging.INFO, "funicular")
    python = await prepare_environment(spec)
    assert read_installed_version(python) == "1.0" and "Installed 1 package" in caplog.text
    caplog.clear()
    assert await prepare_environment(spec) == python and not caplog.text
    spec.requirements_file.write_text("demo==2.0")
    assert read_installed_version(await prepare_environment(spec)) == "2.0"
    assert read_installed_version(python) == "1.0"  # a running factory may still use it


def test_concurrent_processes_share_one_build(spec):
    outputs = [process.communicate(timeout=60) for process in [start_build(spec) for _ in range(3)]]
    (python,) = {stdout.strip() for stdout, _ in outputs}
    assert sum("Building" in stderr for _, stderr in outputs) == 1
    assert read_installed_version(python) == "1.0"


async def test_killed_build_is_restarted_after_orphaned_uv_exits(spec, tmp_path):
    slow_uv, partial_file, release_file = tmp_path / "slow", spec.get_directory() / "partial", tmp_path / "release"
    slow_uv.write_text(
        f'#!/bin/sh\n[ "$1" = venv ] && exec {environment.find_uv_bin()} "$@"\ntouch {partial_file}\n'
        f"for i in $(seq 600); do [ -e {release_file} ] && break; sleep 0.1; done\n"
    )
    slow_uv.chmod(0o755)
    with start_build(spec, slow_uv) as process:
        wait_until(lambda: partial_file.exists() or process.poll() is not None)
        assert partial_file.exists(), process.stderr.read()
        process.kill()
    assert find_program(spec, None) is None
    rebuild = asyncio.create_task(prepare_environment(spec))
    await asyncio.sleep(0.5)
    assert partial_file.exists() and not rebuild.done()
    release_file.touch()
    assert read_installed_version(await rebuild) == "1.0" and not partial_file.exists()


async def test_failed_build_reports_cause_and_is_not_used(spec):
    spec.requirements_file.write_text("demo==3.0")
    with pytest.raises(ServiceUnavailableError, match=r"(?s)set `runtime`.*demo==3\.0"):
        await prepare_environment(spec)
    assert find_program(spec, None) is None


async def test_runtime_setting_skips_build(spec, tmp_path):
    assert await prepare_environment(spec, sys.prefix) == Path(sys.prefix, "bin", "python")
    with pytest.raises(UserError, match="missing/bin/python does not exist"):
        await prepare_environment(spec, os.fspath(tmp_path / "missing"))
    assert not spec.get_directory().parent.exists()
