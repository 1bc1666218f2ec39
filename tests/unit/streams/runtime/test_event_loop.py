import asyncio
import subprocess
import sys
from contextlib import suppress

import pytest

from funicular.streams.runtime import event_loop
from funicular.streams.runtime.event_loop import run_event_loop

THREAD_PROGRAM_TEMPLATE = """
import asyncio, time
from funicular.streams.runtime import event_loop
event_loop._THREAD_TIMEOUT_S = event_loop._FORCED_EXIT_DELAY_S = 0.2
async def start_thread():
    asyncio.get_running_loop().run_in_executor(None, time.sleep, {sleep_s})
    {statement}
event_loop.run_event_loop(start_thread())
"""


@pytest.fixture(autouse=True)
def short_timeouts(monkeypatch):
    monkeypatch.setattr(event_loop, "_CLEANUP_INTERVAL_S", 0.01)
    monkeypatch.setattr(event_loop, "_CLEANUP_TIMEOUT_S", 0.5)


def test_error_is_raised_although_the_cleanup_of_a_task_blocks():
    tasks = []

    async def block_in_cleanup():
        try:
            await asyncio.Event().wait()
        finally:
            await asyncio.Event().wait()

    async def raise_error():
        tasks.append(asyncio.create_task(block_in_cleanup()))
        await asyncio.sleep(0)
        raise ValueError("disk full")

    with pytest.raises(ValueError, match="disk full"):
        run_event_loop(raise_error())
    assert tasks[0].cancelled() and tasks[0].get_loop().is_closed()


def test_result_is_returned_although_a_task_ignores_cancellation():
    stop_requested = asyncio.Event()

    async def ignore_cancellation():
        while not stop_requested.is_set():
            with suppress(asyncio.CancelledError):
                await stop_requested.wait()

    async def start_task():
        task = asyncio.create_task(ignore_cancellation())
        await asyncio.sleep(0)
        return task

    task = run_event_loop(start_task())

    assert not task.done()
    stop_requested.set()
    task.get_loop().run_until_complete(task)
    task.get_loop().close()
    asyncio.set_event_loop(None)


def run_thread_program(sleep_s, statement):
    program = THREAD_PROGRAM_TEMPLATE.format(sleep_s=sleep_s, statement=statement)
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60)


def test_failed_process_exits_although_a_thread_is_blocked():
    result = run_thread_program(3600, "raise SystemError")
    assert result.returncode == 1 and "thread is still blocked" in result.stderr


def test_successful_process_waits_for_a_slow_thread():
    result = run_thread_program(1, "return")
    assert (result.returncode, result.stderr) == (0, "")
