"""The HTTP layer alone: these requests are refused before they reach the pipeline."""

import asyncio
import contextlib
import io
import json
import stat

import aiohttp
import pytest

from funicular.schemas.errors import UserError
from funicular.schemas.settings import Settings
from funicular.schemas.settings.feed import FeedSettings
from funicular.streams.feed.address import load_feed_token, publish_feed_url
from funicular.streams.feed.messages import (
    MAX_BATCH_SIZE,
    MAX_BODY_BYTES,
    MAX_COMPLETION_CHARS,
    RolloutReport,
    decode_body,
)
from funicular.streams.feed.server import serve_feed

ROLLOUT = {"id": "a", "completion": "b"}


def read_feed_url(settings):
    path = settings.home_path / "feed.url"
    return path.read_text().strip() if path.exists() else None


def encode_report(**fields):
    return json.dumps({"request_id": "r", "step": 0, "rollouts": [ROLLOUT]} | fields).encode()


@pytest.fixture
def settings(tmp_path):
    return Settings(home=str(tmp_path), feed=FeedSettings(port=0))


@pytest.fixture
async def session(settings):
    async with serve_feed(settings):
        headers = {"Authorization": f"Bearer {load_feed_token(settings)}"}
        async with aiohttp.ClientSession(read_feed_url(settings), headers=headers) as client_session:
            yield client_session


INVALID_REQUESTS = {
    "empty body": ("/v1/sample", b"", 400, "not a valid request"),
    "invalid UTF-8": ("/v1/sample", b'{"count": 1, "\xff": 2', 400, "not a valid request"),
    "deep nesting": ("/v1/sample", b'{"x":' + b"[" * 100_000, 400, "not a valid request"),
    "array": ("/v1/sample", b"[]", 400, "Expected `object`"),
    "zero count": ("/v1/sample", b'{"count": 0}', 400, "$.count"),
    "large count": ("/v1/sample", b'{"count": 16385}', 400, "<= 16384"),
    "boolean count": ("/v1/sample", b'{"count": true}', 400, "$.count"),
    "NaN count": ("/v1/sample", b'{"count": NaN}', 400, "$.count"),
    "negative step": ("/v1/rollouts", encode_report(step=-1), 400, "$.step"),
    "empty request id": ("/v1/rollouts", encode_report(request_id=""), 400, "$.request_id"),
    "no completion": ("/v1/rollouts", encode_report(rollouts=[ROLLOUT, {"id": "a"}]), 400, "$.rollouts[1]"),
    "many rollouts": ("/v1/rollouts", encode_report(rollouts=[ROLLOUT] * (MAX_BATCH_SIZE + 1)), 413, "16,384"),
    "long completion": (
        "/v1/rollouts",
        encode_report(rollouts=[ROLLOUT | {"completion": "x" * (MAX_COMPLETION_CHARS + 1)}]),
        413,
        "rollouts[0].completion",
    ),
    "unknown path": ("/v1/problems", b"{}", 404, "POST /v1/sample"),
}


@pytest.mark.parametrize("name", INVALID_REQUESTS)
async def test_invalid_request_gets_an_error_that_names_the_cause(session, name):
    path, body, expected_status, expected_text = INVALID_REQUESTS[name]
    response = await session.post(path, data=io.BytesIO(body))
    assert response.status == expected_status
    assert expected_text in (await response.json())["error"]


@pytest.mark.parametrize("is_chunked", [False, True])
async def test_oversized_body_is_refused(session, is_chunked):
    response = await session.post(
        "/v1/rollouts", data=io.BytesIO(bytes(MAX_BODY_BYTES + 1)), chunked=is_chunked or None
    )
    assert response.status == 413
    assert "split the request" in (await response.json())["error"]


@pytest.mark.parametrize("authorization", ["", "Bearer", "Bearer wrong", "Bearer é", "Basic {token}"])
async def test_request_without_the_token_is_refused(session, settings, authorization):
    token = load_feed_token(settings)
    response = await session.post("/v1/sample", headers={"Authorization": authorization.format(token=token)})
    assert response.status == 401
    assert token not in await response.text()


async def test_port_in_use_is_a_user_error_and_the_url_is_removed_at_exit(settings):
    async with serve_feed(settings):
        port = int(read_feed_url(settings).removeprefix("http://127.0.0.1:"))
        with pytest.raises(UserError, match="--feed-port"):
            async with serve_feed(Settings(home=settings.home, feed=FeedSettings(port=port))):
                pass
    assert read_feed_url(settings) is None


@pytest.mark.parametrize("stopped_index", [0, 1])
async def test_url_file_names_the_remaining_worker(settings, stopped_index):
    async with contextlib.AsyncExitStack() as first_stack, contextlib.AsyncExitStack() as second_stack:
        stacks, urls = (first_stack, second_stack), ("http://127.0.0.1:1", "http://127.0.0.1:2")
        for stack, url in zip(stacks, urls, strict=True):
            await stack.enter_async_context(publish_feed_url(settings, url))
        await stacks[stopped_index].aclose()
        async with asyncio.timeout(10):
            while read_feed_url(settings) != urls[1 - stopped_index]:
                await asyncio.sleep(0.02)
    assert read_feed_url(settings) is None


def test_generated_token_is_private_and_stable_and_the_variable_overrides_it(settings, monkeypatch):
    assert load_feed_token(settings) == load_feed_token(settings)
    assert stat.S_IMODE((settings.home_path / "feed.token").stat().st_mode) == 0o600
    monkeypatch.setenv("FUNICULAR_FEED_TOKEN", "from-the-variable\n")
    assert load_feed_token(settings) == "from-the-variable"


def test_lone_surrogate_in_a_completion_is_replaced():
    report = decode_body(encode_report(rollouts=[ROLLOUT | {"completion": "a\ud83d"}]), RolloutReport)
    assert report.rollouts[0].completion == "a\ufffd"
