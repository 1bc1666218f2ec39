"""A server error never becomes a completion, and one request's failure does not affect other requests."""

import asyncio
import time
from email.utils import formatdate

import pytest
from aiohttp import web

from funicular.infra.simulation.server import SimulatedServer, create_error_response
from funicular.schemas.errors import ServiceUnavailableError, UserError
from funicular.schemas.protocols import FinishReason
from support.models import create_request, open_student, wait_until_async


@pytest.fixture
def server():
    with SimulatedServer() as server:
        yield server


async def assert_requests_succeed(model, request_count):
    results = await asyncio.gather(*(model.complete(create_request(seed=seed)) for seed in range(request_count)))
    assert [completion.text for (completion,) in results] == [f"reply {seed} 0" for seed in range(request_count)]


@pytest.mark.parametrize("fault", ["hang", "reset", "429", "500", "503", "malformed"])
async def test_transient_fault_is_retried(server, fault):
    async with open_student(server.url, timeout_s=0.3) as model:
        server.inject_fault(fault, times=3)
        await assert_requests_succeed(model, 10)


@pytest.mark.parametrize("body", ["", "<html>", "[]", '{"choices": []}', '{"choices": [{}]}', '{"error": "oops"}'])
async def test_invalid_response_body_is_retried(server, body):
    server.intercept = lambda _: web.Response(text=body) if server.request_count == 1 else None
    async with open_student(server.url) as model:
        await assert_requests_succeed(model, 1)


@pytest.mark.parametrize("fault", ["down", "hang", "429", "500", "malformed"])
async def test_persistent_fault_fails_in_flight_and_queued_requests(server, fault):
    async with open_student(server.url, timeout_s=0.2, patience_s=0.5, concurrency=2) as model:
        if fault == "down":
            server.stop_listening()
        else:
            server.inject_fault(fault)
        started_at = time.monotonic()
        results = await asyncio.gather(*(model.complete(create_request()) for _ in range(30)), return_exceptions=True)
    assert all(isinstance(result, ServiceUnavailableError) and server.url in str(result) for result in results)
    assert 0.5 <= time.monotonic() - started_at < 5


async def test_requests_succeed_after_short_outage(server):
    async with open_student(server.url) as model:
        server.stop_listening()
        pending_requests = asyncio.create_task(assert_requests_succeed(model, 50))
        await asyncio.sleep(0.5)
        server.start_listening()
        await pending_requests


async def test_queue_time_does_not_count_toward_outage_timeout(server):
    server.latency = lambda: 0.05
    async with open_student(server.url, concurrency=1, patience_s=0.2, timeout_s=0.5) as model:
        await assert_requests_succeed(model, 15)


@pytest.mark.parametrize("other_request_count", [0, 40])
@pytest.mark.parametrize("fault", ["500", "hang", "400"])
async def test_request_that_always_fails_does_not_affect_others(server, fault, other_request_count):
    def intercept_request(body):
        if body["messages"][0]["content"] == "always fails":
            return create_error_response(400, "No") if fault == "400" else fault
        return None

    server.intercept = intercept_request
    async with open_student(server.url, timeout_s=0.3) as model:
        failed_completions, _ = await asyncio.gather(
            model.complete(create_request("always fails", n=2)), assert_requests_succeed(model, other_request_count)
        )
        await model.complete(create_request(n=2))
    assert [completion.finish for completion in failed_completions] == [FinishReason.FAILED] * 2
    assert {"n", "seed", "temperature"} <= server.request_bodies[-1].keys()


async def test_prompt_longer_than_context_fails_and_is_logged(server, caplog):
    server.intercept = lambda _: create_error_response(400, "This model's maximum context length is 2048 tokens.")
    async with open_student(server.url) as model:
        completions = await model.complete(create_request(n=2))
    assert [completion.finish for completion in completions] == [FinishReason.FAILED] * 2
    assert server.request_bodies[-1]["max_tokens"] < 512
    assert "rejected a prompt (1 so far): 400" in caplog.text


async def test_setting_that_invalidates_every_request_raises_user_error(server):
    message = "max_tokens is too large"
    server.intercept = lambda body: create_error_response(400, message) if body["max_tokens"] > 100 else None
    async with open_student(server.url, max_tokens=5000) as model:
        with pytest.raises(UserError, match=message):
            await model.complete(create_request())


async def test_max_tokens_is_lowered_to_the_limit_that_the_server_states(server):
    message = "max_tokens is too large: this model supports at most 1500 completion tokens"
    server.intercept = lambda body: create_error_response(400, message) if body["max_tokens"] > 1500 else None
    async with open_student(server.url) as model:
        await assert_requests_succeed(model, 3)
        server.request_bodies.clear()
        await assert_requests_succeed(model, 1)
    assert [body["max_tokens"] for body in server.request_bodies] == [1500]


@pytest.mark.parametrize("is_date", [False, True])
async def test_retry_after_header_delays_all_requests(server, is_date):
    async with open_student(server.url) as model:
        server.retry_after = formatdate(time.time() + 2, usegmt=True) if is_date else 1
        server.inject_fault("429", times=1)
        first_request = asyncio.create_task(assert_requests_succeed(model, 1))
        await wait_until_async(lambda: server.request_count)
        await asyncio.sleep(0.1)
        later_requests = asyncio.create_task(assert_requests_succeed(model, 10))
        await asyncio.sleep(0.5)
        assert server.request_count == 1
        await asyncio.gather(first_request, later_requests)


async def test_concurrency_limit_decreases_under_overload_and_recovers(server):
    server.latency = lambda: 0.02
    server.intercept = lambda _: "429" if server.in_flight >= 16 else None
    async with open_student(server.url, concurrency=64) as model:
        await assert_requests_succeed(model, 200)
        assert server.request_count < 200 * 1.5
        server.intercept, server.latency = None, lambda: 0.05
        await assert_requests_succeed(model, 600)
    assert server.peak_in_flight > 32


async def test_requests_go_to_least_loaded_server_and_fail_over():
    with SimulatedServer(latency=lambda: 0.01) as fast_server, SimulatedServer(latency=lambda: 0.2) as slow_server:
        async with open_student(f"{fast_server.url},{slow_server.url}#simulated", concurrency=4) as model:
            assert model.concurrency == 8
            await assert_requests_succeed(model, 80)
            assert fast_server.request_count > 2 * slow_server.request_count > 0
            fast_server.inject_fault("500")
            await assert_requests_succeed(model, 12)
            fast_server.stop_listening()
            await assert_requests_succeed(model, 12)


async def test_server_that_is_down_at_startup_is_used_once_available(server):
    with SimulatedServer() as late_server:
        late_server.stop_listening()
        async with open_student(f"{late_server.url},{server.url}") as model:
            late_server.start_listening()
            await assert_requests_succeed(model, 20)
    assert late_server.request_count
