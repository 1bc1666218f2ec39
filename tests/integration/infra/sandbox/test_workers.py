"""The lifecycle of worker processes and of the cached component."""

import asyncio
import contextlib
import subprocess
import sys
import time

import psutil
import pytest

from funicular.infra.sandbox import WasmSandbox, component, pool, worker, worker_handle
from funicular.schemas.errors import ServiceUnavailableError
from funicular.schemas.protocols import ExitStatus
from funicular.schemas.settings.sandbox import SandboxSettings

INFINITE_LOOP = "while True: pass"
PREEXISTING_WORKERS = set()


@pytest.fixture(autouse=True)
def _preexisting_workers():
    """Exclude the workers of a sandbox that another test module still has open in this process."""
    PREEXISTING_WORKERS.update(find_workers())


def find_workers(parent_pid=None):
    processes = []
    for child in psutil.Process(parent_pid).children():
        with contextlib.suppress(psutil.NoSuchProcess):
            if worker.__name__ in child.cmdline() and child not in PREEXISTING_WORKERS:
                processes.append(child)
    return processes


async def start_program(sandbox, source, timeout_s):
    """Start `source` in the background, and return its task and its worker process."""
    await sandbox.run_program("")
    task = asyncio.create_task(sandbox.run_program(source, timeout_s))
    await asyncio.sleep(0.05)
    return task, find_workers()[0]


async def test_workers_start_on_demand_and_exit_with_the_sandbox():
    async with WasmSandbox(SandboxSettings(workers=2)) as sandbox:
        assert not find_workers()
        results = await asyncio.gather(*(sandbox.run_program(f"print({n})") for n in range(20)))
        assert [int(result.stdout) for result in results] == list(range(20))
        assert len(find_workers()) == 2
        task = asyncio.create_task(sandbox.run_program(INFINITE_LOOP))
        await asyncio.sleep(0.05)
    await asyncio.wait([task])
    assert task.cancelled()
    assert not find_workers()


async def test_worker_does_not_inherit_api_keys(sandbox, monkeypatch):
    monkeypatch.setenv("TEACHER_API_KEY", "dummy-key")
    await sandbox.run_program("")
    assert "TEACHER_API_KEY" not in find_workers()[0].environ()


async def test_suspended_time_does_not_count_toward_the_timeout(sandbox):
    task, worker_process = await start_program(sandbox, "import time; time.sleep(0.3); print('done')", 0.5)
    worker_process.suspend()
    await asyncio.sleep(1)
    worker_process.resume()
    assert (await task).stdout == "done\n"


async def test_unresponsive_worker_is_a_fault_and_is_killed(sandbox, monkeypatch):
    await sandbox.run_program("")
    monkeypatch.setattr(worker_handle, "WALL_TIMEOUT_MARGIN_S", 0.1)
    find_workers()[0].suspend()
    assert (await sandbox.run_program("print(1)", 0.01)).status is ExitStatus.FAULT
    assert not find_workers()


async def test_killed_worker_is_a_fault_and_is_replaced(sandbox):
    task, worker_process = await start_program(sandbox, INFINITE_LOOP, 60)
    worker_process.kill()
    assert (await task).status is ExitStatus.FAULT
    assert (await sandbox.run_program("print(1)")).stdout == "1\n"


async def test_cancelling_stops_the_program(sandbox):
    task, worker_process = await start_program(sandbox, INFINITE_LOOP, 60)
    task.cancel()
    await asyncio.wait([task])
    assert not worker_process.is_running()
    assert (await sandbox.run_program("print(1)")).stdout == "1\n"


def test_busy_worker_exits_when_its_parent_is_killed():
    script = f"""
import asyncio
from funicular.infra.sandbox import WasmSandbox
from funicular.schemas.settings.sandbox import SandboxSettings
async def main():
    async with WasmSandbox(SandboxSettings()) as sandbox:
        await sandbox.run_program("")
        asyncio.get_running_loop().call_later(0.1, lambda: print(flush=True))
        await sandbox.run_program({INFINITE_LOOP!r}, 60)
asyncio.run(main())
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        [worker_process] = find_workers(parent.pid)
        parent.kill()
    deadline = time.monotonic() + 10
    with contextlib.suppress(psutil.NoSuchProcess):
        while worker_process.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)


async def test_unwritable_cache_raises_service_unavailable(sandbox, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(pool, "get_component_path", lambda: tmp_path / "file" / "sandbox" / "python.cwasm")
    with pytest.raises(ServiceUnavailableError, match="Not a directory"):
        await sandbox.run_program("print(1)")


def test_corrupt_component_is_rebuilt_once(tmp_path, monkeypatch):
    engine, built_paths, path = worker.wasmtime.Engine(), [], tmp_path / "python.cwasm"

    def build_empty_component(target):
        built_paths.append(target)
        target.write_bytes(worker.Component(engine, "(component)").serialize())

    monkeypatch.setattr(worker, "build_component", build_empty_component)
    path.write_bytes(b"corrupt")
    worker.load_component(engine, path)
    worker.load_component(engine, path)
    assert built_paths == [path]


def test_cache_key_depends_on_sources_and_versions(tmp_path, monkeypatch):
    paths = {component.get_component_path(), component.get_component_path()}
    monkeypatch.setattr(component, "version", lambda name: "0")
    paths.add(component.get_component_path())
    monkeypatch.setattr(component, "GUEST_DIRECTORY", tmp_path)
    paths.add(component.get_component_path())
    assert len(paths) == 3
