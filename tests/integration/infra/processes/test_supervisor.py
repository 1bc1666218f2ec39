"""Supervised processes stop on request, leave no descendants, and cannot outlive a killed parent."""

import asyncio
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
import uvloop

from funicular.infra.processes import supervisor
from funicular.infra.processes.supervisor import AsyncSupervisedProcess, SupervisedProcess
from harness.factory import wait_until
from support.models import is_process_alive

# Each script writes a process ID to the file `pid` when it is ready.
SPAWN_DESCENDANT_SCRIPT = "sleep 100 & echo $! > pid; wait"
HANDLE_SIGTERM_SCRIPT = "trap 'touch terminated; exit' TERM; sleep 100 & echo $! > pid; wait"
IGNORE_SIGTERM_SCRIPT = "trap '' TERM; sleep 100 & echo $! > pid; wait"

PARENT_SCRIPT = """
import asyncio, os, signal, sys, time, uvloop
from funicular.infra.processes import supervisor
mode, script, grace_s = sys.argv[1:]
command, options = ["sh", "-c", script], {"orphan_grace_s": int(grace_s)}

async def start_and_sleep():
    process = await supervisor.AsyncSupervisedProcess.start(command, **options)
    await process.wait()

def exit_before_watchdog_starts(pid, *_):
    print(pid, flush=True)
    os.kill(os.getpid(), signal.SIGKILL)

if mode == "asyncio":
    uvloop.run(start_and_sleep())
if mode == "early exit":
    supervisor.Watchdog = exit_before_watchdog_starts
process = supervisor.SupervisedProcess(command, **options)
if mode == "fork" and os.fork() == 0:
    print("forked", flush=True)
    sys.stdin.read()
    os._exit(0)
time.sleep(100)
"""


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def no_leaked_children():
    existing_children = set(psutil.Process().children())
    yield
    assert set(psutil.Process().children()) <= existing_children


def wait_for_pid(directory):
    pid_path = directory / "pid"
    return int(wait_until(lambda: pid_path.exists() and pid_path.read_text()))


def wait_for_exit(pid):
    wait_until(lambda: not is_process_alive(pid), timeout=10)


def start_parent(mode, script, grace_s=0):
    command = [sys.executable, "-c", PARENT_SCRIPT, mode, script, str(grace_s)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)


@pytest.mark.parametrize("mode", ["blocking", "asyncio", "fork"])
def test_descendants_exit_when_parent_is_killed(mode, tmp_path):
    with start_parent(mode, SPAWN_DESCENDANT_SCRIPT) as parent:
        descendant_pid = wait_for_pid(tmp_path)
        if mode == "fork":
            parent.stdout.readline()
        parent.kill()
        wait_for_exit(descendant_pid)


def test_descendants_exit_when_process_group_of_parent_is_killed(tmp_path):
    with start_parent("blocking", SPAWN_DESCENDANT_SCRIPT) as parent:
        descendant_pid = wait_for_pid(tmp_path)
        os.killpg(parent.pid, signal.SIGKILL)
        wait_for_exit(descendant_pid)


def test_command_is_not_executed_if_parent_is_killed_before_watchdog_starts(tmp_path):
    with start_parent("early exit", SPAWN_DESCENDANT_SCRIPT) as parent:
        wait_for_exit(int(parent.stdout.readline()))
    assert not (tmp_path / "pid").exists()


@pytest.mark.parametrize("script", [HANDLE_SIGTERM_SCRIPT, IGNORE_SIGTERM_SCRIPT])
def test_orphan_receives_sigterm_before_sigkill(script, tmp_path):
    with start_parent("blocking", script, grace_s=1) as parent:
        descendant_pid = wait_for_pid(tmp_path)
        parent.kill()
        wait_for_exit(descendant_pid)
    if script == HANDLE_SIGTERM_SCRIPT:
        wait_until((tmp_path / "terminated").exists, timeout=10)


def test_stop_sends_sigterm_first(tmp_path):
    process = SupervisedProcess(["sh", "-c", HANDLE_SIGTERM_SCRIPT])
    wait_for_pid(tmp_path)
    process.stop(grace_s=20)
    assert (tmp_path / "terminated").exists()


def test_stop_kills_child_after_grace_period(tmp_path):
    process = SupervisedProcess(["sh", "-c", IGNORE_SIGTERM_SCRIPT])
    descendant_pid, started_at = wait_for_pid(tmp_path), time.monotonic()
    process.stop(grace_s=0.2)
    assert time.monotonic() - started_at >= 0.2
    assert process.wait() == -signal.SIGKILL
    wait_for_exit(descendant_pid)


def test_descendants_are_not_signalled_without_signal_group(tmp_path):
    with SupervisedProcess(["sh", "-c", SPAWN_DESCENDANT_SCRIPT], signal_group=False):
        descendant_pid = wait_for_pid(tmp_path)
    assert is_process_alive(descendant_pid)
    os.kill(descendant_pid, signal.SIGKILL)


def test_missing_program_exits_with_code_127(tmp_path):
    with SupervisedProcess([tmp_path / "missing"], stderr=subprocess.DEVNULL) as process:
        assert process.wait() == 127
        assert not process.is_running


async def test_command_is_not_executed_if_watchdog_cannot_start(tmp_path, monkeypatch):
    def raise_os_error(*_):
        raise OSError("too many processes")

    monkeypatch.setattr(supervisor, "Watchdog", raise_os_error)
    with pytest.raises(OSError, match="too many"):
        SupervisedProcess(["touch", "executed"])
    with pytest.raises(OSError, match="too many"):
        await AsyncSupervisedProcess.start(["touch", "executed"])
    assert not (tmp_path / "executed").exists()


@pytest.mark.parametrize("run_loop", [asyncio.run, uvloop.run])
def test_async_child_receives_only_its_own_input(run_loop):
    async def echo_line():
        process = await AsyncSupervisedProcess.start(["cat"], stdout=subprocess.PIPE)
        process.stdin.write(b"first line\n")
        assert await process.stdout.readline() == b"first line\n"
        assert os.getsid(process.pid) == process.pid
        await process.stop()
        await process.stop()
        assert process.returncode == -signal.SIGKILL

    run_loop(echo_line())


async def test_descendants_are_killed_when_child_crashes(tmp_path):
    process = await AsyncSupervisedProcess.start(["sh", "-c", SPAWN_DESCENDANT_SCRIPT])
    descendant_pid = await asyncio.to_thread(wait_for_pid, tmp_path)
    os.kill(process.pid, signal.SIGKILL)
    await asyncio.to_thread(wait_for_exit, descendant_pid)
    assert await process.wait() == -signal.SIGKILL
