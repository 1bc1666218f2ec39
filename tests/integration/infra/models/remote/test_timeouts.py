"""A request times out when it makes no progress, not when it is long or queued."""

import asyncio

import pytest
from aiohttp import web

from funicular.infra.models.remote import activity, streaming
from funicular.infra.simulation.server import SimulatedServer
from funicular.schemas.protocols import FinishReason
from support.models import create_request, open_student

TEXT = " ".join(["word"] * 40)
TIMEOUT_S = 0.5


async def complete_requests(server, request_count):
    async with open_student(server.url, timeout_s=TIMEOUT_S) as model:
        results = await asyncio.gather(*(model.complete(create_request(seed=seed)) for seed in range(request_count)))
    assert all((completion.text, completion.finish) == (TEXT, FinishReason.STOP) for (completion,) in results)
    return [completion for (completion,) in results]


@pytest.mark.parametrize("streams_all", [True, False])
async def test_completion_longer_than_the_timeout_is_requested_once(streams_all, monkeypatch):
    if not streams_all:
        monkeypatch.setattr(streaming, "_MIN_UNSTREAMED_TIMEOUT_S", 0)
    with SimulatedServer(lambda *_: TEXT) as server:
        server.token_latency_s = 2 * TIMEOUT_S / 40
        await complete_requests(server, 8)
    assert [body.get("stream", False) for body in server.request_bodies].count(True) == (8 if streams_all else 2)
    assert server.request_count == 8


@pytest.mark.parametrize("supports_streaming", [True, False])
async def test_time_in_the_server_queue_is_not_a_timeout(supports_streaming):
    with SimulatedServer(lambda *_: TEXT, slots=1, latency=lambda: TIMEOUT_S / 5) as server:
        if not supports_streaming:
            server.intercept = lambda body: body.update(stream=False)
        await complete_requests(server, 10)
    assert server.request_count == 10


async def test_one_failure_before_a_long_completion_is_not_an_outage(monkeypatch):
    monkeypatch.setattr(activity, "_MIN_SUSTAINED_S", 0)
    with SimulatedServer(lambda *_: TEXT) as server:
        server.token_latency_s = 0.02
        server.inject_fault("500", times=1)
        async with open_student(server.url, timeout_s=60, patience_s=0.4, concurrency=1) as model:
            results = await asyncio.gather(*(model.complete(create_request()) for _ in range(2)))
    assert [completion.text for (completion,) in results] == [TEXT] * 2


async def test_stalled_stream_is_retried_and_its_tokens_are_counted():
    with SimulatedServer(lambda *_: TEXT) as server:
        server.inject_fault("stall", times=1)
        (completion,) = await complete_requests(server, 1)
    assert completion.completion_tokens == 40
    assert completion.abandoned_tokens == pytest.approx(20, abs=5)
    assert completion.prompt_tokens > 5


async def test_hung_request_times_out_while_later_requests_succeed():
    with SimulatedServer(lambda *_: TEXT, latency=lambda: 0.02) as server:
        server.inject_fault("hang", times=1)
        async with open_student(server.url, timeout_s=TIMEOUT_S) as model, asyncio.timeout(20):
            hung_request = asyncio.create_task(model.complete(create_request()))
            while not hung_request.done():
                await asyncio.sleep(0.01)
                await model.complete(create_request())
    assert hung_request.result()[0].text == TEXT


async def test_endless_keep_alive_comments_time_out():
    async def generate_comments():
        while True:
            yield b": PROCESSING\n\n"
            await asyncio.sleep(0.02)

    with SimulatedServer(lambda *_: TEXT) as server:
        server.intercept = lambda _: (
            web.Response(body=generate_comments(), content_type="text/event-stream")
            if server.request_count == 1
            else None
        )
        async with open_student(server.url, timeout_s=0.2) as model, asyncio.timeout(20):
            assert (await model.complete(create_request()))[0].text == TEXT
