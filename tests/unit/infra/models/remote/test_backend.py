"""The requests that are sent to an OpenAI-compatible server, and the parsing of its responses."""

import asyncio
import json

import pytest
from aiohttp import web

from funicular.infra.models import ModelManager
from funicular.infra.simulation.server import SimulatedServer, create_error_response
from funicular.schemas.errors import UserError
from funicular.schemas.protocols import FinishReason
from funicular.schemas.settings import Settings
from funicular.schemas.settings.models import RoleSettings
from funicular.schemas.text import MAX_REPLY_CHARS
from support.model_files import CHATML_TEMPLATE, write_model_files
from support.models import create_request, open_student, wait_until_async


@pytest.fixture
def adapter_path(tmp_path):
    (tmp_path / "adapter_config.json").write_text(json.dumps({"base_model_name_or_path": "simulated"}))
    return str(tmp_path)


def create_choice(finish_reason="stop", **message):
    return {"message": message, "finish_reason": finish_reason}


async def test_request_returns_n_completions_and_counts_prompt_tokens_once(server):
    async with open_student(server.url, top_p=0.8) as model:
        completions = await model.complete(create_request("one two three", seed=7, n=3, logprobs=True))
    assert model.name == "simulated"
    assert [completion.text for completion in completions] == ["reply 7 0", "reply 7 1", "reply 7 2"]
    token_counts = [(completion.prompt_tokens, completion.completion_tokens) for completion in completions]
    assert token_counts == [(3, 3), (0, 3), (0, 3)]
    assert -1 < completions[0].logprob < 0
    expected_fields = {"temperature": 0.7, "top_p": 0.8, "seed": 7, "max_tokens": 32_768}
    assert expected_fields.items() <= server.request_bodies[0].items()


async def test_greedy_request_is_sampled_and_billed_once(server):
    async with open_student(server.url) as model:
        completions = await model.complete(create_request(n=3, temperature=0))
    assert server.sample_count == 1
    assert [completion.completion_tokens for completion in completions] == [3, 0, 0]


async def test_default_max_tokens_leaves_room_for_the_prompt(server):
    server.context_length = 2048
    async with open_student(server.url) as model:
        await model.complete(create_request())
    assert server.request_bodies[0]["max_tokens"] == 1024


@pytest.mark.parametrize(
    ("choice", "text", "reasoning", "finish_reason"),
    [
        (create_choice(content="4", reasoning="hm"), "4", "hm", FinishReason.STOP),
        (create_choice(content="4", reasoning_content="hm"), "4", "hm", FinishReason.STOP),
        (create_choice(content="<think>\nhm\n</think>\n\n4"), "4", "hm", FinishReason.STOP),
        (create_choice("length", content="<think>is it 5"), "", "is it 5", FinishReason.LENGTH),
        (create_choice("length", content=None, reasoning="hm"), "", "hm", FinishReason.LENGTH),
        (create_choice(content=None), "", "", FinishReason.FAILED),
        (create_choice(content=""), "", "", FinishReason.STOP),
        (create_choice(content=[{"type": "text", "text": "4"}]), "4", "", FinishReason.STOP),
        (create_choice("abort", content="It is"), "It is", "", FinishReason.FAILED),
        (create_choice("content_filter", content=None), "", "", FinishReason.FAILED),
        (create_choice(content="a\x00b\ud83d"), "a\ufffdb\ufffd", "", FinishReason.STOP),
    ],
)
async def test_choice_is_parsed_into_text_reasoning_and_finish_reason(server, choice, text, reasoning, finish_reason):
    server.respond = lambda *_: choice
    async with open_student(server.url) as model:
        (completion,) = await model.complete(create_request("a prompt with \ud83d"))
    assert (completion.text, completion.reasoning, completion.finish) == (text, reasoning, finish_reason)
    assert server.request_count == 1


async def test_oversized_completion_is_truncated(server):
    server.respond = lambda *_: "x" * (MAX_REPLY_CHARS + 1)
    async with open_student(server.url, max_tokens=100) as model:
        (completion,) = await model.complete(create_request())
    assert (len(completion.text), completion.finish) == (MAX_REPLY_CHARS, FinishReason.LENGTH)


async def test_server_that_ignores_n_and_omits_usage_gets_one_request_per_sample(server):
    server.intercept = lambda body: web.json_response({"choices": [create_choice(content=f"from seed {body['seed']}")]})
    async with open_student(server.url) as model:
        completions = await model.complete(create_request(n=4))
    assert len({completion.text for completion in completions}) == 4
    assert all(completion.completion_tokens for completion in completions)
    assert [completion.prompt_tokens for completion in completions] == [12, 0, 0, 0]


@pytest.mark.parametrize(
    ("field", "status", "message"),
    [
        ("n", 400, "'n' must be at most 1"),
        ("n", 500, "Only one completion choice is allowed"),
        ("response_format", 400, "This response_format type is unavailable now"),
        ("thinking_token_budget", 422, "Unexpected fields: thinking_token_budget"),
        ("seed", 400, "Bad request"),
        ("max_tokens", 400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
    ],
)
async def test_only_the_rejected_field_is_omitted_from_later_requests(server, field, status, message):
    server.intercept = lambda body: create_error_response(status, message) if field in body else None
    request = create_request(n=2, json_schema={"type": "object"}, thinking_budget=64)
    async with open_student(server.url) as model:
        assert [completion.finish for completion in await model.complete(request)] == [FinishReason.STOP] * 2
        server.request_bodies.clear()
        await model.complete(request)
    assert all(field not in body for body in server.request_bodies)
    assert {"n", "response_format", "thinking_token_budget", "seed"} - {field} <= server.request_bodies[0].keys()
    assert server.request_bodies[0].keys() & {"max_tokens", "max_completion_tokens"}


async def test_roles_with_same_spec_share_concurrency_limit_but_not_sampling_settings(server):
    server.latency = lambda: 0.02
    settings = Settings(teacher=RoleSettings(model=server.url, concurrency=5), judge=RoleSettings(temperature=0.1))
    async with ModelManager(settings) as models:
        role_models = await asyncio.gather(models.open_model("teacher"), models.open_model("judge"))
        await asyncio.gather(*(model.complete(create_request()) for model in role_models for _ in range(20)))
    assert server.peak_in_flight == 5
    assert {body["temperature"] for body in server.request_bodies} == {0.7, 0.1}


async def test_teacher_roles_have_no_model_by_default():
    async with ModelManager(Settings()) as models:
        assert [await models.open_model(role) for role in ("teacher", "solver", "judge", "ranker")] == [None] * 4


async def test_default_concurrency_is_reached_and_not_exceeded(server):
    server.inject_fault("hang")
    async with open_student(server.url) as model:
        pending_requests = asyncio.gather(*(model.complete(create_request()) for _ in range(400)))
        await wait_until_async(lambda: server.in_flight >= 288)
        await asyncio.sleep(0.2)
        assert server.peak_in_flight == model.concurrency == 288
        pending_requests.cancel()
        await wait_until_async(lambda: server.in_flight == 0)
        server.clear_faults()
        await asyncio.gather(*(model.complete(create_request()) for _ in range(300)))


async def test_checkpoint_switch_does_not_affect_in_flight_requests_or_other_roles(server, adapter_path):
    server.latency = lambda: 0.05
    role_settings = RoleSettings(model=server.url, concurrency=4)
    async with ModelManager(Settings(student=role_settings, teacher=role_settings)) as models:
        student, teacher = await models.open_model("student"), await models.open_model("teacher")
        await student.switch_checkpoint("round-1", adapter_path)
        earlier_requests = asyncio.gather(*(student.complete(create_request("earlier")) for _ in range(12)))
        await asyncio.sleep(0)
        await student.switch_checkpoint("round-2", adapter_path)
        assert student.name == "round-2"
        await asyncio.gather(
            earlier_requests, student.complete(create_request("later")), teacher.complete(create_request("teacher"))
        )
        prompts_and_models = {(body["messages"][0]["content"], body["model"][:7]) for body in server.request_bodies}
        assert prompts_and_models == {("earlier", "round-1"), ("later", "round-2"), ("teacher", "simulat")}
        await wait_until_async(lambda: len(server.adapters) == 1)
        await student.switch_checkpoint("base", None)
        await student.complete(create_request())
    assert (server.request_bodies[-1]["model"], server.adapters) == ("simulated", {})


async def test_adapter_is_reloaded_after_server_restart(server, adapter_path):
    async with open_student(server.url) as model:
        await model.switch_checkpoint("round-1", adapter_path)
        server.stop_listening()
        server.start_listening()
        (completion,) = await model.complete(create_request())
    assert completion.finish is FinishReason.STOP
    assert list(server.adapters.values()) == [adapter_path]


async def test_unsupported_checkpoint_switch_raises_and_keeps_current_model(adapter_path, tmp_path):
    (tmp_path / "full").mkdir()
    with SimulatedServer(lora=False) as server:
        async with open_student(server.url) as model:
            with pytest.raises(UserError, match="VLLM_ALLOW_RUNTIME_LORA_UPDATING"):
                await model.switch_checkpoint("round-1", adapter_path)
            with pytest.raises(UserError, match="full model"):
                await model.switch_checkpoint("round-1", str(tmp_path / "full"))
            assert model.name == "simulated"
            assert (await model.complete(create_request()))[0].finish is FinishReason.STOP


@pytest.mark.parametrize(
    ("content", "expected_format"),
    [
        ("<think>Hm</think>4", "think"),
        ("Hm</think>4", "think_open"),
        ("<|channel|>analysis<|message|>Hm<|end|><|start|>assistant<|channel|>final<|message|>4", "harmony"),
        ("analysisHmassistantfinal4", "harmony"),
    ],
)
async def test_unknown_reasoning_format_is_detected_from_a_completion(server, content, expected_format):
    server.respond = lambda *_: content
    async with open_student(server.url) as model:
        assert model.profile.reasoning == "unknown"
        (completion,) = await model.complete(create_request())
        assert model.profile.reasoning == expected_format
        server.respond = lambda *_: "4"
        (plain_completion,) = await model.complete(create_request())
    assert (completion.reasoning, completion.text, plain_completion.text) == ("Hm", "4", "4")


async def test_files_of_a_served_base_model_give_its_stop_tokens_and_open_reasoning(server, tmp_path):
    template = CHATML_TEMPLATE + "{{ '<think>' if add_generation_prompt }}"
    server.model_names = [write_model_files(tmp_path, template, eos_tokens=("<|endoftext|>",))]
    server.respond = lambda messages, seed, index: ["Hm</think>4", "It is 4", "It is 4, or is it"][index]
    async with open_student(server.url, max_tokens=3) as model:
        completions = await model.complete(create_request(n=3))
    assert [completion.text for completion in completions] == ["4", "", ""]
    assert server.request_bodies[0]["stop_token_ids"] == [0, 2]


async def test_structured_output_is_not_parsed_as_unterminated_reasoning(server, tmp_path):
    server.model_names = [write_model_files(tmp_path, CHATML_TEMPLATE + "{{ '<think>' if add_generation_prompt }}")]
    async with open_student(server.url) as model:
        server.respond = lambda *_: "Hm</think>4"
        await model.complete(create_request())
        server.respond = lambda *_: '{"answer": 4}'
        (completion,) = await model.complete(create_request(json_schema={"type": "object"}))
    assert (completion.reasoning, completion.text) == ("", '{"answer": 4}')
