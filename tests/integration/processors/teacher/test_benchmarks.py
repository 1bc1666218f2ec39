"""Runs the teacher benchmarks at a small size."""

import asyncio
import json
import sys
from pathlib import Path

import pytest
import relay
from aiohttp import test_utils
from verification import Scenario, measure_verification

from funicular.infra.simulation.teacher import SimulatedTeacher
from harness.teacher import ERROR_FREE_TEACHER, SEED

pytestmark = pytest.mark.asyncio(loop_scope="session")

TRIAL_SCRIPT = Path(relay.__file__).with_name("teacher_trial.py")


async def answer_relay_requests(directory):
    while True:
        for kind in relay.REQUEST_KINDS:
            for request_path in relay.find_pending_requests(directory, kind):
                text = request_path.read_text()
                prompts = (text.removeprefix("=== system ===\n"), text.rpartition("=== user ===\n")[2].strip())
                messages = [{"content": prompt} for prompt in prompts]
                reply = ERROR_FREE_TEACHER.generate_reply(messages, request_path.name)
                relay.get_reply_path(request_path).write_text(reply)
        await asyncio.sleep(0.05)


async def run_trial(url, working_directory):
    arguments = ["seeds.jsonl:1", "--out", "out", "--teacher", url, "--per-seed", "2", "--stop-after", "60"]
    process = await asyncio.create_subprocess_exec(
        sys.executable, TRIAL_SCRIPT, *arguments, cwd=working_directory, stdout=asyncio.subprocess.PIPE
    )
    stdout, _ = await process.communicate()
    return stdout.decode()


async def test_verification_has_high_precision_and_recall(sandbox):
    """The bounds allow for the small sample. benchmarks/verification.py gives the documented figures."""
    metrics = await measure_verification(Scenario("default", SimulatedTeacher()), 300, sandbox)
    assert 150 < metrics.correct_count < 210
    assert metrics.precision >= 0.975 and metrics.recall >= 0.9 and metrics.relative_cost <= 0.53


async def test_trial_runs_through_relay_and_resumes_from_cache(tmp_path):
    relay_directory = tmp_path / "relay"
    (tmp_path / "seeds.jsonl").write_text(json.dumps({"question": SEED.statement, "answer": SEED.answer}))
    async with test_utils.TestServer(relay.create_application(relay_directory, "relay")) as server:
        url = str(server.make_url("/v1"))
        responder_task = asyncio.create_task(answer_relay_requests(relay_directory))
        output = await run_trial(url, tmp_path)
        responder_task.cancel()
        assert "| all | 2 | 2 | 2 | 2 |" in output
        assert sorted(path.name for path in relay_directory.iterdir()) == sorted(relay.REQUEST_KINDS)

        for reply_path in relay_directory.rglob("*.reply.txt"):
            reply_path.unlink()
        assert await run_trial(url, tmp_path) == output
