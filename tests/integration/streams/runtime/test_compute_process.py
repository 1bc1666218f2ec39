import asyncio
import os
import signal

import psutil
import pytest

from funicular.processors.grader import agrade
from funicular.schemas.outcomes import Verdict
from funicular.streams.runtime.compute_process import ComputeProcess


async def start_child(compute):
    compute.start_child((os.getpid, ()))
    async with asyncio.timeout(60):
        while (pid := await compute.run_function(os.getpid)) == os.getpid():
            await asyncio.sleep(0.01)
    return pid


async def test_child_returns_each_result_and_exits_with_the_context():
    async with ComputeProcess() as compute:
        assert await compute.run_function(os.getpid) == os.getpid()
        child_pid = await start_child(compute)
        numbers = range(300)
        assert await asyncio.gather(*(compute.run_function(int, str(number)) for number in numbers)) == list(numbers)
        assert await compute.run_function(agrade, "4", "The answer is 4.") == Verdict.CORRECT
        with pytest.raises(ValueError, match="invalid literal"):
            await compute.run_function(int, "four")
        assert await compute.run_function(os.getpid) == child_pid
    assert not psutil.pid_exists(child_pid)


async def test_calls_run_in_this_process_after_the_child_is_killed(caplog):
    async with ComputeProcess() as compute:
        os.kill(await start_child(compute), signal.SIGKILL)
        assert await asyncio.gather(*(compute.run_function(abs, -number) for number in range(200))) == list(range(200))
        assert await compute.run_function(os.getpid) == os.getpid()
    assert "continues on one core" in caplog.text
