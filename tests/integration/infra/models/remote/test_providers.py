"""The server backend against mocks of hosted APIs."""

import json

import pytest
from aiohttp import web

from funicular.infra.models.remote import address
from funicular.infra.simulation.server import SimulatedServer, create_error_response
from funicular.schemas.errors import UserError
from funicular.schemas.model_spec import ModelSpec
from funicular.schemas.protocols import FinishReason
from support import providers
from support.models import create_request, open_student
from support.providers import API_KEY, CONTEXT_LENGTH, MODEL


@pytest.fixture(autouse=True)
def set_api_key(monkeypatch):
    monkeypatch.setenv("PROVIDER_KEY", API_KEY)


def open_provider(server, name=MODEL, **settings):
    return open_student(f"{server.url}#{name}", api_key_env="PROVIDER_KEY", **settings)


@pytest.mark.parametrize("timeout_s", [60, 900], ids=["streamed", "default"])
@pytest.mark.parametrize("provider", providers.PROVIDERS)
async def test_provider_completes_requests_and_keeps_temperature(provider, timeout_s):
    with provider(lambda *_: "It is 4.") as server:
        async with open_provider(server, timeout_s=timeout_s) as model:
            for seed in range(3):
                completions = await model.complete(create_request(seed=seed, n=2, logprobs=True))
                assert [(completion.text, completion.finish) for completion in completions] == [
                    ("It is 4.", "stop")
                ] * 2
    assert model.name == MODEL
    assert server.request_bodies[-1]["temperature"] == 0.7


@pytest.mark.parametrize("provider", [providers.Anthropic, providers.AzureV1, providers.Together])
async def test_wrong_name_or_key_fails_at_startup(provider, monkeypatch):
    with provider() as server:
        with pytest.raises(UserError, match="no model 'typo'"):
            await open_provider(server, "typo").__aenter__()
        monkeypatch.setenv("PROVIDER_KEY", "wrong")
        with pytest.raises(UserError, match="check the key"):
            await open_provider(server).__aenter__()


async def test_azure_url_from_the_portal_names_its_deployment():
    with providers.Azure() as server:
        async with open_student(server.url.replace("?", "/chat/completions?"), api_key_env="PROVIDER_KEY") as model:
            assert model.name == MODEL


@pytest.mark.parametrize("provider", [providers.Sglang, providers.OpenRouter, providers.OldVllm, providers.Together])
async def test_max_tokens_fits_the_context_for_any_prompt_that_fits(provider, caplog):
    with provider() as server:
        async with open_provider(server, max_tokens=32_768) as model:
            for word_count, min_tokens in ((10, 16_000), (6000, 6000), (10, 16_000)):
                (completion,) = await model.complete(create_request("1 " * word_count))
                assert completion.finish is FinishReason.STOP
                assert server.request_bodies[-1]["max_tokens"] >= min_tokens
            (completion,) = await model.complete(create_request("1 " * CONTEXT_LENGTH))
    assert completion.finish is FinishReason.FAILED
    assert "rejected a prompt" in caplog.text


async def test_flagged_prompt_fails_alone():
    with providers.OpenRouter() as server:
        async with open_provider(server) as model:
            results = [await model.complete(create_request(text)) for text in ("a forbidden topic", "a sum")]
    assert [completion.finish for (completion,) in results] == [FinishReason.FAILED, FinishReason.STOP]


async def test_status_403_for_every_request_reports_the_key():
    with providers.Provider() as server:
        server.intercept = lambda _: create_error_response(403, "Forbidden")
        async with open_provider(server) as model:
            with pytest.raises(UserError, match="check the key"):
                await model.complete(create_request())


async def test_hidden_reasoning_tokens_are_counted():
    with providers.Gemini(lambda *_: "It is 4.") as server:
        async with open_provider(server) as model:
            (completion,) = await model.complete(create_request())
    assert completion.completion_tokens == 3 + server.HIDDEN_TOKENS


async def test_output_limit_error_is_a_truncated_completion():
    with providers.OpenAi() as server:
        async with open_provider(server) as model:
            (completion,) = await model.complete(create_request(max_tokens=8))
            await model.complete(create_request())
    assert (completion.finish, completion.completion_tokens) == (FinishReason.LENGTH, 8)
    assert "temperature" in server.request_bodies[-1]


async def test_unrelated_status_400_does_not_remove_a_field():
    with providers.Provider() as server:
        server.intercept = lambda _: create_error_response(400, "Oops") if server.request_count == 1 else None
        async with open_provider(server, timeout_s=60) as model:
            for _ in range(2):
                await model.complete(create_request(logprobs=True))
    assert server.request_bodies[-1].keys() == server.request_bodies[0].keys()


@pytest.mark.parametrize("finish_reason", ["error", "insufficient_system_resource"])
@pytest.mark.parametrize("failed_indexes", [{0, 1}, {0}])
async def test_completion_that_the_server_fails_to_finish_is_retried_and_billed(finish_reason, failed_indexes):
    def generate_choice(messages, seed, index):
        has_failed = server.request_count == 1 and index in failed_indexes
        return {"message": {"content": "It is 4."}, "finish_reason": finish_reason if has_failed else "stop"}

    with providers.Provider(generate_choice) as server:
        async with open_provider(server) as model:
            completions = await model.complete(create_request(n=2))
    assert [completion.finish for completion in completions] == [FinishReason.STOP] * 2
    assert sum(completion.abandoned_tokens for completion in completions) == 3 * len(failed_indexes)


async def test_error_inside_a_stream_is_retried():
    events = [{"choices": [{"delta": {"content": "Half an answer"}}]}, {"error": {"code": 502, "message": "Upstream"}}]
    text = ": PROCESSING\n\n" + "".join(f"data: {json.dumps(event)}\r\n\r\n" for event in events)
    with providers.Provider(lambda *_: "It is 4.") as server:
        server.intercept = lambda _: (
            web.Response(text=text, content_type="text/event-stream") if server.request_count == 1 else None
        )
        async with open_provider(server) as model:
            (completion,) = await model.complete(create_request())
    assert (completion.text, completion.abandoned_tokens) == ("It is 4.", 3)


async def test_exhausted_quota_stops_at_once():
    error = {"message": "You exceeded your current quota.", "type": "insufficient_quota", "code": "insufficient_quota"}
    with providers.Provider() as server:
        server.intercept = lambda _: web.json_response({"error": error}, status=429)
        async with open_provider(server) as model:
            with pytest.raises(UserError, match="add credit"):
                await model.complete(create_request())
    assert server.request_count == 1


async def test_max_tokens_above_the_rate_limit_is_lowered():
    message = "Request too large for model-1 in organization org-1 on tokens per min (TPM): Limit 30000."
    with providers.Provider() as server:
        server.intercept = lambda body: create_error_response(429, message) if body["max_tokens"] > 30_000 else None
        async with open_provider(server) as model:
            assert (await model.complete(create_request()))[0].finish is FinishReason.STOP


async def test_sglang_adapter_is_loaded_selected_and_reloaded(tmp_path):
    (tmp_path / "adapter_config.json").write_text(json.dumps({"base_model_name_or_path": MODEL}))
    with providers.Sglang() as server:
        async with open_provider(server) as model:
            await model.switch_checkpoint("round-1", str(tmp_path))
            server.adapters.clear()
            assert (await model.complete(create_request()))[0].finish is FinishReason.STOP
            (adapter_name,) = server.adapters
    assert server.request_bodies[-1]["model"] == f"{MODEL}:{adapter_name}"


async def test_request_goes_through_the_proxy(monkeypatch):
    # A plain HTTP proxy receives the request itself, so a second server can stand in for it.
    with SimulatedServer() as server, SimulatedServer(lambda *_: "proxied") as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        async with open_student(server.url) as model:
            assert (await model.complete(create_request()))[0].text == "reply 0 0"
        monkeypatch.setattr(address, "_is_loopback", lambda host: False)
        async with open_student(server.url) as model:
            assert (await model.complete(create_request()))[0].text == "proxied"


def test_https_proxy_applies_unless_no_proxy_lists_the_host(monkeypatch):
    monkeypatch.setenv("https_proxy", "http://user:secret@127.0.0.1:3128")
    monkeypatch.setenv("no_proxy", "internal.example")
    spec = ModelSpec.from_text("https://api.example/v1,https://gpu.internal.example/v1")
    external, internal = address.resolve_addresses(spec, None)
    assert (external.proxy.port, internal.proxy) == (3128, None)
    assert "secret" not in repr(external)
