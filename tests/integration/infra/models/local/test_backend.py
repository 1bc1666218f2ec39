"""The transformers backend, with real worker processes."""

import asyncio
import os
import signal

import psutil
import pytest

from funicular.schemas.errors import UserError
from funicular.schemas.protocols import FinishReason
from funicular.schemas.settings import DEFAULT_STUDENT
from harness.runtime import call_in_runtime
from support.models import create_request, is_process_alive, open_student, start_student_process, wait_until_async

GREEDY_REQUEST = create_request("w1 w2 w3", temperature=0, max_tokens=6)


@pytest.fixture(autouse=True)
def single_worker(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")


@pytest.fixture
def model_directory(tmp_path):
    call_in_runtime("harness.torch_models:save_tiny_model", tmp_path / "base")
    return tmp_path / "base"


def generate_expected_texts(*arguments):
    return call_in_runtime("harness.torch_models:generate_greedy_texts", *arguments)


def find_workers(parent_pid=None):
    children = (child for child in psutil.Process(parent_pid).children() if is_process_alive(child.pid))
    return [child for child in children if "funicular.infra.models.local.engine.worker" in child.cmdline()]


async def test_requests_survive_checkpoint_switch_and_hung_worker(model_directory, tmp_path):
    adapter_directory = tmp_path / "adapter"
    call_in_runtime("harness.torch_models:save_random_adapter", model_directory, adapter_directory)
    (base_text,) = generate_expected_texts(model_directory, [GREEDY_REQUEST])
    (adapter_text,) = generate_expected_texts(model_directory, [GREEDY_REQUEST], adapter_directory)
    assert base_text != adapter_text

    async with open_student(model_directory, dtype="float32", timeout_s=3) as model:
        with pytest.raises(UserError, match=r"model directory .* does not exist"):
            await model.switch_checkpoint("missing", str(tmp_path / "missing"))
        switch_task, texts = asyncio.create_task(model.switch_checkpoint("round-1", str(adapter_directory))), []
        while not switch_task.done():
            texts += [completion.text for completion in await model.complete(GREEDY_REQUEST)]
            await asyncio.sleep(0.1)
        assert set(texts) == {base_text} and model.name == "round-1"
        await wait_until_async(lambda: len(find_workers()) == 1)

        (worker,) = find_workers()
        worker.suspend()
        results = await asyncio.gather(*(model.complete(GREEDY_REQUEST) for _ in range(5)))
        assert {completion.text for (completion,) in results} == {adapter_text}
    assert not find_workers()


async def test_worker_has_own_process_group_and_exits_when_parent_is_killed(model_directory):
    async with start_student_process(model_directory) as (parent, descendant_pids):
        (worker,) = find_workers(parent.pid)
        assert os.getpgid(worker.pid) != os.getpgid(parent.pid)
        parent.send_signal(signal.SIGKILL)
        await wait_until_async(lambda: not any(map(is_process_alive, descendant_pids)))


async def test_unknown_model_raises_user_error(monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    cases = [("nobody/no-such-model", "cannot load nobody/no-such-model"), (tmp_path / "x", "does not exist")]
    for spec, message in cases:
        with pytest.raises(UserError, match=message):
            async with open_student(spec):
                pass


async def test_greedy_completions_of_real_model_match_transformers_generate():
    questions = ["What is 7 plus 5?", "Mia has 9 pears and eats 2. How many are left?", "Name a prime number."]
    requests = [create_request(question, temperature=0, max_tokens=16) for question in questions]
    async with open_student(DEFAULT_STUDENT, dtype="float32") as model:
        results = await asyncio.gather(*map(model.complete, requests))
    assert [completion.text for (completion,) in results] == generate_expected_texts(DEFAULT_STUDENT, requests)
    assert all(completion.finish is not FinishReason.FAILED for (completion,) in results)


@pytest.mark.skipif(
    psutil.cpu_count() < 2 or psutil.virtual_memory().total < 12 << 30, reason="two workers need 2 cores and 12 GiB"
)
async def test_requests_are_balanced_between_two_workers_and_fail_over(model_directory, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    async with open_student(model_directory) as model:
        assert model.concurrency == 128
        (pool,) = model._backend._pools.values()
        await wait_until_async(lambda: all(worker.is_running for worker in pool._workers), timeout_s=120)
        requests = [create_request("w1", seed=seed, max_tokens=50) for seed in range(40)]
        pending_results = asyncio.gather(*map(model.complete, requests))
        await asyncio.sleep(0)
        assert all(worker.sequence_count > 10 for worker in pool._workers)
        find_workers()[0].kill()
        assert all(completion.completion_tokens for (completion,) in await pending_results)
    assert not find_workers()
